"""A discrete policy and a Gaussian one

With a few actions, a network gives the probability of each; this one has been trained on CartPole.
With a continuous action, the parameters θ set only the mean μ of a Gaussian, and the action is
drawn around it with standard deviation σ. Here μ = θs, with the best θ for a linear system. The
first two panels show each policy at one state. The other two vary one coordinate of the state, and
a dotted line marks the state shown before. Shading covers μ ± σ, and dots are sampled actions.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLACK, BLUE, GREEN, GREY, ORANGE, label_point, panels

SECTION = "slides"


def draw(slides_policies: DataFrame) -> Figure:
    rows, sigma = dict(list(slides_policies.groupby("kind"))), slides_policies.sigma.iloc[0]
    figure, grid = panels(2, 2, height=4.8, column_height=7, slide=(0, 1))
    (bar_ax, pdf_ax), (angle_ax, mean_ax) = grid

    probabilities = rows["probabilities"].probability
    bars = bar_ax.bar(["push left", "push right"], probabilities, 0.5, color=[ORANGE, BLUE])
    bar_ax.bar_label(bars, fmt="%.2f", padding=2)
    bar_ax.set(title="Discrete, at one state", ylim=(0, 1.15), xlim=(-0.7, 1.7))
    bar_ax.set(xlabel="action $a$", ylabel=r"probability $\pi_\theta(a \mid s)$")
    angles, right = rows["right"].state.to_numpy(), rows["right"].probability.to_numpy()
    for name, heights, colour, linestyle in (
        ("left", 1 - right, ORANGE, "--"),
        ("right", right, BLUE, "-"),
    ):
        angle_ax.plot(angles, heights, linestyle, color=colour)
        end, side = (0, "above right") if name == "left" else (-1, "above left")
        point = (angles[end], heights[end])
        label_point(angle_ax, f"push {name}", point, side, gap=0.2, color=colour)
    angle_ax.set(title="Discrete, as the state varies", ylim=(0, 1.15))
    angle_ax.set(xlabel="the pole's angle (radians)", ylabel=r"probability $\pi_\theta(a \mid s)$")

    density = rows["density"]
    peak = density.loc[density.probability.idxmax()]
    inner = density[abs(density.action - peak.action) <= 1.05 * sigma]
    pdf_ax.plot(density.action, density.probability, color=GREEN)
    pdf_ax.fill_between(inner.action, inner.probability, color=GREEN, alpha=0.2, linewidth=0)
    pdf_ax.vlines(peak.action, 0, peak.probability, color=BLACK, linewidth=1)
    label_point(pdf_ax, r"mean $\mu_\theta(s)$", (peak.action, peak.probability))
    pdf_ax.set(title="Gaussian, at one state", ylim=(0, 1.25 * peak.probability))
    pdf_ax.set(xlabel="action $a$", ylabel=r"density $\pi_\theta(a \mid s)$")
    mean, sample = rows["mean"], rows["sample"]
    mean_ax.plot(mean.state, mean.action, color=BLACK, linewidth=1)
    band = (mean.action - sigma, mean.action + sigma)
    mean_ax.fill_between(mean.state, *band, color=GREEN, alpha=0.2, linewidth=0)
    mean_ax.plot(sample.state, sample.action, ".", color=GREEN)
    mean_ax.set(title="Gaussian, as the state varies", xlabel="position", ylabel="action $a$")

    for axes, reference in ((angle_ax, rows["probabilities"]), (mean_ax, density)):
        axes.axvline(reference.state.iloc[0], color=GREY, linestyle=":", linewidth=1)
    return figure
