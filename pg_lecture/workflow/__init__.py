"""The Snakemake workflow: its plan, settings and jobs, and course directories."""
