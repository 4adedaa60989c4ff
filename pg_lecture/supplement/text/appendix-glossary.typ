#import "numbers.typ": *

= Glossary and notation <sec.glossary>

Every symbol is also spelled out, so that you can search for it in Latin letters.

#let entries(..rows) = for (term, meaning, id) in rows.pos().chunks(3) {
  let pointer = if id.starts-with("eq.") [equation #see(id)] else { see(id) }
  let entry = [#strong(term): #meaning. #aside[See #pointer.]]
  either(() => par(entry), () => block(spacing: 0.75em, text(9.5pt, par(hanging-indent: 1.2em, justify: false, entry))))
}

== Symbols

#entries(
  [$α$, alpha], [the step size; in Dual Policy Iteration, the radius of the search], "sec.gradient",
  [$β$, beta], [the radius of the imitation step; for language models, the weight of the KL penalty], "eq.imitate",
  [$γ$, gamma], [the discount], "eq.objective",
  [$δ$, delta], [a temporal-difference error; in Dual Policy Iteration, the model's error], "listing.q-learning",
  [$Δ_n$, capital delta], [the gain of the best policy in the trust region], "eq.model-bound",
  [$ϵ$, epsilon], [the probability of a random action, and the other meanings that the chapters give it], "table.notation",
  [$η$, eta], [the intermediate policy, or expert], "eq.search",
  [$θ$, theta], [the policy's parameters], "sec.gradient",
  [$κ$, kappa], [the rate at which the baseline is updated], "algorithm.reinforce",
  [$λ$, lambda], [the parameter of GAE, from 0 (trust the critic) to 1 (trust the rewards)], "eq.gae",
  [$μ_θ$, mu], [the mean action of a Gaussian policy], "eq.gaussian",
  [$ξ_t$, xi], [the sampled cost of one more unit in stock], "eq.recursion",
  [$π$, pi], [a policy], "sec.gradient",
  [$π_"old"$ and $π_"ref"$, pi old and pi ref], [the policy that gathered the data, and the reference policy], "sec.importance",
  [$ρ_0$, rho], [the distribution of the first state], "sec.gradient",
  [$σ$, sigma], [the standard deviation of a Gaussian policy; in DPO, the sigmoid function], "eq.gaussian",
  [$τ$, tau], [a trajectory], "sec.2-why-it-works",
  [$ψ$, psi], [the score, in the Fisher matrix], "sec.trust",
  [$∇$, nabla or grad], [the gradient, usually with respect to $θ$], "sec.gradient",
  [$A^π$, A], [the advantage, $Q^π - V^π$], "sec.2-baselines",
  [$macron(A)$ and $bb(A)_n$, A bar and blackboard A], [the expert's advantage function, averaged over the new policy's actions in one state, and then over the old visits; for costs, positive is worse], "eq.span-bound",
  [$D_"KL"$ and $D_"TV"$, KL and TV], [the Kullback–Leibler divergence and the total variation], "sec.dpi",
  [$d_θ$ and $d_π$, d], [the discounted visits, and the same multiplied by $1 - γ$], "eq.distribution",
  [$Ex$, E], [an expectation, or mean], "eq.objective",
  [$F$, F], [the Fisher matrix], "sec.trust",
  [$f_t$, f], [the cost from period $t$ on, as a function of the stock after ordering], "eq.stock-bellman",
  [$G_t$, G], [the reward-to-go], "eq.objective",
  [$hat(g)$, g hat], [an estimate of the gradient], "eq.estimate",
  [$J$, J], [the objective: the expected return, or the expected cost], "eq.objective",
  [$K$, K], [the gain of a linear policy; for language models, the size of a group], "sec.grpo",
  [$L$, L], [a loss; for trust regions, the surrogate], "eq.surrogate",
  [$P$ and $hat(P)$, P and P hat], [the transition probabilities, and a model of them], "sec.dpi",
  [$q$, q], [the ratio of the new policy's probability to the old one's], "sec.importance",
  [$Q$ and $V$, Q and V], [the value of an action in a state, and of a state], "sec.gradient",
  [$w$, w], [the weight on a score; for trust regions, the natural gradient], "eq.natural",
  [$X$, X], [the features of a state and an action], "eq.softmax",
  [$Z$, Z], [the sum that normalises the best policy under a KL penalty], "eq.tilted",
)

== Terms

#entries(
  [Actor-critic], [a policy that is trained with a learned value function, the critic], "sec.gae",
  [Adam], [an update that divides each component's running mean by its running root mean square], "sec.slides",
  [Advantage], [how much an action's value exceeds the policy's average in that state], "sec.2-baselines",
  [Audit], [a comparison of an estimator's exact mean with the gradient], "sec.2-testing-your-own-estimator",
  [Backlog], [demand that is owed, or negative stock], "sec.inventory",
  [Baseline], [a number that is subtracted from a return, and does not depend on the action], "sec.2-baselines",
  [Basestock policy], [a rule that orders up to a level, and orders nothing above it], "sec.inventory",
  [Bias], [the mean of an estimate, less the quantity that it estimates], "eq.estimate",
  [Bradley–Terry model], [a preference's probability as the sigmoid of a difference in rewards], "sec.dpo",
  [Conservative policy iteration (CPI)], [mixing a little of the greedy policy into the current one], "sec.dpi",
  [Cross-entropy], [minus the log-probability of a label], "eq.loss",
  [Direct preference optimisation (DPO)], [fitting a policy to preferences, without a separate reward], "eq.dpo",
  [Dual Policy Iteration (DPI)], [fitting a model, searching it for an expert, and imitating the expert], "algorithm.dpi",
  [Epsilon-greedy], [taking a random action with probability $ϵ$, and otherwise the best-rated one], "sec.corridor",
  [Finite difference], [a change in the return, divided by the change in a parameter], "listing.differences",
  [Fisher matrix], [the mean outer product of the score, which is the curvature of the KL divergence], "sec.trust",
  [Flow equation], [the linear equation that the discounted visits obey], "eq.flow",
  [Garnet], [a randomly drawn MDP with a few next states for each action], "sec.dpi",
  [Gaussian policy], [a mean action plus normal noise], "eq.gaussian",
  [Generalised advantage estimation (GAE)], [a discounted sum of temporal-difference errors], "eq.gae",
  [Group relative policy optimisation (GRPO)], [PPO with rewards that are standardised within a group], "eq.grpo",
  [Importance sampling], [weighting one policy's samples to give another's mean], "sec.importance",
  [Linear-quadratic (LQ) system], [linear dynamics with a quadratic cost], "eq.lq",
  [Log-derivative trick], [the identity $∇p = p ∇ log p$], "sec.2-why-it-works",
  [Natural gradient], [the direction that gains most for a small KL divergence], "eq.natural",
  [Performance-difference lemma], [two policies' difference in cost, as a sum of advantages], "eq.difference",
  [Pinsker's inequality], [the bound $2 D_"TV"^2 ≤ D_"KL"$], "sec.dpi",
  [Policy gradient theorem], [the gradient as a sum of scores, weighted by action values and discounted visits], "eq.theorem",
  [Proximal policy optimisation (PPO)], [gradient steps on a clipped surrogate], "eq.ppo",
  [Reference policy], [the fixed policy from which a KL penalty is measured], "eq.regularised",
  [REINFORCE], [gradient ascent on scores that are weighted by sampled returns], "algorithm.reinforce",
  [REINFORCE leave-one-out (RLOO)], [REINFORCE with the other answers' mean reward as the baseline], "sec.grpo",
  [Return], [the sum of an episode's rewards, discounted if $γ < 1$], "eq.objective",
  [Reward-to-go], [the return from one step onwards], "eq.objective",
  [Riccati gain], [the matrix of the best policy for an endless LQ task], "eq.riccati",
  [Score], [the gradient of an action's log-probability], "eq.estimate",
  [Softmax], [probabilities in proportion to the exponentials of preferences], "eq.softmax",
  [Span], [the greatest value of a function, less its least], "eq.span-bound",
  [Surrogate], [a new policy's gain, as judged on the old policy's visits], "eq.surrogate",
  [Temporal-difference (TD) error], [a reward plus the discounted next value, less the current value], "eq.td",
  [Total variation], [the probability that must be moved to turn one distribution into another], "sec.dpi",
  [Trajectory], [the states, actions and rewards of one episode], "sec.2-why-it-works",
  [Trust region], [the policies within a given distance of the current one], "sec.dpi",
  [Trust region policy optimisation (TRPO)], [maximising the surrogate within a mean KL divergence], "sec.trust",
)
