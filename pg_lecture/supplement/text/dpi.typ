#import "numbers.typ": *

= Dual Policy Iteration: models and trust regions <sec.dpi>

REINFORCE uses each episode for one small step, and then throws it away. Could we fit a model to those
episodes, plan with it, and take a longer step? And how far can we trust such a plan? This chapter
follows section 12.4 of Jiang's lecture, which presents the _Dual Policy Iteration_ (DPI) of Sun,
Gordon, Boots and Bagnell. Our remarks concern the lecture's account, and not their paper.

#lab("5_dpi")[vary the step, and see what the search buys.]

Like the lecture, we now minimise a cost $c(s, a)$, with a discount $γ < 1$. So $V^π$ and $Q^π$ are the
expected discounted costs of a policy $π$, and $J(π)$ is the mean of $V^π$ over the first state, which
is drawn from $ρ_0$. The advantage is $A^π (s, a) = Q^π (s, a) - V^π (s)$, and _a good action has a
negative advantage_. We scale the visits #see("eq.visits") so that they sum to 1:
#eq("distribution", $ d_π (s) = (1 - γ) sum_(t=0)^∞ γ^t Pr(s_t = s). $)
The distance between two distributions is their _total variation_,
$D_"TV" (p, q) = 1/2 sum_i abs(p_i - q_i)$. It is the amount of probability that must be moved to turn
one into the other.

== Two policies

DPI keeps two policies. The _reactive_ policy $π$ is the one that acts and gathers data. The
_intermediate_ policy $η$ is found by planning, within a distance $α$ of $π$, and serves as an expert.
The reactive policy then moves by at most $β$ towards the actions that the expert rates best. In this
chapter $α$ and $β$ are these two distances. A set of policies within such a distance is called a _trust
region_.

#let machine = worked.machine
#example[A move that pays only later][
  There are two states, each equally likely at the start, and $γ = 1 slash 2$. Each has two actions.

  #tabular(
    3,
    ([State], [First action], [Second action]),
    [1], [costs 8, and stays], [costs 9, and moves to state 2],
    [2], [costs 8, and stays], [costs 0, and stays],
  )

  The policy $π$ always takes the first action. So $V^π = #tuple(machine.values)$, $J(π) = #machine.cost$
  and $d_π = (1 slash 2, 1 slash 2)$. By its own values, moving to state 2 is a mistake: the advantage
  is $9 + 16 slash 2 - 16 = #machine.advantage-of-moving$. This is because $π$ does not know what to do
  once it gets there.

  _Search._ Let $α = 1 slash 2$. The best policy $η$ within that distance in each state takes the second action half
  of the time in both states. Bellman's equations give $V^η = #tuple(machine.expert-values)$, so
  $J(η) = #machine.expert-cost$. The two actions have the advantages
  #tuple(machine.expert-advantages.first()) in state 1, and #tuple(machine.expert-advantages.last()) in
  state 2. The expert sees that moving is good.

  _Imitation._ Let $β = 3 slash 4$ be the probability that $π$ may move, on average over $d_π$. A unit of
  probability lowers the advantage by 8 in state 2, and by 2 in state 1, so we serve state 2 first.
  Switching it completely uses $1 slash 2$ of the budget. The remaining $1 slash 4$ moves half of the
  probability in state 1. The new policy costs #num(machine.next-cost). Guided by its own advantages,
  $π$ would have changed only state 2, and would cost #machine.cost-without-search.
]

== Comparing two policies

Why should lowering the expert's advantage lower the cost? The answer is the _performance-difference
lemma_, the lecture's Lemma 12.5. For any two policies,
#eq("difference", $ J(π) - J(η) = 1 / (1 - γ) Ex_(s ∼ d_π) Ex_(a ∼ π) [A^η (s, a)]. $)
Each time $π$ acts, it pays $A^η (s, a)$ more than it would by handing over to $η$ there and then. These
extra payments add up to the difference in cost. In our example the left side is
$#machine.cost - #machine.expert-cost$, and the right side is $2 × (1/2 × 1 + 1/2 × 4)$.

The proof begins by multiplying $π$'s Bellman equation in each state by $d_π (s)$, and summing. By the
flow equation the later values cancel, which leaves $J(π)$ as the mean cost of a step divided by $1 - γ$.

#derivation("performance_difference", only: 0, given: (
  [The MDP is finite, and $γ < 1$.],
  [Each policy's values obey Bellman's equation, and $J$ is their mean over $ρ_0$.],
  [The visits $d_π$ obey the flow equation #see("eq.flow"), with $(1 - γ) ρ_0$ in place of $ρ_0$.],
  [The advantage is $A^η (s, a) = c(s, a) + γ Ex_(s' ∼ P_(s, a)) [V^η (s')] - V^η (s)$.],
))

The lecture presents DPI as a game, in which $π$ tries to make the right side of equation
#see("eq.difference") small and $η$ tries to make it large. By the lemma, each player simply wants a
low cost of its own, and the game is in equilibrium when both are optimal (#see("derivation.min_max.3")).
An exact best reply is thus as hard to find as an optimal policy.

The lemma also shows what a short step is good for. To judge a new policy we need _its_ visits, and our data
come from the old one. Keeping the policies close keeps their visits close.

== The algorithm

Iteration $n$ starts from the policy $π_n$, and has three steps: fit a model, search, and imitate.
#see("dpi_alternation") shows the two policies taking turns, on a different MDP with two states.

#fig("dpi_alternation")

*Fit a model.* We want a model $hat(P)$ that is close to the true transitions $P$ in total variation,
in the states that $π_n$ visits. That distance is hard to minimise from samples. But _Pinsker's
inequality_, $2 D_"TV"^2 ≤ D_"KL"$, bounds it by the Kullback–Leibler divergence
$D_"KL" (p, q) = sum_i p_i log(p_i slash q_i)$ (#see("derivation.pinsker.3")). Minimising $D_"KL" (P, hat(P))$
is the same as maximising the expected log-likelihood of a transition
(#see("derivation.maximum_likelihood")). We maximise its mean over the observed transitions, which for a
finite MDP means counting them.

*Search.* On the model, find the best policy near $π_n$:
#eq("search", $ η_n = & op("argmin", limits: #true)_η J(η) \ & "subject to" D_"TV" (η(dot | s), π_n (dot | s)) ≤ α "for all" s. $)
The lecture limits this distance only on average over $d_(π_n)$, which ties the choices in different states
together. Our region lies inside the lecture's. The proofs below apply to it too, and we can search it
exactly by policy iteration. #see("listing.policy-iteration") recalls that algorithm. The search changes only
its improvement step, which must stay within $α$ of $π_n$.

#listing(
  "mdp.policy_iteration", "policy_iteration",
  id: "policy-iteration",
  usage: ```
  from pg_lecture import mdp
  model = mdp.garnet(5, 2, 2, 0.9, 0)
  print(policy_iteration(model, model.rewards.argmax(axis=1), ExactSteps(model, model.allowed, 0)))
  ```,
  title: [Ordinary policy iteration, with each policy evaluated exactly],
  symbols: (
    ([`π`], [the action that the policy takes in each state]),
    ([`r`, `γ`], [the rewards, which are minus the costs, and the discount]),
    ([`V`, `Q`], [the values of `π`, for each state and for each state and action]),
    ([`steps`], [solves the linear equations for `V`, and changes an action only for a gain that exceeds the rounding error]),
  ),
)

*Imitate.* Lower the expert's advantage as far as possible, in the states that $π_n$ visits:
#eq("imitate", $ π_(n+1) = & op("argmin", limits: #true)_π Ex_(s ∼ d_(π_n)) Ex_(a ∼ π) [A^(η_n) (s, a)] \
  & "subject to" Ex_(s ∼ d_(π_n)) D_"TV" (π(dot | s), π_n (dot | s)) ≤ β. $)
As in our example, the exact solution spends the budget $β$ on the largest savings first.
#see("algorithm.dpi") spells out all three steps.

#algorithm("dpi")[Dual Policy Iteration on a finite MDP][
  The costs $c$, the discount $γ$ and the distribution $ρ_0$ are known. Start from the uniform policy
  $π$, and repeat:
  + *Collect.* Play $M slash 2$ steps with $π$, and $M slash 2$ with the uniform policy, so that no
    action is neglected. After each step, restart from $ρ_0$ with probability $1 - γ$.
  + *Fit.* Let $hat(P)(s' | s, a)$ be the share of all tries of $a$ in $s$ so far that led to $s'$. Let an
    untried action stay in $s$. Compute everything below on $hat(P)$.
  + *Search.* Set $η = π$, and repeat these two steps until no value changes by more than $10^(-10)$.
    - Evaluate $η$ by solving the linear equations
      $ V^η (s) &= sum_a η(a | s) Q^η (s, a), \
        Q^η (s, a) &= c(s, a) + γ sum_(s') hat(P)(s' | s, a) V^η (s'). $
    - In each state, build a new $η(dot | s)$ from $π(dot | s)$. Move a total probability of $α$, or all
      that there is, to the action with the least $Q^η$. Take it from the actions with the greatest
      $Q^η$ first.
  + *Weigh the states.* Solve
    $d(s') = (1 - γ) ρ_0 (s') + γ sum_(s, a) d(s) π(a | s) hat(P)(s' | s, a)$.
  + *Imitate.* Sort the pairs $(s, a)$ by their saving $Q^η (s, a) - min_(a') Q^η (s, a')$, largest
    first, and drop those that save nothing. For each pair in turn, move all of $π(a | s)$ to the best
    action of $s$. This uses $d(s) π(a | s)$ of the budget $β$. When the budget no longer covers a whole
    pair, move the part that it covers, and stop.

  For a few dozen states, try $α = 0.2$, $β = 0.1$, $M = 500$ and 30 iterations.
]

#see("listing.dpi") is one iteration in the library. The library treats untried actions with more care.
It explores towards them, and changes their probability only if that helps whichever state they lead to.
 #see("explore.dpi") follows both policies over a run.

#listing(
  "dpi.iteration", "iteration",
  id: "dpi",
  usage: ```
  import numpy as np
  from pg_lecture import mdp
  model = mdp.garnet(5, 2, 2, 0.9, 0)
  print(iteration(np.full((5, 2), 0.5), 0.2, 0.1, fit=lambda π: model)[2])
  ```,
  title: [One iteration of DPI],
  symbols: (
    ([`π`, `η`], [the reactive policy, and the intermediate policy]),
    ([`α`, `β`], [the radii of the search and of the imitation step]),
    ([`fit`], [collects transitions and returns the model: steps 1 and 2 of #see("algorithm.dpi")]),
    ([`Assessment`], [a policy together with its values, advantages and visits on a model]),
    ([`search`, `imitate`], [solve the problems #see("eq.search") and #see("eq.imitate")]),
  ),
)

#explore("dpi")

== What one iteration guarantees

Two things can go wrong. The model may mislead the search, and the new policy may visit other states
than the old one. The lecture has a theorem for each. Both rest on the fact that nearby policies visit
nearby states: if two policies differ by $β$ on average, their visits differ by at most
$γ β slash (1 - γ)$ in total variation (#see("derivation.nearby_policies.3")). In this section, all
costs, advantages and visits are those of the true MDP, and $β$ bounds the step's mean over the true
visits of $π_n$.

*The search.* Let $Δ_n$ be the gain $J(π_n) - J(η)$ of the best $η$ in the trust region, which a perfect
model would find. Let $δ$ be the total variation between $hat(P)$ and $P$, averaged over the states and
actions of $π_n$. If the costs lie between 0 and $c_max$, Theorem 12.6 says that
#eq("model-bound", $ J(η_n) & ≤ J(π_n) - Δ_n \ & quad med + med 4 c_max ((γ δ) / (1 - γ) + (γ α) / (1 - γ)^2). $)
The term in $δ$ pays for the model's errors where we have data. The term in $α$ pays for straying to
where we have none. The lecture leaves the constant open, and #see("derivation.model_bound.3") and
#see("derivation.model_bound.5") show that
$4 c_max$ will do.

*The imitation.* Let $macron(A)(s) = Ex_(a ∼ π_(n+1)) [A^(η_n) (s, a)]$ measure how much worse the new
policy is than the expert in state $s$. Its mean over $d_(π_n)$ is called $bb(A)_n$. The imitation
step minimises the fitted model's version of this mean, which is sure to be $bb(A)_n$ only if the model is
exact. The _span_ of $macron(A)$ is $ϵ = max_s macron(A)(s) - min_s macron(A)(s)$.

By the lemma, $J(π_(n+1)) - J(η_n)$ is the mean of $macron(A)$ over the new policy's visits, divided by
$1 - γ$. Using the old visits instead changes that mean by at most the span times the distance between
the visits. Adding the expert's own gain gives the _span bound_ (#see("derivation.improvement_bound")):
#eq("span-bound", $ J(π_(n+1)) - J(π_n) & ≤ (γ β ϵ) / (1 - γ)^2 + bb(A)_n / (1 - γ) \ & quad med - med (J(π_n) - J(η_n)). $)
The cost is sure to fall when the right side is negative. The first term is the price of a long step,
and it grows quickly as $γ$ approaches 1.

#claim("dpi.improvement-bound", steps: ("improvement_bound", "improvement_bound.2"))[
  Theorem 12.7 has $β ϵ slash (1 - γ)^2 - abs(bb(A)_n) slash (1 - γ) - Δ_n$ on the right. This follows
  from the span bound under three conditions, and can fail without any one of them. First,
  $bb(A)_n ≤ 0$, which holds if the model is exact and $β ≥ α$, since the imitation step could then
  choose $η_n$ itself. Second, the expert really gains $Δ_n$, as it does with an exact model. Third, $ϵ$, which the lecture does not define, is at least the span.
]

A bound can be true and still say little. We ran one iteration on each of
#found("dpi_bounds", "instances") small random MDPs. As in the lecture, only the search used an inexact
model, and the imitation step had the true advantages and visits. The cost fell on
#found("dpi_bounds", "improvements") of them. The span bound guaranteed a fall on
#found("dpi_bounds", "span_promises"). The bound #see("eq.model-bound") guaranteed a better expert on
only #found("dpi_bounds", "model_bound_promises"), and can never do so for $γ ≥ 1 slash 4$. The reason is
that two action values differ by at most $c_max slash (1 - γ)$, so by the lemma no policy in the trust
region gains more than $α c_max slash (1 - γ)^2$. The bound's term in $α$ is $4 γ$ times that. Such bounds tell us which quantities to control, and are too cautious to tell us
their best values. #see("sec.more-dpi") has the details.

== Does it help?

The lecture reports two benefits. The first is that DPI can gain more at each step. We compare it with
_conservative policy iteration_, which replaces $π$ by a mixture of $π$ and the policy that is greedy for
$Q^π$, and let both move the same distance $β$. #see("dpi_one_step") does so on _Garnet_ MDPs, which are drawn at random, with a
few possible next states for each state and action. DPI differs from the mixture in two ways: it spends
its budget where the savings are largest, and it consults an expert. The figure separates them by also
showing the imitation step with $π$ as its own expert.

#fig("dpi_one_step")

The second is that DPI needs fewer samples. We test it on large Garnet MDPs, on the LQ system
#see("eq.lq"), and on a cart-pole with a continuous force and a quadratic cost. For the last two we
built our own version of DPI. It fits linear dynamics by least squares, finds $η$ from Riccati's
equation on that model, and measures both distances by the KL divergence.

DPI's rivals in #see("table.samples") use no model. One is REINFORCE, whose returns get a tuned extra
discount that trades bias for noise. The other is conservative policy
iteration on the Garnet MDPs, and elsewhere the _natural policy gradient_, which approximates the best
step within a given KL divergence of the current policy. Every method had the same amount of tuning.

We count the steps in the environment until nine tenths of the gap to the optimal cost is closed, and stays
closed for as many steps again. A run
that never gets there counts as its whole budget. The last column divides DPI's steps by those of the
better rival, with a 95% bootstrap interval. Steps come in batches, so most runs can share one count; an
interval of zero width is then left out.

#let race(name, digits: 3) = found("dpi_sample_efficiency", name, digits: digits)
#let ratio(name) = {
  let (middle, low, high) = ("", "_low", "_high").map(end => race(name + end, digits: 2))
  if low == high { middle } else [#middle (#low to #high)]
}

#tabular(
  5,
  ([Task], [DPI], [REINFORCE], [Other rival], [Ratio]),
  ..(("garnet", [Garnet], "cpi"), ("lq", [LQ], "natural"), ("cartpole", [Cart-pole], "natural"))
    .map(((task, name, rival)) => (
      name,
      ..("dpi", "reinforce", rival).map(method => race(task + "_" + method + "_steps")),
      ratio(task + "_ratio"),
    ))
    .flatten(),
  id: "samples",
  title: [The median number of steps that each method needs, over #race("runs") runs],
)

Is a saving due to the two policies, or just to the model? To find out, we gave the same fitted model
to conservative policy iteration. Tuning chose the full greedy step as its default, which is ordinary
policy iteration on the model. On the Garnet MDPs it took #race("garnet_model_cpi_steps") steps.
#let (with-both, with-model, with-neither) = ("dpi", "model_cpi", "cpi").map(
  method => measured("dpi_sample_efficiency", "garnet_" + method + "_steps"),
)
#if with-both < with-neither and with-model < calc.sqrt(with-both * with-neither) [
  So most of the saving there comes from the model, and not from the second policy.
]
Bear in mind, too, that the continuous tasks favour DPI. They are linear or nearly so, DPI alone uses
the form of the cost, and we score each policy without its exploration noise, so DPI can explore boldly.

#summary[
  - The difference between two policies' costs is one policy's advantage, averaged over the other's
    visits and divided by $1 - γ$.
  - We know the visits only of the policy that gathered the data, and they are a good guide only near it.
  - DPI fits a model, searches it for a nearby expert, and moves the policy towards the actions that
    the expert prefers.
  - Its guarantees weaken quickly as $γ$ approaches 1, although the method may still work well there.
]

#exercises("dpi")
