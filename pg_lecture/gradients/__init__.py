"""Policy gradients: estimators, policies, training and the audit.

The lectures' algorithms are in `reinforce.py`, `estimators.py` and `finite_differences.py`.
"""

from pg_lecture.gradients.enumeration import Trajectories
from pg_lecture.gradients.episode import Episode
from pg_lecture.gradients.estimator_adapter import EstimatorError
from pg_lecture.gradients.estimators import (
    exact_q,
    one_step,
    reward_to_go,
    standardised,
    whole_return,
    with_baseline,
)
from pg_lecture.gradients.exact import exact_gradient, natural_gradient
from pg_lecture.gradients.finite_differences import (
    central_difference,
    forward_difference,
    random_search,
)
from pg_lecture.gradients.functions import Linear, Network
from pg_lecture.gradients.policies import Categorical, Gaussian, Policy
from pg_lecture.gradients.recipe import Recipe
from pg_lecture.gradients.runs import Run, Runs
from pg_lecture.gradients.sampling import Sample, sample
from pg_lecture.gradients.softmax import Softmax
from pg_lecture.gradients.training import TrainingWarning, default_recipe, train, train_many
lazy from pg_lecture.audit.auditor import audit, audit_loss
lazy from pg_lecture.audit.listing import list_trajectories
lazy from pg_lecture.audit.mistakes import Mistake
lazy from pg_lecture.audit.report import Audit

__all__ = [
    "Audit",
    "Categorical",
    "Episode",
    "EstimatorError",
    "Gaussian",
    "Linear",
    "Mistake",
    "Network",
    "Policy",
    "Recipe",
    "Run",
    "Runs",
    "Sample",
    "Softmax",
    "TrainingWarning",
    "Trajectories",
    "audit",
    "audit_loss",
    "central_difference",
    "default_recipe",
    "exact_gradient",
    "exact_q",
    "forward_difference",
    "list_trajectories",
    "natural_gradient",
    "one_step",
    "random_search",
    "reward_to_go",
    "sample",
    "standardised",
    "train",
    "train_many",
    "whole_return",
    "with_baseline",
]
