"""The mistakes that the audit can diagnose, and the advice that it prints for each."""

from enum import StrEnum


class Mistake(StrEnum):
    """A mistake that the audit can diagnose. Each member is a string that equals its id.

    The guide to the audit lists every id with an example.

    Examples:
        >>> Mistake.MISSING_DISCOUNT == "missing-discount"
        True
    """

    MISSING_DISCOUNT = "missing-discount"
    DOUBLE_DISCOUNT = "double-discount"
    IGNORED_DISCOUNT = "ignored-discount"
    FIXED_DISCOUNT = "fixed-discount"
    LATE_DISCOUNT = "late-discount"
    AVERAGED_STEPS = "averaged-steps"
    STANDARDISED = "standardised-returns"
    EPISODE_BASELINE = "episode-baseline"
    ACTION_BASELINE = "action-baseline"
    SHIFTED_REWARDS = "shifted-rewards"
    IMMEDIATE_REWARD = "immediate-reward"
    BACKWARDS = "backward-returns"
    SKIPPED_STEPS = "skipped-steps"
    BROADCAST = "broadcast-returns"
    CLIPPED_REWARDS = "clipped-rewards"
    MISSING_LOG = "missing-log"
    DOUBLE_SOFTMAX = "double-softmax"
    IGNORED_REWARDS = "ignored-rewards"
    FLIPPED_SIGN = "flipped-sign"
    SCALED = "constant-factor"
    DECAYED_OUTCOME = "decayed-outcome"
    CUT_RETURNS = "cut-returns"
    CLIPPED_RETURNS = "clipped-returns"
    CLIPPED_ACTION = "clipped-action"
    NO_GRADIENT = "no-gradient"
    UNDETACHED_RATIO = "undetached-ratio"
    GROUP_MEAN = "group-mean"
    GROUP_DEVIATION = "group-deviation"
    GROUP_TOKENS = "group-tokens"
    INEXACT_CRITIC = "inexact-critic"
    WRONG_TD_ERROR = "wrong-td-error"
    PAST_THE_END = "bootstrap-past-end"
    TIME_LIMIT = "time-limit"
    UNDECLARED_REGULARISER = "undeclared-regulariser"
    MISSING_REGULARISER = "missing-regulariser"
    FLIPPED_REGULARISER = "flipped-regulariser"
    MYOPIC_REGULARISER = "myopic-regulariser"
    FORWARD_KL = "forward-kl"
    INTEGER_REWARDS = "integer-rewards"
    UNMASKED_TERMINAL = "unmasked-terminal"
    WRONG_CLIP = "wrong-clip"
    IGNORED_RATIO = "ignored-ratio"
    INVERTED_RATIO = "inverted-ratio"
    SQUARED_RATIO = "squared-ratio"
    UNDETACHED_BASELINE = "undetached-baseline"
    UNDETACHED_TARGET = "undetached-target"
    DETACHED_VALUE_LOSS = "detached-value-loss"
    WRONG_VALUE_LOSS = "wrong-value-loss"
    WRONG_TRACE = "wrong-trace"
    UNMASKED_PADDING = "unmasked-padding"
    CROSSED_EPISODES = "crossed-episodes"
    WRONG_TEMPERATURE = "wrong-temperature"
    UNMASKED_ACTIONS = "unmasked-actions"
    UNSUMMED_COORDINATES = "unsummed-coordinates"
    CLAMPED_PROBABILITIES = "clamped-probabilities"
    OVERFLOW = "overflow"


type Mistakes = tuple[Mistake, ...]

# These findings need inputs that the audit's contract excludes, so they leave the verdict alone.
LATENT_MISTAKES = {Mistake.INTEGER_REWARDS, Mistake.UNMASKED_TERMINAL}

ADVICE = {
    Mistake.MISSING_DISCOUNT: "The factor γᵗ is missing. The return Gₜ is discounted from step t "
    "only, so weight step t's score by discount**t times Gₜ.",
    Mistake.DOUBLE_DISCOUNT: "The discount is applied twice. In the weight of any score, the "
    "reward of step k should carry discount**k exactly once.",
    Mistake.IGNORED_DISCOUNT: "The rewards are added up without the discount, which is right only "
    "for γ = 1. The reward of step k should carry discount**k. If your task has no discount, "
    "audit with discount=1.",
    Mistake.FIXED_DISCOUNT: "The discount is hard-coded. Use the `discount` that the audit passes.",
    Mistake.LATE_DISCOUNT: "The discount's exponent is off by one. The first step is t = 0, and "
    "its reward is not discounted.",
    Mistake.AVERAGED_STEPS: "It averages over the steps instead of summing them, which gives long "
    "episodes less weight. Sum over steps, and take the mean over episodes only.",
    Mistake.STANDARDISED: "Returns or rewards are standardised (normalised) within the episode. "
    "Their mean and standard deviation depend on its actions: take both from other episodes.",
    Mistake.EPISODE_BASELINE: "The episode's own mean is subtracted, as in standardising. That "
    "baseline depends on the actions: take the mean from other episodes.",
    Mistake.ACTION_BASELINE: "A baseline, or another term beside the return, depends on the "
    "action. A baseline may use only what was known before the action was drawn.",
    Mistake.SHIFTED_REWARDS: "The rewards are shifted by one step. rewards[t] follows actions[t], "
    "so the return of step t starts with rewards[t], which no baseline may take away.",
    Mistake.IMMEDIATE_REWARD: "Each score is weighted by the immediate reward alone. An action "
    "also changes the later rewards: use the return from its step on.",
    Mistake.BACKWARDS: "The returns run backwards in time. The return of step t sums the rewards "
    "from t to the end: is a list reversed once too often, or too seldom?",
    Mistake.SKIPPED_STEPS: "Some steps' scores are left out. Every step adds a term: does the loop "
    "stop early, or overwrite its total instead of adding to it?",
    Mistake.BROADCAST: "Every score is multiplied by every return, or every reward by every "
    "discount, as when shapes (T,) and (T, 1) broadcast to (T, T). Give both the shape (T,).",
    Mistake.CLIPPED_REWARDS: "The rewards are clipped, which changes the objective.",
    Mistake.MISSING_LOG: "It uses ∇π for ∇log π. Sampling already weights an action by π.",
    Mistake.DOUBLE_SOFTMAX: "Softmax is applied twice, so the scored policy is not the sampled "
    "one. log π = log_softmax(logits): pass logits, not probabilities, where logits are expected.",
    Mistake.IGNORED_REWARDS: "The estimate does not depend on the rewards at all.",
    Mistake.FLIPPED_SIGN: "The sign is flipped. An estimator returns the direction in which J "
    "rises, and a loss must fall as J rises.",
    Mistake.SCALED: "The estimate is scaled by a constant factor, which only changes the step "
    "size.",
    Mistake.DECAYED_OUTCOME: "The episode's total is put on its last step and discounted "
    "backwards, so the first actions get the least credit. Give every step the whole return.",
    Mistake.CUT_RETURNS: "Some returns stop before the episode does. Is the running return reset "
    "at a masked step, or summed over a window? Carry it on to the end, or bootstrap at the cut.",
    Mistake.CLIPPED_RETURNS: "Large rewards, returns, advantages or estimates are clipped, so the "
    "estimate is biased as soon as one passes the bound. Scale the rewards down instead.",
    Mistake.CLIPPED_ACTION: "The clipped action is scored. Clip the copy that goes to the task, "
    "and take the log-probability of the action as it was drawn.",
    Mistake.NO_GRADIENT: "No gradient flows from the rewards to the policy. Look for detach, "
    "no_grad, stop_gradient, .item() or a new tensor between the log-probabilities and the loss.",
    Mistake.UNDETACHED_RATIO: "A probability ratio was not detached. In exp(log_probs − old), old "
    "must be a constant, and a ratio that multiplies log_probs must be one as a whole.",
    Mistake.GROUP_MEAN: "The baseline is the group's mean, which includes the episode itself. For "
    "whole returns that gives (K − 1)/K times the gradient. Leave-one-out has no such factor.",
    Mistake.GROUP_DEVIATION: "It divides by the group's standard deviation, or removes the "
    "returns' scale in another way, as ranks do. That scale depends on the actions, and initial "
    "states with a low return variance get more weight. Subtract a baseline only.",
    Mistake.GROUP_TOKENS: "It divides by the group's number of tokens (steps), which depends on "
    "the actions and gives long episodes less weight. Divide by a constant, such as K.",
    Mistake.INEXACT_CRITIC: "It bootstraps from an inexact critic. The TD errors have the right "
    "form, and their bias comes from the critic's error, by design. To audit the code alone, use "
    "the `values` that the audit passes, unchanged.",
    Mistake.WRONG_TD_ERROR: "The rewards enter as in TD errors, but the critic does not. The error "
    "is rewards[t] + discount * V(next state) − V(state), with V = 0 after the episode's end.",
    Mistake.PAST_THE_END: "The last TD error bootstraps past the end of the episode: the terminal "
    "mask is missing. After a step that terminates, the next value is 0.",
    Mistake.TIME_LIMIT: "A time limit is treated as the end of the task, or bootstrapped wrongly. "
    "At a truncated step add discount times the next state's value: next_values[t], or last_value "
    "after the last step of a rollout. Only a terminated step has no future.",
    Mistake.UNDECLARED_REGULARISER: "There is an entropy or KL term beside the rewards. If J is "
    "meant to include it, give its coefficient to the audit as entropy_bonus or kl_penalty.",
    Mistake.MISSING_REGULARISER: "The entropy bonus or KL penalty adds nothing to the gradient. "
    "As a term of the loss, a detached entropy or KL has no gradient, and log π has one of mean 0, "
    "since E ∇log π = 0. Put the term in the rewards, detached.",
    Mistake.FLIPPED_REGULARISER: "The entropy bonus or KL penalty has the wrong sign. Subtract "
    "log π, or log(π/π_ref), times its coefficient from each reward.",
    Mistake.MYOPIC_REGULARISER: "The entropy or KL term is differentiated only at the states that "
    "were visited. An action also changes the later states' terms: put them in the rewards.",
    Mistake.FORWARD_KL: "The KL estimate k₃ is differentiated as a loss, which gives the gradient "
    "of KL(π_ref‖π) at the visited states. For KL(π‖π_ref), put log(π/π_ref) in the rewards.",
    Mistake.INTEGER_REWARDS: "When the rewards come as integers, as Taxi's do, the estimate "
    "changes: a buffer such as zeros_like(rewards) truncates the returns. Make it a float array.",
    Mistake.UNMASKED_TERMINAL: "It uses the next value of a step that terminates. The audit's "
    "critic gives 0 there, but a learned one does not: multiply it by 1 − terminated.",
    Mistake.WRONG_CLIP: "The clip or penalty rewards moving further from the behaviour policy, or "
    "stops the way back. In min(ρA, clip(ρ, 1 − ε, 1 + ε) A) the gradient is 0 only for A > 0 and "
    "ρ > 1 + ε, or A < 0 and ρ < 1 − ε. Take each step's minimum after multiplying by A, and "
    "then sum and negate. A term + c log π in the loss has the mean −c KL(π_old‖π), up to a "
    "constant, so it is neither a penalty nor an entropy bonus.",
    Mistake.IGNORED_RATIO: "Stale samples are not reweighted. E_π f = E_old ρf requires "
    "ρ = exp(log_probs − old_log_probs), and the gradient is not proportional to it.",
    Mistake.INVERTED_RATIO: "The ratio is inverted. E_π f = E_old ρf requires ρ = π/π_old, which "
    "is exp(log_probs − old_log_probs).",
    Mistake.SQUARED_RATIO: "The ratio is applied twice. ∇ρ = ρ ∇log π already contains the weight "
    "ρ, so differentiate either ρA, or A log π times a detached ρ.",
    Mistake.UNDETACHED_BASELINE: "The policy term has a gradient in the critic, so it trains the "
    "critic too. In ∇J = E Σ γᵗ Aₜ ∇log π, Aₜ is a constant: detach it. If the values are stored "
    "from the rollout, name them old_values and old_next_values.",
    Mistake.UNDETACHED_TARGET: "A gradient flows into the value of the next state. The TD update "
    "is (y − V(s)) ∇V(s), with y = r + γV(s′) held constant: detach the target. If the values are "
    "stored from the rollout, name them old_values and old_next_values.",
    Mistake.DETACHED_VALUE_LOSS: "The value loss has no gradient, so the critic does not learn. In "
    "(y − V(s))², detach all of the target y, and not V(s). If V(s) is clipped, the clip must "
    "be centred on the stored value, in the same units.",
    Mistake.WRONG_VALUE_LOSS: "The value loss does not move the critic towards the return. The "
    "gradient of (V(sₜ) − Gₜ)² has the sign of V(sₜ) − Gₜ, for errors of both signs. Add it to the "
    "loss, and check its target, which must bootstrap at a time limit. Give values and targets the "
    "same shape: (T,) and (T, 1) broadcast to (T, T). Square each step's error before the mean. "
    "With a clipped value, take the larger of the two squares.",
    Mistake.WRONG_TRACE: "The TD errors δ have the wrong weights, which an exact critic hides. In "
    "a mixture of n-step returns, δₜ₊ₖ has the weight γᵏ cₖ, with 1 = c₀ ≥ c₁ ≥ … ≥ 0. For GAE, "
    "run Aₜ = δₜ + γλ Aₜ₊₁ from the last step back to the first.",
    Mistake.UNMASKED_PADDING: "The padding changes the gradient. ∇log P(τ) = Σₜ ∇log π(aₜ|sₜ) has "
    "real steps only, but a policy and a critic also have outputs at the padding. Multiply by "
    "`mask`, unshifted, in every sum or mean over steps, and mask the values in TD errors.",
    Mistake.CROSSED_EPISODES: "In a buffer, a return, an advantage, a value target or the factor "
    "γᵗ runs on into the next episode. Gₜ = rₜ + γ (1 − dones[t]) Gₜ₊₁ stops at a terminal state "
    "and at a time limit, and t restarts from 0 there.",
    Mistake.WRONG_TEMPERATURE: "The actions are scored at another temperature than they were drawn "
    "at. E ∇log π = 0 holds only for the sampling policy, π = softmax(logits / temperature).",
    Mistake.UNMASKED_ACTIONS: "A forbidden action changes the gradient, or makes it NaN. Actions "
    "are drawn from π(a) = mask(a) exp(logit(a)) / Σ mask · exp(logits): fill the forbidden logits "
    "with a large, finite negative number before every softmax.",
    Mistake.UNSUMMED_COORDINATES: "The coordinates of a Gaussian action are not summed. Their "
    "joint density is a product, so log π(a|s) = Σᵢ log N(aᵢ; μᵢ, σᵢ²). Sum before taking a ratio.",
    Mistake.CLAMPED_PROBABILITIES: "A nearly deterministic policy loses its gradient, so it cannot "
    "recover. ∇log π = ∇π / π must hold near 0 and 1 too: use log_softmax, without a clamp.",
    Mistake.OVERFLOW: "The gradient is NaN or infinite in a long episode, where γᵗ and products of "
    "probabilities underflow to 0. Use Gₜ = rₜ + γGₜ₊₁ and sums of logarithms, and do not divide.",
}
