import doctest
from importlib import import_module

import matplotlib.style
import pytest

from pg_lecture import plotting


def test_render_with_three_formats_draws_once_each_and_is_reproducible():
    def render_figure():
        with plotting.style():
            figure, axes = plotting.panels()
            axes.plot([0, 3e6], [1, 2])
            figure.canvas.mpl_connect("draw_event", draw_events.append)
            return plotting.render(figure, "pdf", "svg", "png")

    draw_events = []
    pdf, svg, png = render_figure()
    assert len(draw_events) == 3
    assert pdf.startswith(b"%PDF")
    assert png.startswith(b"\x89PNG")
    assert rb"\times\mathdefault{10^{6}}" in svg
    assert render_figure() == [pdf, svg, png]


def create_two_panels(name, **options):
    with plotting.style(name):
        figure, all_axes = plotting.panels(1, 2, sharex=True, **options)
        for axes, label in zip(all_axes, ("first", "second"), strict=True):
            axes.plot([0, 1], [0, 1], label=f"the {label} curve, which has quite a long name")
            axes.set(title=label, xlabel="x")
        plotting.legend_below(figure, note="a long note about the bands " * 3)
    return figure


@pytest.mark.parametrize("name", plotting.STYLES)
def test_panels_after_style_exits_have_no_text_faults(name):
    assert plotting.text_faults(create_two_panels(name), name) == []


def test_panels_stack_in_column_style_and_show_selection_in_slide_style():
    column, slide = create_two_panels("column", slide=1), create_two_panels("slide", slide=1)
    column.draw_without_rendering()
    upper, lower = (axes.get_position() for axes in column.axes)
    assert column.get_figwidth() <= 3.5
    assert upper.y0 > lower.y1
    assert slide.get_figwidth() / slide.get_figheight() == pytest.approx(16 / 9)
    (svg,) = plotting.render(slide, "svg")
    assert b"second" in svg
    assert b"first" not in svg
    assert slide.axes[1].get_position().width > 0.8


def test_style_with_user_rc_params_keeps_all_but_undersized_fonts():
    user_params = {
        "font.family": "serif",
        "font.size": 12,
        "axes.spines.top": True,
        "lines.linewidth": 4,
    }
    with matplotlib.rc_context(user_params):
        page, slide = (create_two_panels(name).axes[0] for name in ("page", "slide"))
        assert matplotlib.rcParams["legend.frameon"]  # the style context has exited
    assert page.title.get_fontfamily() == slide.title.get_fontfamily() == ["serif"]
    assert page.lines[0].get_linewidth() == 4
    assert page.title.get_fontsize() == 12
    assert slide.title.get_fontsize() >= 14


def test_panels_on_dark_background_recolour_black_to_white():
    with matplotlib.style.context("dark_background"), plotting.style():
        figure, axes = plotting.panels()
        axes.plot([0, 1], label="exact", **plotting.EXACT)
        plotting.label_curves(axes)
        plotting.render(figure, "png")
    assert figure.get_facecolor() == (0, 0, 0, 1)
    assert axes.lines[0].get_color() == axes.texts[0].get_color() == "white"


def test_style_when_nested_ignores_outer_rc_params():
    (expected,) = plotting.render(create_two_panels("page"), "png")
    with plotting.style("slide"):
        nested = create_two_panels("page")
        with plotting.style():
            assert plotting.current_style() == "slide"
    assert plotting.render(nested, "png") == [expected]


def test_style_with_unknown_name_raises():
    with pytest.raises(ValueError, match="not 'slides'"), plotting.style("slides"):
        pass


@pytest.mark.parametrize("end_y", [1e-3, 0.05, 1])
def test_label_curves_with_close_endpoints_separates_labels_in_order(end_y):
    with plotting.style():
        figure, axes = plotting.panels()
        for index in range(4):
            axes.plot([0, 1], [0.1, end_y * (1 + index / 100)], label=f"curve {index}")
        plotting.label_curves(axes)
        axes.set(yscale="log", ylim=(1e-3, 1.05))
    assert plotting.text_faults(figure) == []
    heights = [text.get_window_extent().y0 for text in axes.texts]
    assert heights == sorted(heights)
    # Four 9 pt labels at 100 dpi stack to 4 × 1.2 × 1.1 × 12.5 = 66 pixels. At an edge of the axes
    # the stack shifts by about half of that.
    assert abs(sum(heights) / 4 - axes.transData.transform((1, end_y))[1]) < 35


@pytest.mark.parametrize(
    ("add_fault", "fault"),
    [
        (lambda axes: axes.text(0.5, 0.5, "tiny", size=6), "'tiny' is 6 pt"),
        (lambda axes: axes.figure.text(0.99, 0.5, "edge"), "'edge' is cut off"),
        (lambda axes: axes.text(0.99, 0.5, "edge", clip_on=True), "'edge' is cut off"),
        (lambda axes: axes.annotate("lost", (2, 2)), "'lost' is not drawn"),
        (lambda axes: axes.set_xticks([0.5, 0.51], ["one", "two"]), "'one' overlaps 'two'"),
        (lambda axes: axes.set_title("a very long title " * 6), "is cut off"),
    ],
)
def test_text_faults_with_one_fault_reports_it(add_fault, fault):
    figure, axes = plotting.panels()
    assert plotting.text_faults(figure) == []
    add_fault(axes)
    (message,) = plotting.text_faults(figure)
    assert fault in message


def test_text_faults_with_adjacent_rotated_labels_reports_none():
    figure, axes = plotting.panels()
    axes.set_xticks([0.4, 0.5], ["a long slanted label"] * 2, rotation=45)
    assert plotting.text_faults(figure) == []


@pytest.mark.parametrize(
    "module", ["", ".bands", ".files", ".styles", ".layout", ".labels", ".legibility"]
)
def test_doctests_in_each_module_pass(module):
    result = doctest.testmod(import_module(f"pg_lecture.plotting{module}"))
    assert result.attempted > 0
    assert result.failed == 0


def test_curve_comparison_third_plot_keeps_limits_target_and_only_the_previous_curve():
    comparison = plotting.CurveComparison([0, 1], "update", "return", (0, 5), 4, "optimum")
    comparison.plot([0, 1], "first")
    comparison.plot([[1, 2], [3, 4], [80, 90]], "second")
    (axes,) = comparison.plot([100, -float("inf")], "third").axes
    assert axes.get_ylim() == (0, 5)
    assert {line.get_label(): list(line.get_ydata()) for line in axes.lines} == {
        "optimum": [4, 4],
        "before: second": [3, 4],
        "third": [100, -float("inf")],
    }


def test_curve_comparison_gap_marks_the_endpoints_of_each_segment():
    comparison = plotting.CurveComparison(range(5), "period", "level", (0, 5), 4, "optimum")
    (axes,) = comparison.plot([1, 2, 3, -float("inf"), 4], "gap").axes
    (line,) = (line for line in axes.lines if line.get_label() == "gap")
    assert line.get_markevery() == [True, False, True, False, True]
