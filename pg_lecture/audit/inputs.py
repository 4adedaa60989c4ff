"""The inputs that a loss can take: their names, and their values for one row of a batch."""

import difflib
import inspect
from collections.abc import Callable, Mapping, Set
from typing import Any

import numpy as np

from pg_lecture.audit.batch import Array, Batch
from pg_lecture.gradients.episode import compute_returns
from pg_lecture.validation import Integers

type Sample = dict[str, Any]  # the fields of one row, with shape (K, T, …), and scalars

# Each input has a list of aliases.
POLICY_INPUTS = {
    "log_probs": "logp logps log_prob logprob logprobs log_pi per_token_logps new_logprobs "
    "new_log_probs newlogprob",
    "logits": "",
    "entropy": "entropies",
    "kl": "",
    "means": "mean mu",
    "stds": "std sigma",
    "log_stds": "log_std",
}
_INPUTS = POLICY_INPUTS | {
    "old_log_probs": "old_logp old_logps logp_old old_log_prob old_logprobs log_probs_old "
    "old_per_token_logps b_logprobs",
    "ref_log_probs": "ref_logp ref_logps logp_ref ref_log_prob ref_logprobs reference_log_probs "
    "ref_per_token_logps ref_logprob",
    "ref_logits": "reference_logits",
    "rewards": "r reward rews token_level_rewards token_level_scores",
    "returns": "ret b_returns",
    "advantages": "advantage adv advs b_advantages mb_advantages",
    "sequence_rewards": "",
    "sequence_advantages": "",
    "values": "v value vals vpred vpreds newvalue",
    "next_values": "next_v v_next",
    "action_values": "q q_values",
    "old_values": "old_value b_values",
    "old_next_values": "",
    "last_value": "last_values bootstrap_value",
    "terminated": "terminals terminations",
    "truncated": "truncations timeouts",
    "dones": "done",
    "not_dones": "not_done",
    "episode_starts": "",
    "mask": "response_mask completion_mask loss_mask eos_mask",
    "action_mask": "action_masks",
    "temperature": "",
    "states": "obs observations",
    "actions": "action acts",
    "discount": "gamma γ",
}
INPUT_BY_ALIAS = {
    alias: name for name, aliases in _INPUTS.items() for alias in (name, *aliases.split())
}
_AMBIGUOUS_NAMES = {
    "masks": "'mask' (0 at padding) or 'not_dones' (0 at an episode's last step)",
    "next_value": "'next_values' (one for each step) or 'last_value' (after the last step only)",
}
_AMBIGUOUS_WITHOUT_LOGITS = dict.fromkeys(
    ["action_mask", "action_masks"],
    "'mask' (0 at padding) or 'action_mask' (0 for a forbidden action, which requires logits)",
)
SOURCE_FIELDS = {  # the inputs that `extract_input` derives from another field
    "sequence_rewards": "returns",
    "sequence_advantages": "advantages",
    "old_values": "values",
    "old_next_values": "next_values",
    "last_value": "next_values",
    "not_dones": "dones",
    "episode_starts": "dones",
}
COORDINATE_FIELDS = {"actions", "means", "stds", "log_stds"}  # of a Gaussian action


def resolve_parameters(signature: inspect.Signature, names: Mapping[str, str]) -> dict[str, str]:
    """Return the input for each parameter that the audit supplies. `names` overrides aliases."""
    for parameter, name in names.items():
        if parameter not in signature.parameters or name not in INPUT_BY_ALIAS:
            raise ValueError(
                f"names must map a parameter of the loss ({', '.join(signature.parameters)}) to "
                f"an input ({', '.join(_INPUTS)}), not {parameter!r} to {name!r}"
            )
    has_logits = any(names.get(name, name) == "logits" for name in signature.parameters)
    ambiguous = _AMBIGUOUS_NAMES | ({} if has_logits else _AMBIGUOUS_WITHOUT_LOGITS)
    inputs: dict[str, str] = {}
    unknown: dict[str, str] = {}  # the hint for each unknown parameter
    for key, declared in signature.parameters.items():
        if declared.kind in (declared.VAR_POSITIONAL, declared.VAR_KEYWORD):
            continue
        remedy = f"with names={{{key!r}: INPUT}} (--name {key}=INPUT)"
        name = INPUT_BY_ALIAS.get(names.get(key, key), "")
        if key in ambiguous and key not in names:
            raise ValueError(f"the parameter {key!r} may mean {ambiguous[key]}; say which {remedy}")
        duplicates = [other for other in inputs.keys() - names.keys() if inputs[other] == name]
        if duplicates and key not in names:
            raise ValueError(
                f"the parameters {duplicates[0]!r} and {key!r} both mean {name!r}; map one of them "
                f"to another input, for example {remedy}"
            )
        if name and (has_logits or name != "temperature"):  # or else it is a coefficient
            inputs[key] = name
        elif declared.default is declared.empty:
            matches = difflib.get_close_matches(key, INPUT_BY_ALIAS.keys() - {key}, 1, 0.8)
            unknown[key] = f" (did you mean {matches[0]!r}?)" if matches else ""
    if unknown:
        listed = ", ".join(f"{key!r}{hint}" for key, hint in unknown.items())
        mapping, is_plural = ", ".join(f"{key!r}: INPUT" for key in unknown), len(unknown) > 1
        raise ValueError(
            f"the loss has the unknown parameter{'s' * is_plural} {listed}. Give "
            f"{'each' if is_plural else 'it'} a default, or map it with names={{{mapping}}} "
            f"({' '.join(f'--name {key}=INPUT' for key in unknown)}). The inputs are "
            f"{', '.join(_INPUTS)}; temperature requires logits"
        )
    return inputs


def gather_sample(batch: Batch, episode_indices: Integers, fields: Set[str]) -> Sample:
    """Return `fields` for one row, each with its derivative in θ if it has one."""
    length = batch.horizon if batch.is_grouped else batch.steps["mask"][episode_indices].sum()
    steps = episode_indices, slice(length)
    keys = {"mask", "∇log_probs", *fields, *(f"∇{field}" for field in fields)}
    sample: Sample = {key: batch.get_field(key, steps) for key in keys if key in batch}
    if fields & {"returns", "advantages"}:
        rewards, truncated, values, next_values = (
            batch.get_field(key, steps) for key in ("rewards", "truncated", "values", "next_values")
        )
        rewards = rewards + batch.discount * truncated * next_values
        sample["returns"] = np.array([compute_returns(row, batch.discount) for row in rewards])
        sample["advantages"] = sample["returns"] - values
    if "last_value" in fields and "truncated" not in fields:
        # The time limit then stands for the end of a rollout, where the episode is not done.
        sample["dones"] = batch.get_field("terminated", steps)
    if "action_mask" in fields and "logits" in sample:
        sample["action_mask"] = np.ones(sample["logits"].shape, bool)
    return sample | {"discount": batch.discount, "temperature": 1.0}


def extract_input(sample: Sample, name: str) -> Any:
    """Return the value of the input `name`. An array has the episodes on its first axis."""
    x = sample[name if name in sample else SOURCE_FIELDS[name]]
    match name:
        case "sequence_rewards" | "sequence_advantages":
            return x[:, 0]
        case "last_value":
            return x[np.arange(len(x)), sample["mask"].sum(axis=1) - 1]
        case "not_dones":
            return ~x
        case "episode_starts":
            return np.column_stack([np.ones(len(x), bool), x[:, :-1]])
    return x


def map_arrays(sample: Sample, function: Callable[[str, Array], Array]) -> Sample:
    """Return `sample` with `function(field, array)` in place of each array."""
    return {key: function(key, x) if np.ndim(x) else x for key, x in sample.items()}


def add_coordinates(sample: Sample, count: int, index: int = 0, z: float = 1) -> Sample:
    """Return a Gaussian action of `count` coordinates, with the original one at `index`.

    The others are independent of θ, have an entropy of 0, and are `z` standard deviations from
    their mean. Their log-density, (1 − z²)/2, is added to every log-probability.
    """
    σ = (2 * np.pi * np.e) ** -0.5
    constants = {"actions": z * σ, "stds": σ, "log_stds": np.log(σ)}

    def extend_array(field: str, x: Array) -> Array:
        if field in ("log_probs", "old_log_probs", "ref_log_probs"):
            return x + (count - 1) * (1 - z**2) / 2
        if field.removeprefix("∇") not in COORDINATE_FIELDS:
            return x
        constant = np.full(x.shape, constants.get(field, 0.0))
        return np.stack([x if k == index else constant for k in range(count)], axis=2)

    return map_arrays(sample, extend_array)
