"""Migration from format 1 (version 0.1.0) to format 2. format1.zip is an unedited such directory.

Format 1 held a whole Snakefile, a schema and every quick value, and had no manifest.
"""

import re
import sys
from collections.abc import Mapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any
lazy from zipfile import ZipFile

import yaml

from pg_lecture.project import MANIFEST_NAME
from pg_lecture.workflow import manifest
from pg_lecture.workflow.files import write_atomically
from pg_lecture.workflow.manifest import hash_content
from pg_lecture.workflow.migrations import format2
from pg_lecture.workflow.settings import CONFIG_PATH, QUICK_CONFIG_PATH, read_config

ARCHIVE = Path(__file__).with_suffix(".zip")
SCHEMA_PATH = "config/schema.yaml"
RESOURCE_DIRECTIVES = ("threads:", "resources:", "priority:", "retries:")
CONFLICT_HEADER = "# Your edits to lines that an upgrade of pg_lecture has since rewritten:"


def is_checkout(directory: Path) -> bool:
    """Return whether `directory` holds the package itself. A checkout is never migrated."""
    return (directory / "pg_lecture/__init__.py").exists()


def is_format_1(directory: Path) -> bool:
    return (
        all((directory / name).is_file() for name in ("Snakefile", SCHEMA_PATH, CONFIG_PATH))
        and b"pg_lecture" in (directory / "Snakefile").read_bytes()
        and not ((directory / MANIFEST_NAME).exists() or is_checkout(directory))
    )


def migrate_directory(directory: Path, shipped: Mapping[str, bytes]) -> None:
    """Convert the edited files that would no longer run, and write a manifest of format 2."""
    with ZipFile(ARCHIVE) as archive:
        original = {name: archive.read(name) for name in archive.namelist()}
    # The claims need the new form of these: an assumed step no longer counts as proved.
    rewritten = [
        name
        for name, content in original.items()
        if name.startswith("derivations/") and shipped.get(name, content) != content
    ]
    edited = [
        name
        for name in ("Snakefile", QUICK_CONFIG_PATH, SCHEMA_PATH, *rewritten)
        if (directory / name).is_file()
        and hash_content((directory / name).read_bytes()) != hash_content(original[name])
    ]
    defaults = yaml.safe_load(original[CONFIG_PATH])
    # With an edited schema, config.yaml can hold sections for the user's own rules.
    config = read_config(directory / CONFIG_PATH) if SCHEMA_PATH in edited else {}
    added = {name: value for name, value in config.items() if name not in defaults}
    converted = {}
    for name in set(edited) - {SCHEMA_PATH}:
        text, base = (directory / name).read_text(), original[name].decode()
        if name == QUICK_CONFIG_PATH:
            converted[name] = _convert_quick_config(directory, yaml.safe_load(base), added)
        elif name in rewritten:
            converted[name] = _merge_edits(base, text, shipped[name].decode())
        elif format2.SNAKEFILE not in text:  # it is present after an interrupted migration
            header = format2.SNAKEFILE + (f"config.update({added!r})\n" if added else "")
            converted[name] = _convert_snakefile(directory / name, base, header)

    for name in edited:
        has_conflict = CONFLICT_HEADER in converted.get(name, "")
        note = "; conflicting edits are now comments at its end" if has_conflict else ""
        backup = manifest.back_up_file(directory, name)
        print(f"Upgraded your {name}{note}. Backup: {backup}", file=sys.stderr)
    for name, text in converted.items():
        write_atomically(directory / name, text)
    # Recorded as ours, the added sections and the schema are removed by the rest of the upgrade.
    files = original | {SCHEMA_PATH: (directory / SCHEMA_PATH).read_bytes()}
    contents = manifest.create_manifest(files, defaults | added) | {"format": 2}
    manifest.write_manifest(directory, contents)


def _merge_edits(base_text: str, edited_text: str, new_text: str) -> str:
    """Merge three ways: apply the edits of `base_text` to `new_text`. Conflicts become comments."""
    base, edited, lines = base_text.splitlines(), edited_text.splitlines(), new_text.splitlines()
    common_blocks = SequenceMatcher(None, base, lines, autojunk=False).get_matching_blocks()
    conflicts: list[str] = []
    edits = SequenceMatcher(None, base, edited, autojunk=False).get_opcodes()
    for kind, start, stop, first, last in reversed(edits):
        offsets = [b - a for a, b, size in common_blocks if a <= start and stop <= a + size]
        if kind != "equal" and offsets:
            lines[start + offsets[0] : stop + offsets[0]] = edited[first:last]
        elif kind != "equal":
            removed = [f"# - {line}" for line in base[start:stop]]
            conflicts[:0] = removed + [f"# + {line}" for line in edited[first:last]]
    return "\n".join([*lines, *(["", CONFLICT_HEADER, *conflicts] if conflicts else []), ""])


def _convert_quick_config(directory: Path, original: dict[str, Any], added: dict[str, Any]) -> str:
    """Return `quick: true` with the user's changes. A key that they removed has its full value."""
    quick, full = read_config(directory / QUICK_CONFIG_PATH), read_config(directory / CONFIG_PATH)
    for name, section in original.items():
        full_values = {key: value for key, value in full.get(name, {}).items() if key in section}
        quick[name] = full_values | (quick.get(name) or {})
    quick = {name: value for name, value in quick.items() if name not in added}
    return yaml.safe_dump(
        {"quick": True} | manifest.diff_settings(quick, original), sort_keys=False
    )


def _convert_snakefile(file: Path, original: str, header: str) -> str:
    """Return `header` with the user's additions, their `rule all`, and their resource changes."""
    original_blocks = {_get_block_key(block): block for block in _split_blocks(original)}
    before, after = [], []
    for block in _split_blocks(file.read_text()):
        key, body = _get_block_key(block), block.splitlines()[1:]
        if key in original_blocks and _list_code(block) == _list_code(original_blocks[key]):
            continue
        if key == "configfile:":
            before.append(block)
        elif key not in original_blocks:
            after.append(block)
        elif key == "rule all:":
            after.append("\n".join(["rule my_all:", "    default_target: True", *body]))
        elif directives := _find_resource_changes(block, original_blocks[key]):
            name = key.removeprefix("rule ").removesuffix(":")
            after.append("\n    ".join([f"use rule {name} as my_{name} with:", *directives]))
            after.append(f"ruleorder: my_{name} > {name}")
        else:
            raise ValueError(
                f"{file}: your change to `{key}` cannot be carried over, since our rules are now"
                " part of the package. Undo it, or make it a rule of your own."
            )
    if "PYTHON" in "".join(after):
        after.insert(0, "PYTHON = sys.executable")
    return "\n\n".join([*before, header.rstrip(), *after]) + "\n"


def _get_block_key(block: str) -> str:
    """Return the `NAME =` or `rule NAME:` that a block starts with, or else its first line."""
    match = re.match(r"\w+ \+?=|(rule )?\w+:", block)
    return match[0].replace("+", "") if match else block.partition("\n")[0]


def _split_blocks(snakefile: str) -> list[str]:
    """Return the top-level statements after the opening docstring."""
    code = re.sub(r'\A""".*?"""', "", snakefile, flags=re.DOTALL)
    blocks = re.split(r"^(?=[^\s)\]}])(?!except |else:|elif |finally:)", code, flags=re.MULTILINE)
    return [block.rstrip() for block in blocks if block.strip()]


def _list_code(block: str) -> list[str]:
    """Return the non-empty lines of `block`, without indentation and comments."""
    return list(filter(None, (line.partition("#")[0].strip() for line in block.splitlines())))


def _find_resource_changes(block: str, original: str) -> list[str]:
    """Return a rule's resource directives if all its other lines are unchanged, else nothing."""
    new_rest, old_rest = (
        [line for line in _list_code(text) if not line.startswith(RESOURCE_DIRECTIVES)]
        for text in (block, original)
    )
    directives = [line for line in _list_code(block) if line.startswith(RESOURCE_DIRECTIVES)]
    return directives if new_rest == old_rest else []
