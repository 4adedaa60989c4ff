from sympy import Expr, Rational, Symbol, exp, factorial2, log, sin

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.evidence import Evidence, Finding

THETA = Symbol("theta", real=True)
REWARD = -3 * THETA**4 + 4 * THETA**3 + 12 * THETA**2  # of the action a = θ


def find_local_maxima(polynomial: Expr) -> list[Expr]:
    """Return the local maxima in increasing order."""
    slope = polynomial.diff(THETA).as_poly(THETA)
    return [root for root in slope.real_roots() if slope.diff(THETA)(root) < 0]


def smooth_reward(sigma: Rational) -> Expr:
    """Return E R(θ + σξ) = R + σ² R″/2 + σ⁴ R⁗/8, for a quartic R and a standard normal ξ."""
    return sum(sigma**k * REWARD.diff(THETA, k) / factorial2(k) for k in (0, 2, 4))


def check_invariant_interval() -> Finding:
    """Check that the update increases with θ and moves both ends of an interval inwards."""
    (local, best), half = find_local_maxima(REWARD), Rational(1, 2)
    low, high = local - half, local + half
    step = (THETA + REWARD.diff(THETA) / 100).as_poly(THETA)
    is_increasing = step.diff().count_roots(low, high) == 0 and step.diff()(low) > 0
    return Finding(
        bool(is_increasing and low < step(low) and step(high) < high and step(local) == local),
        Evidence.EXACT,
        r"The deterministic policy $a = \theta$ with reward $-3a^4 + 4a^3 + 12a^2$ has a local "
        rf"optimum at ${local}$ and the global one at {best}. A gradient step with $\alpha = 0.01$ "
        f"takes ${local}$ to ${step(local)}$, and the interval $[{low}, {high}]$ into "
        f"$[{float(step(low)):g}, {float(step(high)):g}]$, so that no number of steps leaves it.",
        {"local_reward": float(REWARD.subs(THETA, local))},
    )


def check_large_noise() -> Finding:
    local, _ = find_local_maxima(REWARD)
    smoothed = smooth_reward(Rational(1))
    slope, maxima = smoothed.diff(THETA).subs(THETA, local), find_local_maxima(smoothed)
    return Finding(
        bool(slope > 0) and len(maxima) == 1,
        Evidence.EXACT,
        rf"With Gaussian noise of $\sigma = 1$ on the action, $J$ has the slope {slope} at "
        rf"$\theta = {local}$, and {len(maxima)} local maximum, at $\theta = {maxima[-1]}$.",
        {"wide_maxima": len(maxima)},
    )


def check_zero_score() -> Finding:
    policies = [1 / (1 + THETA**2), 1 - sin(THETA) ** 2, exp(-(THETA**2))]
    scores = [log(p).diff(THETA).subs(THETA, 0) for p in policies]
    sigmoid = log(1 / (1 + exp(-THETA))).diff(THETA).limit(THETA, float("inf"))
    return Finding(
        not any([*scores, sigmoid]),
        Evidence.EXACT,
        r"Let one action have the probability $1/(1 + \theta^2)$, $\cos^2 \theta$ or "
        r"$e^{-\theta^2}$. At $\theta = 0$ it is certain, so that probability is at its maximum, "
        f"and the largest of the three scores is {max(map(abs, scores))}. A sigmoid's score tends "
        f"to {sigmoid} as its action grows certain. The update is the score times a reward, "
        "whatever the other actions would pay.",
        {"largest_score": float(max(map(abs, [*scores, sigmoid])))},
    )


def check_small_noise() -> Finding:
    count = len(find_local_maxima(smooth_reward(Rational(1, 4))))
    return Finding(
        count == 2,
        Evidence.EXACT,
        rf"Noise need not free it: at $\sigma = 1/4$, $J$ still has {count} local maxima.",
        {"narrow_maxima": count},
    )


CLAIM = Claim(
    id="gradient.exploration",
    title="Why the policy is stochastic",
    place="Yaghmaie, why a stochastic policy",
    order=60,
    printed="A stochastic policy learns by deviating, and with a deterministic one the agent "
    "remains in a local optimum for ever.",
    assumptions=[
        "the deterministic policy starts in a local optimum, and moves by small steps",
        "deviating makes it possible to leave one, and does not guarantee it",
    ],
    expected=Verdict.HOLDS,
    as_printed=[check_invariant_interval, check_large_noise, check_zero_score],
    cross_checks=[check_small_noise],
    figures=["gradient_exploration", "lq_path"],
)
