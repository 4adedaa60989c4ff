"""A course's pg_lecture.json, which distinguishes unedited copies of our files from edited ones.

It holds the directory's `format`, a hash of each of the `files` as `init` wrote it, and the default
`settings` of that release.
"""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pg_lecture.project import MANIFEST_NAME
from pg_lecture.workflow.files import format_json, read_json, write_atomically

FORMAT = 3
BACKUP_DIRECTORY = "before_upgrade"


def create_manifest(files: Mapping[str, bytes], defaults: Mapping[str, Any]) -> dict[str, Any]:
    hashes = {name: hash_content(content) for name, content in files.items()}
    return {"format": FORMAT, "files": hashes, "settings": defaults}


def read_manifest(directory: Path) -> dict[str, Any]:
    file = directory / MANIFEST_NAME
    try:
        manifest = read_json(file)
        format = manifest["format"]
    except ValueError, LookupError, TypeError:
        raise ValueError(f"{file} is damaged: delete it, and run `pg-lecture init` again") from None
    if format not in range(2, FORMAT + 1):
        raise ValueError(f"{directory} has format {format}, which needs a later pg_lecture")
    return manifest


def write_manifest(directory: Path, manifest: Mapping[str, Any]) -> None:
    write_atomically(directory / MANIFEST_NAME, format_json(manifest))


def hash_content(content: bytes) -> str:
    """Return a hash that ignores line endings, which git may have changed."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def back_up_file(directory: Path, name: str) -> Path:
    """Copy a file that is about to be rewritten, to a path that is unique to its content."""
    content = (directory / name).read_bytes()
    backup = directory / BACKUP_DIRECTORY / hash_content(content)[:8] / name
    write_atomically(backup, content)
    return backup


def diff_settings(settings: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Return the entries of `settings` that differ from `defaults`, recursively."""
    return {
        name: diff_settings(value, defaults.get(name, {})) if isinstance(value, dict) else value
        for name, value in settings.items()
        if value != defaults.get(name)
    }
