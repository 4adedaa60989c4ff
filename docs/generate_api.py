"""Write docs/api/ from the docstrings of the public names, with griffe and griffe2md."""

import inspect
import re
from annotationlib import Format
from pathlib import Path
from typing import Any

import griffe
import griffe2md

OUTPUT_DIRECTORY = Path(__file__).with_name("api")
NOTICE = "<!-- Written by `make docs`. Edit the docstrings, not this page. -->"
OPTIONS: griffe2md.ConfigDict = {
    "heading_level": 2,
    "line_length": 90,
    "members_order": "source",
    "show_bases": False,
    "show_if_no_docstring": False,
    "show_object_full_path": False,
    "show_root_full_path": False,
    "show_root_members_full_path": False,
    "summary": False,
}


def render_page(module: griffe.Module) -> str:
    names = sorted(map(str, module.exports or ()), key=str.lower)
    objects = [module[name] for name in names if module[name].has_docstring]
    links = [f"[`{item.name}`](#{item.kind.value}-{item.name.lower()})" for item in objects]
    sections = [f"## {item.kind.value} `{item.name}`\n\n{render_body(item)}" for item in objects]
    blocks = [NOTICE, f"# `{module.path}`", render_body(module), " · ".join(links), *sections]
    return "\n\n".join(blocks) + "\n"


def render_body(item: Any) -> str:
    """Render one name without its heading, and without griffe2md's links to absent anchors."""
    if item.is_function:
        apply_decorators(item.final_target if item.is_alias else item)
    options = OPTIONS | {"members": False} if item.is_module else OPTIONS
    markdown = griffe2md.render_object_docs(item, options, format_md=True)
    markdown = markdown.replace("\n- – ", "\n- ")  # a result without a type
    return re.sub(r"\[([\w*\\]+)\]\(#[\w.]+\)", r"\1", markdown).partition("\n")[2].strip()


def apply_decorators(function: griffe.Function) -> None:
    """Use the signature and docstring at run time, where a decorator has replaced them."""
    runtime_function = griffe.dynamic_import(function.path)
    signature = inspect.signature(runtime_function, annotation_format=Format.STRING)
    if list(signature.parameters) == [parameter.name for parameter in function.parameters]:
        return
    parameters = griffe.Parameters()
    for name, parameter in signature.parameters.items():
        kind = griffe.ParameterKind[parameter.kind.name.lower()]
        default = None if parameter.default is parameter.empty else repr(parameter.default)
        default = "..." if default == "<default>" else default  # Black can format this
        parameters.add(griffe.Parameter(name, kind=kind, default=default))
    function.parameters, function.returns = parameters, None
    if function.docstring:
        function.docstring.value = inspect.getdoc(runtime_function) or ""


def write_pages() -> None:
    package = griffe.load(
        "pg_lecture",
        search_paths=[OUTPUT_DIRECTORY.parents[1]],
        docstring_parser="google",
        docstring_options={
            "returns_multiple_items": False,
            "returns_named_value": False,
            "warn_missing_types": False,
        },
        resolve_aliases=True,
    )
    assert isinstance(package, griffe.Module)
    modules = [module for module in (package, *package.modules.values()) if module.exports]
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    rows = []
    for module in sorted(modules, key=lambda module: module.path):
        (OUTPUT_DIRECTORY / f"{module.name}.md").write_text(render_page(module))
        summary = module.docstring.lines[0] if module.docstring else ""
        rows.append(f"| [`{module.path}`]({module.name}.md) | {summary} |")
    index = [NOTICE, "", "# API reference", "", "| module | content |", "|---|---|", *rows, ""]
    (OUTPUT_DIRECTORY / "README.md").write_text("\n".join(index))


if __name__ == "__main__":
    write_pages()
