"""The docstring of each public name has the sections of the API reference, and its example runs."""

import doctest
import inspect
import re
import sys
from enum import Enum
from importlib import import_module

import pytest

from pg_lecture.project import SHIPPED_DIRECTORY

MODULES = [page.stem for page in sorted(SHIPPED_DIRECTORY.glob("docs/api/[a-z]*.md"))]


def list_public_objects():
    for module_name in MODULES:
        module = import_module(f"pg_lecture.{module_name}".removesuffix(".pg_lecture"))
        for name in module.__all__:
            if inspect.isroutine(item := getattr(module, name)) or inspect.isclass(item):
                yield pytest.param(item, id=f"{module_name}.{name}")


@pytest.mark.parametrize("item", list(list_public_objects()))
def test_docstring_example_prints_the_shown_output(item):
    docstring, variables = inspect.getdoc(item), dict(vars(sys.modules[item.__module__]))
    test = doctest.DocTestParser().get_doctest(docstring, variables, item.__name__, None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test)
    assert "\nExamples:\n" in docstring
    assert result.attempted > 0
    assert result.failed == 0


@pytest.mark.parametrize("item", list(list_public_objects()))
def test_docstring_has_an_entry_for_each_parameter(item):
    if inspect.isclass(item) and (issubclass(item, Enum) or not inspect.isfunction(item.__init__)):
        return
    for name, parameter in inspect.signature(item).parameters.items():
        # A figure's settings depend on the figure, and plotting forwards options to Matplotlib.
        is_open_ended = item.__module__ == "pg_lecture" or "plotting" in item.__module__
        assert parameter.kind != parameter.VAR_KEYWORD or is_open_ended
        assert re.search(rf"(?m)^    \**{name}:", inspect.getdoc(item)), name
