"""The supplement: one Typst source in text/, filled from the results, as PDF and as HTML."""
