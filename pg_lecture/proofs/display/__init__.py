"""Format derivations and reports as LaTeX, terminal text and Markdown."""
