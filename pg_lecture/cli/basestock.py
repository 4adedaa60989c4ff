"""Find basestock levels from your own sales file, exactly and by the lecture's learner.

examples:
  pg-lecture basestock sales.csv --order-cost 1 --holding-cost 1 --backlog-cost 10
  pg-lecture basestock sales.xlsx -c 1 -H 1 -b 10 --season 12 --column units --plot levels.png
  pg-lecture basestock sales.csv -c 1 -H 1 -b 10 --season 12 --horizon 6 --json
  pg-lecture basestock orders.csv -c 1 -H 1 -b 10 --season 7 --where product=tea

The file has a row for each period, or dated order lines. The levels are for the coming season.
By default the horizon is infinite.
"""

import argparse
import json
import re
from functools import partial
from pathlib import Path

lazy from pg_lecture.sales import plan, read, report
lazy from pg_lecture.sales.cells import format_cell
lazy from pg_lecture.sales.plot import save_figure

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " ", "none": ""}
_DECIMALS = {"point": ".", "comma": ","}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="CSV or other text, or a workbook")

    add = parser.add_argument_group("the problem").add_argument
    for short, name, description in (
        ("-c", "order", "cost per unit ordered"),
        ("-H", "holding", "cost per unit left at the end of a period"),
        ("-b", "backlog", "cost per unit backlogged at the end of a period"),
    ):
        metavar = name[0].upper()
        add(short, f"--{name}-cost", type=float, required=True, metavar=metavar, help=description)
    add("--season", type=int, default=1, metavar="N", help="periods in a season (default: 1)")
    add("--horizon", type=int, metavar="T", help="stop after T periods, as in the lecture")
    add(
        "--forecast",
        choices=("auto", "always", "never"),
        default="auto",
        help="auto (the default) forecasts if sales drift, and pools the past if they are steady",
    )
    add("--iterations", type=int, default=20_000, metavar="N", help="learner steps (default 20000)")
    add("--seed", type=int, default=0, help="the learner's seed (default: 0)")

    add = parser.add_argument_group("the output").add_argument
    add("--json", action="store_true", help="print one JSON object")
    add("--plot", type=Path, metavar="PICTURE", help="draw into a .png, .pdf or .svg file")

    add = parser.add_argument_group("parsing of an ambiguous file").add_argument
    add("--column", metavar="NAME", help="the demand's column, by name or by number from 1")
    add(
        "--where",
        type=_parse_condition,
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="read one product's or store's rows; may be repeated",
    )
    add("--sum", dest="sum_rows", action="store_true", help="add up all rows of the same date")
    add("--gaps", choices=("zero", "missing"), help="the demand of a period without a row")
    add("--ignore-dates", action="store_true", help="treat each row as a period, in file order")
    add("--sheet", metavar="NAME", help="the workbook's sheet")
    add("--rows", type=_parse_rows, default=":", metavar="FIRST:LAST", help="as in 5:40 or 5:")
    add("--encoding", metavar="NAME", help="such as cp1251, if column names are garbled")
    for option, marks in (("--separator", _SEPARATORS), ("--decimal", _DECIMALS)):
        add(option, type=partial(_parse_mark, marks), metavar="NAME", help=", ".join(marks))
    add("--blank-rows", choices=("skip", "missing"), help="how to treat a blank data row")
    add("--reverse", action="store_true", help="the newest row is the first")


def run_command(arguments: argparse.Namespace) -> int:
    if arguments.plot:
        _validate_plot_path(arguments.plot, arguments.file)
    # Each keyword argument of `read` and `plan` is an option of the same name.
    options = {name: getattr(arguments, name) for name in read.__kwdefaults__ or ()}
    options["where"] = dict(arguments.where)
    if len(options["where"]) < len(arguments.where):
        raise ValueError("--where takes one value for each column")
    try:
        history = read(arguments.file, **options)
    except ValueError as error:
        raise ValueError(f"{format_cell(str(arguments.file), 200)}: {error}") from None
    options = {name: getattr(arguments, name) for name in plan.__kwdefaults__ or ()}
    costs = arguments.order_cost, arguments.holding_cost, arguments.backlog_cost
    result = plan(history, *costs, **options)

    if arguments.json:
        print(json.dumps(report.to_dict(result), indent=2, allow_nan=False), flush=True)
    else:
        print(report.format_text(result), flush=True)
    if arguments.plot:
        save_figure(result, arguments.plot)
    return 0


def _validate_plot_path(plot_path: Path, source: Path) -> None:
    if plot_path.exists() and plot_path.samefile(source):
        raise ValueError("--plot names the sales file itself; choose another name")
    if plot_path.suffix.lower() not in (".png", ".pdf", ".svg") or plot_path.is_dir():
        raise ValueError("--plot must name a .png, .pdf or .svg file")
    if not plot_path.parent.is_dir():
        raise ValueError(f"--plot: there is no directory {plot_path.parent}")


def _parse_rows(text: str) -> tuple[int | None, int | None]:
    match = re.fullmatch(r"([1-9]\d{0,8})?[:-]([1-9]\d{0,8})?", text)
    if match is None:
        raise argparse.ArgumentTypeError("write FIRST:LAST, FIRST: or :LAST, counting from 1")
    first, last = (int(group) if group else None for group in match.groups())
    return first, last


def _parse_condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not (column and equals):
        raise argparse.ArgumentTypeError("write COLUMN=VALUE, as in product=tea")
    return column, value


def _parse_mark(marks: dict[str, str], text: str) -> str:
    """Return the character that `text` names in `marks`, or `text` if it is such a character."""
    if text.lower() not in marks and text not in marks.values():
        raise argparse.ArgumentTypeError(f"choose from {', '.join(marks)}")
    return marks.get(text.lower(), text)
