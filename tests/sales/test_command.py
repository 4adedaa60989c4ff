import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from pg_lecture.cli import main
from pg_lecture.sales import plot

EXAMPLE = Path(__file__).parents[2] / "examples" / "sales.csv"
PRODUCTS = {"Anna's $tea": 5, "coffee": 40}
COSTS = ["--order-cost", "1", "--holding-cost", "1", "--backlog-cost", "10"]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLE, "sales.csv")


def run_basestock(*arguments, file="sales.csv"):
    return main(["basestock", file, *COSTS, *arguments])


def test_basestock_normal_demand_gives_newsvendor_levels(capsys):
    demands = stats.norm(100, 20).ppf((np.arange(2000) + 0.5) / 2000)
    np.savetxt("sales.csv", np.random.default_rng(0).permutation(demands), "%.2f")
    run_basestock("--json")
    ongoing = json.loads(capsys.readouterr().out)
    assert ongoing["observations"] == 2000
    assert ongoing["mean_demand"] == pytest.approx(100)
    # Neighbouring observations are 0.06 apart there.
    level = stats.norm(100, 20).ppf(10 / 11)
    assert ongoing["levels"] == pytest.approx([level], abs=0.1)
    optimal_cost = 100 + 11 * 20 * stats.norm.pdf((level - 100) / 20)
    assert ongoing["expected_cost"] == pytest.approx(optimal_cost, rel=1e-3)
    # The learner averages 20,000 iterates with weights n³, an effective sample of 7/16 of them.
    # A sample quantile's excess cost is (h + b) p (1 − p) / (2 n f) times a χ² variable.
    density = stats.norm(100, 20).pdf(level)
    max_excess = (10 / 11) / (2 * 8750 * density) * stats.chi2.ppf(0.999, 1)
    assert -1e-6 <= ongoing["learned_cost"] - ongoing["expected_cost"] <= max_excess

    run_basestock("--json", "--horizon", "3")
    levels = json.loads(capsys.readouterr().out)["levels"]
    assert len(levels) == 3
    assert levels[-1] == pytest.approx(stats.norm(100, 20).ppf(9 / 11), abs=0.1)


def test_basestock_horizon_longer_than_season_wraps(capsys):
    Path("sales.csv").write_text("sales\n" + "10\n30\n20\n" * 4 + "10\n")
    run_basestock("--json", "--season", "3", "--horizon", "5")
    result = json.loads(capsys.readouterr().out)
    assert (result["levels"], result["expected_cost"]) == ([10, 30, 20, 10, 30], 100)
    assert any("period 2 follows" in note for note in result["notes"])


def test_basestock_text_reports_input_and_suggests_season(capsys):
    assert run_basestock() == 0
    text = capsys.readouterr().out
    assert "144 demands from column 'units'" in text and "row 1 (title)" in text
    assert "independent" in text and "--season 12" in text


def test_basestock_never_order_is_null_in_json_and_named_in_text(capsys):
    arguments = ["--horizon", "2", "--backlog-cost", "0.6"]
    run_basestock(*arguments, "--json")
    first, last = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)["levels"]
    assert first > 0 and last is None
    assert run_basestock(*arguments, "--plot", "levels.svg") == 0
    assert "never order" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--season", "145"], "only 144"),
        (["--season", "0"], "season"),
        (["--horizon", "0"], "horizon"),
        (["--horizon", "1000000000"], "limit"),
        (["--holding-cost", "nan"], "holding_cost"),
        (["--column", "revenue"], "'units'"),
        (["--where", "shop=1"], "no column 'shop'"),
        (["--where", "month=May"], "no row has 'May'"),
        (["--where", "month=a", "--where", "month=b"], "one value"),
        (["--rows", "500:"], "--rows"),
        (["--plot", "sales.csv"], "the sales file itself"),
        (["--plot", "levels.txt"], ".png"),
        (["--plot", "nowhere/levels.png"], "no directory"),
    ],
)
def test_basestock_invalid_option_prints_one_error_line(capsys, arguments, message):
    assert run_basestock(*arguments) == 2
    out, err = capsys.readouterr()
    assert out == "" and message in err and err.count("\n") == 1
    assert Path("sales.csv").read_bytes() == EXAMPLE.read_bytes()


def test_basestock_column_name_is_escaped_in_terminal_and_plot(capsys):
    Path("sales.csv").write_text("t,$\\oops{$ \x1b[2Jx\n" + "1,5\n2,9\n3,4\n" * 30)
    assert run_basestock("--plot", "levels.svg") == 0
    assert "\x1b" not in capsys.readouterr().out
    assert "$\\oops{$" in Path("levels.svg").read_text()


def test_basestock_failed_plot_keeps_existing_file(monkeypatch):
    def save_partially(figure, path):
        path.write_text("half")
        raise OSError("the disk is full")

    Path("levels.png").write_text("old")
    monkeypatch.setattr(plot.plotting, "save", save_partially)
    assert run_basestock("--plot", "levels.png") == 2
    assert Path("levels.png").read_text() == "old"
    assert {path.name for path in Path().iterdir()} == {"levels.png", "sales.csv"}


@pytest.mark.parametrize("arguments", [(), ("--season", "3"), ("--season", "3", "--horizon", "4")])
def test_basestock_growing_sales_reports_and_plots_forecast(capsys, arguments):
    Path("sales.csv").write_text("sales\n" + "".join(f"{10 * t}\n" for t in range(1, 32)))
    assert run_basestock(*arguments, "--plot", "levels.svg") == 0
    text = capsys.readouterr().out
    assert "rest on a forecast" in text and "Measured cost" in text and "independent" not in text
    assert "then the forecast" in Path("levels.svg").read_text()


def test_basestock_json_orders_levels_by_season_position(capsys):
    Path("sales.csv").write_text("sales\n" + "".join(f"{10 * t}\n" for t in range(1, 32)))
    run_basestock("--season", "3", "--json")
    result = json.loads(capsys.readouterr().out)
    assert result["levels"] == result["forecast"] == [340, 320, 330]
    assert result["next_period"] == 2 and result["held_out"]["shortages"] == 0


def test_basestock_suggested_where_option_selects_one_product(capsys):
    rows = [f"2021-{m:02},{name},{size}\n" for m in range(1, 7) for name, size in PRODUCTS.items()]
    Path("sales.csv").write_text("month,product,units\n" + "".join(rows))
    assert run_basestock() == 2
    suggestion = shlex.split(re.search(r"(--where .*), or", capsys.readouterr().err)[1])
    for arguments, level in ((suggestion, 5), (["--sum"], 45)):
        assert run_basestock(*arguments, "--json") == 0
        assert json.loads(capsys.readouterr().out)["levels"] == [level]


@pytest.mark.parametrize("options", [(), ("--season", "3"), ("--order-cost", "50")])
def test_basestock_zero_sales_gives_zero_levels(capsys, options):
    Path("sales.csv").write_text("sales\n" + "0\n" * 12)
    assert run_basestock("--json", *options) == 0
    result = json.loads(capsys.readouterr().out)
    assert {*result["levels"], *result["learned_levels"], result["expected_cost"]} == {0}
