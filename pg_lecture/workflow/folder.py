"""The entry point of the migration from format 2, whose Snakefiles import this module by name."""

from pathlib import Path

from pg_lecture.workflow.course import prepare_snakefile
from pg_lecture.workflow.files import write_atomically
from pg_lecture.workflow.migrations.format2 import restore_old_names


def shipped_rules(directory: str) -> Path:
    """Migrate the course, and return our rules under their format 2 names for this one run.

    Snakemake has already parsed the old Snakefile, whose `use rule` statements need those names.
    """
    rules = restore_old_names(prepare_snakefile(directory).read_text())
    file = Path(".snakemake", "format2.smk").resolve()
    write_atomically(file, rules)
    return file
