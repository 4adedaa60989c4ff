"""The symbolic prover: translate both sides of a step, then compare their difference with 0."""
