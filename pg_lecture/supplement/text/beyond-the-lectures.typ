#import "numbers.typ": *

#let old = $π_"old"$
#let ref = $π_"ref"$

= Beyond the lectures: GAE, PPO, GRPO and DPO <sec.next>

_Nothing in this chapter is in the two lectures._ It follows their ideas to the methods that train
robots and language models today. Most of these change REINFORCE in one of two ways: they change the
weights on the scores, or they limit how far an update may move the policy. Many accept a bias in
return. Our problems are small enough to solve exactly, so each figure shows that bias with no
sampling. We maximise rewards again, in the notation of #see("sec.gradient").

#lab("6_beyond")[try these methods on problems whose exact answers are known.]

== Actor-critic methods and GAE <sec.gae>

#see("table.estimators") used the exact $V$ as a baseline. An _actor-critic_ method learns an
approximation $hat(V)$, the _critic_, alongside the policy, which is the _actor_ (Konda and Tsitsiklis,
2000). The critic can also stand in for the rest of the episode. We then replace $G_t - b(s_t)$ in
equation #see("eq.baseline") by the _temporal-difference error_
#eq("td", $ δ_t = r_t + γ hat(V)(s_(t+1)) - hat(V)(s_t). $)
It holds only one random step, so it is usually less noisy than $G_t$. If the critic is exact, its mean
for a given state and action is the advantage (#see("derivation.gae.2")). But the next state depends on
the action, so an error in $hat(V)(s_(t+1))$ can cause a bias, which a wrong baseline never did.

_Generalised advantage estimation_ (GAE; Schulman and others, 2016) lets us choose how far to trust
the critic. With $λ$ between 0 and 1, it estimates the advantage by
#eq("gae", $ hat(A)_t = δ_t + γ λ δ_(t+1) + (γ λ)^2 δ_(t+2) + dots. $)
At $λ = 0$ this is $δ_t$. At $λ = 1$ the critic's later values cancel. If we set $hat(V) = 0$ once the
episode has ended, that leaves $G_t - hat(V)(s_t)$, and the critic is a mere baseline again
(#see("derivation.gae")).

#let critic = worked.critic
#example[A critic that has it backwards][
  A sigmoid policy with $p = 1 slash 2$ makes one choice, and $γ = 1$. Action 1 leads to a state that
  pays 1 on the next step, and action 0 to a state that pays 0. Then the episode ends. So $J = p$, and
  the gradient is $p (1 - p) = 1 slash 4$. The critic rates the start at $1 slash 2$, the good state at 0
  and the bad state at $1 slash 2$.

  #tabular(
    4,
    ([Action], [Score], $(δ_0, δ_1)$, $hat(A)_0$),
    [1], $1 slash 2$, tuple(critic.errors.at(1)), $λ - 1 slash 2$,
    [0], $-1 slash 2$, tuple(critic.errors.at(0)), $-λ slash 2$,
  )

  The mean of the score times $hat(A)_0$ is $(3 λ - 1) slash 8$. At $λ = 1$ this is the gradient. At
  $λ = 0$ it is #num(critic.means.first()), and the agent learns the wrong action.
]

In general, write the critic as $hat(V) = V + e$, and ask how its error $e$ changes $hat(A)_0$.

#derivation("gae", only: 2, given: (
  [The episode has $T$ steps, and a subscript $t$ on a value stands for the state $s_t$.],
  [The critic is $hat(V)_t = V_t + e_t$, and $δ_t$ is as in equation #see("eq.td").],
))

The term $e_0$ acts as a baseline, and $e_T$ is 0 if the episode has ended. All the bias then comes from
the sum, which has the factor $1 - λ$. #see("beyond_gae") weighs that bias against the noise, and
#see("listing.gae") computes the estimate. A larger batch reduces the noise and leaves the bias, so it
favours a $λ$ with less bias, which here is a larger one (#see("explore.gae")).

#fig("beyond_gae")

#listing(
  "examples.gae", "estimator",
  id: "gae",
  usage: ```
  from pg_lecture import gradients
  print(gradients.audit(estimator))
  ```,
  title: [The policy gradient with GAE],
  symbols: (
    ([`values`, `next_values`], [the critic at $s_t$ and at $s_(t+1)$]),
    ([`A`], [equation #see("eq.gae"), computed backwards as $hat(A)_t = δ_t + γ λ hat(A)_(t+1)$]),
  ),
)

#explore("gae")

== Importance sampling <sec.importance>

After one update, our episodes come from a policy #old that we no longer follow. Can they still tell us
about $π_θ$? They can, if we count each outcome $y$ in proportion to how much more likely it has become.
_Importance sampling_ multiplies it by the _ratio_ $q = π_θ (y) slash #old (y)$. The old policy must
give a positive probability to every outcome that the new one can produce.

#let reuse = worked.ratios
#example[A fair coin stands in for a loaded one][
  Actions 0 and 1 pay 1 and 3. The old policy picks each half of the time, and the new one picks action
  1 with probability 0.8. The ratios are #tuple(reuse.ratios). The old policy's mean of ratio times reward
  is $1/2 × 0.4 × 1 + 1/2 × 1.6 × 3 = #num(reuse.mean)$, which is the new policy's mean reward. The ratio has
  the mean 1 and the variance #num(reuse.variance).
]

The same correction gives the gradient, because $∇q = q ∇ log π_θ$.

#derivation("importance_sampling", only: (0, 1), given: (
  [There are $n$ outcomes $y$, with the returns $R(y)$. Both policies give each a positive probability.],
  [The ratio is $q_θ (y) = π_θ (y) slash #old (y)$.],
))

If the outcome is a whole trajectory, the environment's probabilities cancel, and $q$ is the product of
the steps' ratios $q_t = π_θ (a_t | s_t) slash #old (a_t | s_t)$, as in #see("listing.importance"). There is no
bias, but the product can be very noisy. Over $T$ independent steps of our example, its variance is
$1.36^T - 1$, which is #found("beyond_importance", "variance_20") at $T = 20$ (#see("beyond_importance")).

#listing(
  "examples.importance_sampling", "loss",
  id: "importance",
  usage: ```
  from pg_lecture import gradients
  print(gradients.audit_loss(loss))
  ```,
  title: [A loss whose gradient corrects an old episode, in PyTorch],
  symbols: (
    ([`log_probs`], [$log π_θ (a_t | s_t)$ for each step, which PyTorch differentiates]),
    ([`old_log_probs`], [the same under #old, held fixed]),
  ),
)

#fig("beyond_importance")

== Trust regions and the natural gradient <sec.trust>

To avoid the product, keep only each step's own ratio. That corrects the choice of action, and leaves
the states as the old policy visited them. The result is the _surrogate_ for the gain $J(π_θ) - J(#old)$:
#eq("surrogate", $ L(θ) = Ex_(#old) [sum_t γ^t q_t A^(#old) (s_t, a_t)]. $)
Written with the old visits, it is $sum_s d_"old" (s) sum_a π_θ (a | s) A^(#old) (s, a)$, which also covers
actions that the old policy never takes. At the old policy it is 0, and its gradient is $∇J$. Further away it can mislead, and #see("sec.dpi") tells
us by how much. Let the old policy be its own expert in the span bound #see("eq.span-bound").

#derivation("trust_region", given: (
  [As in #see("sec.dpi"), $J$ is a cost, $π_n$ is the old policy, and $π_(n+1)$ is the new one.],
  [The new policy's mean advantage in state $s$ is $macron(A)(s)$. Its mean over the old visits is $bb(A)_n$, and its span is at most $ϵ$.],
  [The total variation between the policies, averaged over the old visits, is at most $β$.],
))

For rewards, this says that the true gain is at least $L - γ β ϵ slash (1 - γ)^2$. It is tempting to
conclude that a positive surrogate and a small $β$ are enough. They are not.

#let trap = worked.unvisited
#example[A short step that does harm][
  The agent starts in state 1, where it can stay or move to state 2. Both pay 0. It never leaves state
  2, where one action pays 1 and the other pays −1. Let $γ = 0.9$. The old policy stays in state 1, and
  would take the good action in state 2, so moving has the advantage #num(trap.advantage).

  The new policy moves with probability $10^(-6)$, and takes the bad action in state 2. The old policy
  never visits state 2, so $β = 10^(-6)$ and $L = #num(trap.surrogate)$. But moving is now a mistake,
  and the true gain is about $#num(trap.gain)$. The bound allows this, because the span $ϵ$ is about 2.
]

One remedy is a step that is short _in every state_. Suppose that the total variation is at most $α$ everywhere, and
that two advantages in one state differ by at most $C$. Then $abs(macron(A)(s)) ≤ α C$, so
#eq("safe-step", $ J(π_θ) - J(#old) ≥ L(θ) - (2 γ C α^2) / (1 - γ)^2. $)
Along a fixed direction in which $L$ rises, $L$ is of first order in $α$ and the penalty is of second
order. So a short enough step is sure to gain. Kakade and Langford (2002) built conservative policy
iteration on this argument. #see("beyond_trust_region") shows how cautious such a guarantee is.

#fig("beyond_trust_region")

Trust region policy optimisation (TRPO; Schulman and others, 2015) gives up the guarantee for longer
steps. It maximises $L$ while the divergence $D_"KL" (#old, π_θ)$, averaged over the old visits, stays
below a limit $D$. For a short step $d$ in the parameters (not to be confused with the visits), $L$ is about $d^top ∇J$, and the divergence is
about $d^top F d slash 2$ (#see("derivation.natural_gradient")). Here $F$ is the _Fisher matrix_: the mean
of $ψ ψ^top$, where $ψ$ is the score. The best step under these two approximations is
#eq("natural", $ d = sqrt((2 D) / (w^top F w)) thin w, quad "where" F w = ∇J. $)
The vector $w$ is the _natural gradient_ (Kakade, 2001).

#derivation("natural_gradient", only: 1, given: (
  [The pair $y$ of a state and an action has the probability $p(y)$ and the score $ψ(y)$.],
  [We abbreviate $u(y) = d^top ψ(y)$ and $v(y) = w^top ψ(y)$.],
  [The gradient is $g = F w$, with $m$ coordinates.],
))

#let natural = worked.natural
#example[The same divergence, a longer step][
  A sigmoid policy earns 1 for action 1, so $J = p$. The gradient is $p (1 - p)$, which is tiny when the
  good action is rare. But the score is $a - p$, so $F = p (1 - p)$ too, and $w = 1$ at every $p$. Let
  $D = 0.01$.

  #tabular(
    5,
    ([Old $p$], [Gradient], [Step $d$], [New $p$], [True divergence]),
    ..natural.rows.flatten().map(num),
  )

  The step grows where the policy responds less to its parameter. The second row also exceeds $D$,
  which is why TRPO checks each step and shortens it if need be.
]

#see("listing.natural") estimates the step from episodes, and #see("beyond_natural") compares the two
gradients on three actions.

#listing(
  "examples.natural_gradient", "estimator", "compute_natural_step",
  id: "natural",
  usage: ```
  from pg_lecture import corridor, gradients
  print(gradients.audit(estimator))  # the plain gradient g; the step is no estimate of ∇J
  print(compute_natural_step(gradients.sample(corridor.model(), episodes=100), max_kl=0.01))
  ```,
  title: [The natural gradient's step],
  symbols: (
    ([`g`, `F`], [the batch's estimates of $∇J$ and of the Fisher matrix]),
    ([`max_kl`], [the limit $D$ in equation #see("eq.natural")]),
  ),
)

#fig("beyond_natural")

== Proximal policy optimisation <sec.ppo>

Proximal policy optimisation (PPO; Schulman and others, 2017) needs no Fisher matrix. It takes several
ordinary gradient steps on one batch, and changes the surrogate so that a long move earns nothing more.
With an estimated advantage $hat(A)_t$, usually from GAE, each term $q_t hat(A)_t$ becomes
#eq("ppo", $ min(q_t hat(A)_t, "clip"(q_t, 1 - ϵ, 1 + ϵ) hat(A)_t). $)
Here “clip” holds $q_t$ between the two limits, and $ϵ$ is now the width of the clip.

#let clip = worked.clip
#example[Six terms][
  Let $ϵ = 0.2$, and take one good action and one bad one.

  #tabular(
    4,
    ([Ratio $q$], ..clip.ratios.map(num)),
    [Term for $hat(A) = 1$], ..clip.good.map(num),
    [Term for $hat(A) = -1$], ..clip.bad.map(num),
  )

  Raising the good action's ratio to 1.5 earns no more than raising it to 1.2. Lowering the bad action's
  to 0.5 earns no more than lowering it to 0.8. A move in the wrong direction is charged in full.
]

#derivation("ppo_clip", only: (1, 2), given: (
  [The ratio $q$ and the width $ϵ$ are positive, and $"clip"(q)$ is $q$ held between $1 - ϵ$ and $1 + ϵ$.],
  [The advantage $A$ is positive for a good action, and negative for a bad one.],
))

At the old policy every ratio is 1 and nothing is clipped. So the first step of #see("listing.ppo") is the
actor-critic's, and has only the bias of $hat(A)_t$. Later steps add more: the states and the advantages are still the old
policy's, and a clipped term has no gradient. #see("beyond_clip") shows the effect.

#listing(
  "examples.ppo", "loss",
  id: "ppo",
  usage: ```
  from pg_lecture import gradients
  print(gradients.audit_loss(loss))
  ```,
  title: [The clipped loss of PPO, in PyTorch],
  symbols: (([`advantages`], [the estimates $hat(A)_t$, held fixed]),),
)

#fig("beyond_clip")

The clip removes an incentive, and is no constraint. Other terms share the same parameters, and can carry
a ratio far past its limit. Nor is the best clipped step sure to be an improvement, as you can find in
#see("explore.clip").

#explore("clip")

== A language model as a policy: RLOO and GRPO <sec.grpo>

A language model is a softmax policy. Its state is the question and the tokens so far, its action is the
next token, and an episode is an answer $y$ of $abs(y)$ tokens. One reward $r(y)$ comes at the end, say 1 for a
right answer and 0 for a wrong one, and $γ = 1$. The answer's score $∇ log π_θ (y)$ is the sum of its
tokens' scores.

A critic for such a model is costly, but we can sample a _group_ of $K$ independent answers to the same
question. _REINFORCE leave-one-out_ (RLOO; Kool and others, 2019) gives each answer the mean reward of the
other $K - 1$ as its baseline. This adds no bias.

#derivation("group_baseline", only: 0, given: (
  [There are $n$ possible answers $y$, each with a positive probability.],
  [The other $K - 1$ answers together are an outcome $u$, which is independent of $y$. Their mean reward is $b(u)$.],
))

_Group relative policy optimisation_ (GRPO; Shao and others, 2024) uses PPO's clipped terms, with a
different weight. On its first step, and without the KL penalty of the next section, its estimate is
#eq("grpo", $ hat(g) = 1 / K sum_(i=1)^K 1 / abs(y_i) (r(y_i) - "mean") / "sd" ∇ log π_θ (y_i), $)
where the mean and the standard deviation are those of the group's rewards. We take the standard
deviation with $K - 1$ in its denominator, and let a group of equal rewards contribute 0.

#let group = worked.group
#example[One right answer in four][
  The rewards have the mean $1 slash 4$ and the standard deviation $1 slash 2$. The table gives the weight
  on each token's score.

  #tabular(
    5,
    ([Reward], ..group.rewards.map(num)),
    [Length], ..group.lengths.map(num),
    [RLOO], ..group.rloo.map(num),
    [GRPO], ..group.grpo.map(num),
  )

  RLOO treats the three wrong answers alike. GRPO pushes the longest down half as hard as the shortest.
]

GRPO differs from RLOO in three ways (#see("listing.groups")), and we can compute the effect of each.

*The mean* includes the answer's own reward. By itself this multiplies the gradient by $(K - 1) slash K$,
which a larger step size undoes (#see("derivation.group_baseline.2")).

*The standard deviation* depends on the question. With rewards of 0 and 1, it multiplies each question's
gradient by a positive factor that depends only on $K$ and on the success rate $p$. For large groups the
factor tends to $1 slash sqrt(p (1 - p))$, which favours very hard and very easy questions
(#see("beyond_difficulty")). Questions share their parameters, so for $K ≥ 4$ this can change the direction of the update.

#fig("beyond_difficulty")

*The length* makes the update depend on something that the reward may ignore.

#derivation("grpo_length", only: 1, given: (
  [There are only two answers, with the same fixed weight $A < 0$. One has $m$ tokens, and the other has $m + k$.],
  [The longer one has the probability $p = 1 slash (1 + e^(-θ))$.],
))

The mean update is positive, so the longer answer gains. For $A > 0$ the sign is reversed, and the
shorter one gains. In GRPO, think of two wrong answers to a question that also has a right one, since a
group of equal rewards contributes nothing. #see("beyond_length") follows this on a toy model with eight answers. It says “yes” or
“no”, and then “um” until it says “end” or has four tokens. It has one parameter for “um”
after “yes”, and another after “no”. An answer starts with
#found("beyond_length", "first_length") tokens on average. Under GRPO the wrong ones reach
#found("beyond_length", "grpo_wrong_length"), although length never changes the reward. Liu and others (2025)
describe both biases, and propose to drop both divisions.

#listing(
  "examples.groups", "rloo", "grpo",
  id: "groups",
  usage: ```
  from pg_lecture import gradients
  for estimator in (rloo, grpo):
      print(gradients.audit(estimator, group=3, discount=1))
  ```,
  title: [RLOO, which passes the audit, and GRPO, which does not],
  symbols: (([`episodes`, `A`], [the $K$ answers to one question, and their weights]),),
)

#fig("beyond_length")

== The KL-regularised optimum and DPO <sec.dpo>

A learned reward can be trusted only on answers like those from which it was learned. So a language model
is usually kept near a fixed _reference policy_ #ref, by a penalty with a weight $β > 0$:
#eq("regularised", $ J_β (π) = Ex_(y ∼ π) [r(y)] - β D_"KL" (π, #ref). $)
A trust region moves with the policy, and limits each step. This penalty stays where it is, and changes
the optimum, which we can write down:
#eq("tilted", $ π^* (y) = (#ref (y) e^(r(y) slash β)) / Z, $)
where $Z$ is the number that makes the probabilities sum to 1.

#derivation("kl_optimum", only: 0, given: (
  [There are $n$ answers, and $π$ and #ref give each a positive probability.],
  [The policy $π^*$ and the number $Z$ are those of equation #see("eq.tilted").],
))

The last mean is $D_"KL" (π, π^*)$, which is 0 at $π = π^*$ and never negative
(#see("derivation.kl_optimum.2")). We could reach $π^*$ by REINFORCE, with
$r(y) - β log(π_θ (y) slash #ref (y))$ as the reward. But often we have no rewards, only pairs in which an
answer $y^+$ was preferred to an answer $y^-$. The _Bradley–Terry model_ takes the probability of that
preference to be the sigmoid $σ(z) = 1 slash (1 + e^(-z))$ of $z = r(y^+) - r(y^-)$.

_Direct preference optimisation_ (DPO; Rafailov and others, 2023) reads equation #see("eq.tilted")
backwards: $r(y) = β log(π^* (y) slash #ref (y)) + β log Z$. In a difference of two rewards, the unknown
$Z$ cancels (#see("derivation.kl_optimum.3")). So we can fit the policy itself to the preferences, by
minimising the mean of
#eq("dpo", $ -log σ(β log (π_θ (y^+)) / (#ref (y^+)) - β log (π_θ (y^-)) / (#ref (y^-))). $)

#listing(
  "examples.dpo", "estimator", "compute_dpo_loss",
  id: "dpo",
  usage: ```
  from pg_lecture import gradients
  print(gradients.audit(estimator, kl_penalty=0.1, discount=1))  # kl_penalty must equal β
  print(compute_dpo_loss(np.log([0.6, 0.4]), np.log([0.5, 0.5])))
  ```,
  title: [REINFORCE with a KL penalty, and the loss of DPO],
  symbols: (([`ref_log_probs`], [$log #ref$: of each token in the estimator, and of each answer in the loss]),),
)

#let tilt = worked.preference
#example[Two answers][
  The reference policy is $(0.8, 0.2)$, the rewards are $(0, log 4)$, and $β = 1$. Equation
  #see("eq.tilted") multiplies the second probability by 4, so $Z = 1.6$ and $π^* = #tuple(tilt.optimum)$.

  DPO sees only that the second answer wins a share $σ(log 4) = #num(tilt.share)$ of the comparisons. Its
  loss is a cross-entropy, and is least when its own sigmoid equals that share. The odds of the second
  answer must then be 4 times the reference's, which gives $π^*$ again.
]

DPO is a classifier's loss, and its gradient is not an estimate of $∇J_β$ (#see("listing.dpo")). Its mean
is least at $π^*$ if the preferences follow the Bradley–Terry model, every pair can be drawn, and the
policy can express $π^*$. If the better answer always wins and the policy is unrestricted, the loss has no minimum, and no $β$ keeps the
policy near the reference (#see("beyond_dpo")).

#fig("beyond_dpo")

#summary[
  - A critic can reduce the noise, and its errors can cause a bias. GAE's $λ$ trades one against the other.
  - Importance sampling reuses old episodes without bias, but its noise can grow exponentially with their length.
  - The surrogate is sure to be accurate for a step that is short in every state. TRPO and PPO only approximate that condition.
  - RLOO is unbiased. GRPO reweights questions by their difficulty, and answers by their length.
  - A KL penalty has an optimum in closed form, which DPO fits to preferences.
]

#exercises("beyond")
