"""The settings of a training run."""

import inspect
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from numpy.typing import ArrayLike

from pg_lecture.gradients._compiled.weighted import WeightFormula
from pg_lecture.gradients.estimators import ESTIMATORS
from pg_lecture.validation import (
    validate_array,
    validate_float,
    validate_integer,
    validate_positive,
)

MAX_EPISODES = 10**8
MAX_HORIZON = 10**6
_DEFAULT = sentinel("<default>")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The settings of a run. `train` accepts each as a keyword, and chooses the others.

    The defaults of `train` depend on the environment; `default_recipe` returns them.

    Attributes:
        episodes: The number of episodes in the run, at most 10⁸. It is rounded up to whole groups.
        horizon: The number of steps after which an episode is truncated, at most 10⁶.
        step_size: α: a scalar, or shape (parameters,).
        batch: The number of estimates of ∇J that one update averages.
        discount: γ, from 0 to 1.
        estimator: A function from an `Episode` to an estimate of ∇J, as `audit` takes it, or the
            name of a built-in one: `"reward_to_go"`, `"whole_return"` or `"standardised"`.
        group: With an integer K, a custom estimator gets a list of K episodes that share their
            initial state.
        baseline: For a built-in estimator, the running mean of earlier returns to subtract:
            `"constant"` (one mean), `"time"` (one for each step), `"state"` (one for each state
            of a `Softmax`), or None.
        baseline_rate: The minimum step size of that mean. Update n uses max(1/n, this rate).
        optimizer: `"sgd"` for θ ← θ + α ĝ, or `"adam"`.
        memory: Adam's 1 / (1 − β₂): the number of updates over which it averages ĝ².
        half_life: Update k divides α, and multiplies `memory`, by 1 + k / `half_life`.
        anneal: Whether α also decreases linearly, to reach 0 at the end of the run.
        preconditioner: For a gain of shape (m, n), symmetric matrices of shapes (m, m) and (n, n)
            with which Adam decorrelates the inputs and the states, or None.

    Raises:
        ValueError: when a setting is out of range, or conflicts with another.

    Examples:
        >>> Recipe(episodes=100, horizon=50, step_size=0.01).changed(batch=4).updates
        25
    """

    episodes: int
    horizon: int
    step_size: ArrayLike
    batch: int = 1
    discount: float = 1.0
    estimator: str | Callable[..., Any] = "reward_to_go"
    group: int | None = None
    baseline: str | None = None
    baseline_rate: float = 0.1
    optimizer: str = "adam"
    memory: float = 1000.0
    half_life: float = math.inf
    anneal: bool = False
    preconditioner: tuple[ArrayLike, ArrayLike] | None = None

    def __post_init__(self) -> None:
        validate_integer("episodes", self.episodes, maximum=MAX_EPISODES)
        validate_integer("horizon", self.horizon, maximum=MAX_HORIZON)
        validate_positive("step_size", validate_array("step_size", self.step_size).min(initial=1))
        validate_integer("batch", self.batch, maximum=MAX_EPISODES)
        validate_float("discount", self.discount, minimum=0, maximum=1)
        validate_positive("baseline_rate", self.baseline_rate)
        validate_float("baseline_rate", self.baseline_rate, minimum=0, maximum=1)
        validate_float("memory", self.memory, minimum=1)
        if self.half_life != math.inf:
            validate_positive("half_life", self.half_life)
        _validate_choice("anneal", self.anneal, (False, True))
        _validate_choice("baseline", self.baseline, (None, "constant", "time", "state"))
        _validate_choice("optimizer", self.optimizer, ("sgd", "adam"))
        if self.preconditioner is not None and self.optimizer != "adam":
            raise ValueError('preconditioner needs optimizer="adam"')
        self._validate_estimator()

    def _validate_estimator(self) -> None:
        object.__setattr__(self, "estimator", _normalise_estimator(self.estimator))
        if not callable(self.estimator):
            _validate_choice(
                "unless it is a function, estimator", self.estimator, tuple(ESTIMATORS)
            )
        if self.baseline and self.formula is None:
            raise ValueError("baseline needs a built-in estimator; subtract episode.values instead")
        if self.baseline and self.estimator == "standardised":
            raise ValueError("the standardised estimator takes no baseline")
        if self.group is not None:
            size = validate_integer("group", self.group, maximum=MAX_EPISODES)
            if self.formula is not None:
                raise ValueError("group needs a custom estimator that takes a list of episodes")
            object.__setattr__(self, "episodes", math.ceil(self.episodes / size) * size)

    @property
    def formula(self) -> WeightFormula | None:
        """The compiled weight formula of a built-in estimator, or None for a custom one."""
        function: object = self.estimator
        if isinstance(function, str):
            function = ESTIMATORS[function]
        # Not `hasattr`: a wrapper made with functools.wraps has the attribute too.
        formula_class = getattr(function, "Formula", None)
        return formula_class() if formula_class and formula_class.estimator is function else None

    @property
    def episodes_per_update(self) -> int:
        """The batch size, in episodes."""
        return self.batch * (self.group or 1)

    @property
    def updates(self) -> int:
        """The number of updates in the run."""
        return math.ceil(self.episodes / self.episodes_per_update)

    def changed(self, **settings: Any) -> Self:
        """Return a copy of the recipe with `settings` as the new values of its attributes.

        Unless they are passed too, another `estimator` removes the baseline, a `step_size` removes
        the preconditioner, and `optimizer="sgd"` removes the decay of α.

        Raises:
            ValueError: when a setting is unknown or invalid, or `"sgd"` lacks a `step_size`.
        """
        for name in settings:
            _validate_choice("a setting", name, tuple(field.name for field in fields(self)))
        estimator = settings.get("estimator", self.estimator)
        if _normalise_estimator(estimator) != self.estimator:
            settings.setdefault("baseline", None)
        if "step_size" in settings:
            settings.setdefault("preconditioner", None)
        if settings.get("optimizer") == "sgd" != self.optimizer:
            if "step_size" not in settings:
                raise ValueError('optimizer="sgd" needs a step_size')
            settings = {"half_life": math.inf, "anneal": False} | settings
        return replace(self, **settings)


def expand_settings[Function: Callable[..., Any]](function: Function) -> Function:
    """Replace `**settings` by the fields of `Recipe`, in the signature and in the docstring."""
    signature = inspect.signature(function)
    settings = [
        inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=_DEFAULT)
        for field in fields(Recipe)
    ]
    parameters = [*signature.parameters.values()][:-1] + settings
    function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    descriptions = (inspect.getdoc(Recipe) or "").partition("Attributes:\n")[2].partition("\n\n")[0]
    function.__doc__ = re.sub(r" +\*\*settings: .*", descriptions, inspect.getdoc(function) or "")
    return function


def _normalise_estimator(estimator: object) -> object:
    """Return the name of a built-in estimator, and any other value unchanged."""
    return next((name for name in ESTIMATORS if ESTIMATORS[name] is estimator), estimator)


def _validate_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
