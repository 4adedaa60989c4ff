import subprocess
import sys

import pytest

from pg_lecture.project import Project
from pg_lecture.workflow.settings import SettingsSchema, read_config, validate_setting

SCHEMA = SettingsSchema(Project())


@pytest.mark.parametrize("section", SCHEMA.declared)
def test_validate_setting_default_and_quick_values_are_unchanged(section):
    for setting in SCHEMA.declared[section].values():
        for value in (setting.default, setting.quick):
            assert value is None or repr(validate_setting(setting, value)) == repr(value)


def test_schema_imports_no_numerical_library():
    code = (
        "import sys, pg_lecture.workflow.settings as s\n"
        "s.SettingsSchema(s.Project()).resolve_settings(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "numba", "pandas", "sympy"} & set(loaded)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"sed": 1}, r"sed: there is no such setting; did you mean seed\?"),
        ({"corridor_reinforce": {"run": 5}}, r"did you mean corridor_reinforce.runs\?"),
        ({"epsilon": 0.2}, r"did you mean corridor.epsilon"),
        ({"corridor_return": {"seed": 1}}, r"did you mean seed\?"),
        ({"corridor_reinforce": {"runs": 0}}, "corridor_reinforce.runs: 0 is less than"),
        ({"corridor_return": {"epsilon": 2}}, "corridor_return.epsilon: 2 is greater than"),
        ({"corridor_q_learning": {"step_size": 0}}, "step_size: 0 is not positive"),
        ({"corridor_reinforce": {"runs": 2.5}}, "corridor_reinforce.runs: 2.5 is not an int"),
        ({"corridor_reinforce": {"step_powers": 9}}, "step_powers: 9 is not a list of 1 to 5"),
        ({"corridor_reinforce": {"step_powers": [9, 9]}}, "repeats a number"),
        ({"corridor_reinforce": 5}, "corridor_reinforce: 5 is not"),
        ({"corridor_return": {"epsilon": float("nan")}}, "corridor_return.epsilon: nan is not"),
        ({"seed": -1}, "seed: -1 is less than"),
        ({"seed": True}, "seed: True is not"),
        ({"seed": "many"}, "seed: 'many' is not"),
        ({"style": "poster"}, "style: 'poster' is not one of page, slide, column"),
        ({"address": "my page"}, "address: 'my page' is not a web address"),
        ({"corridor": {"epsilon": 2}}, "corridor.epsilon: 2 is greater than"),
        ({"dpi_pinsker": {"epsilon": 0.2}}, "did you mean corridor.epsilon"),
        ({"quick": "very"}, "quick: 'very' is not true or false"),
    ],
)
def test_resolve_settings_invalid_override_names_the_cause(overrides, message):
    with pytest.raises(ValueError, match=message):
        SCHEMA.resolve_settings(overrides)


def test_resolve_settings_numeric_strings_become_numbers():
    settings = SCHEMA.resolve_settings(
        {"corridor_reinforce": {"runs": "1e2"}, "corridor_return": {"epsilon": "1"}}
    )
    assert repr(settings["corridor_reinforce"]["runs"]) == "100"
    assert repr(settings["corridor_return"]["epsilon"]) == "1.0"


def test_resolve_settings_quick_overrides_only_earlier_values():
    override = {"corridor_return": {"points": 999, "epsilon": 0.3}}
    assert SCHEMA.resolve_settings(override, {"quick": True})["corridor_return"] == {
        "epsilon": 0.3,
        "points": 61,
    }
    assert (
        SCHEMA.resolve_settings(override | {"quick": True})["corridor_return"]
        == override["corridor_return"]
    )


def test_get_experiment_settings_shared_value_applies_unless_overridden():
    def get_epsilons(*overrides):
        names = ("corridor_return", "corridor_q_learning")
        return [
            SCHEMA.get_experiment_settings(name, SCHEMA.resolve_settings(*overrides))["epsilon"]
            for name in names
        ]

    shared, override = {"corridor": {"epsilon": 0.3}}, {"corridor_return": {"epsilon": 0.05}}
    assert get_epsilons(shared) == [0.3, 0.3]
    assert get_epsilons(override) == [0.05, 0.1]
    assert get_epsilons(override, shared) == get_epsilons(shared, override) == [0.05, 0.3]
    assert "epsilon" not in SCHEMA.get_experiment_settings(
        "dpi_pinsker", SCHEMA.resolve_settings(shared)
    )


@pytest.mark.parametrize("text", ["seed: [1", "- seed", "seed=1"])
def test_read_config_invalid_yaml_names_the_file(text, tmp_path):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(ValueError, match=r"mine\.yaml"):
        read_config(tmp_path / "mine.yaml")
