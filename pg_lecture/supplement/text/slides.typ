#import "numbers.typ": *

= From the formula to an agent: softmax and Gaussian policies <sec.slides>

The corridor had three states and two actions. What changes when the state is a vector of real numbers,
and perhaps the action too? Very little does, because REINFORCE asks only two things of a policy: that
we can draw an action from it, and that we can compute that action's score. (The actions that are possible
must not depend on $θ$.) This chapter follows
Yaghmaie's slides, and builds one agent for discrete actions and one for continuous actions.

#lab("3_agents")[train an agent that balances the pole.]

We keep the slides' notation. An episode is a _trajectory_ $τ = (s_1, a_1, r_1, dots, s_(T+1))$, whose
steps count from 1. There is no discount, and $R(T) = r_1 + dots + r_T$ is the total reward. The slides
abbreviate $π_θ (a_t | s_t)$ to $p(a_t | θ)$.

== A continuous action

A policy cannot list a probability for every real number. Instead it computes one action $μ_θ (s)$ and
adds normal noise with a standard deviation $σ$. This is a _Gaussian policy_. For a single action, the
logarithm of its density is $-(a - μ_θ (s))^2 slash (2 σ^2)$ plus a constant, so its score is
#eq("gaussian", $ ∇ log π_θ (a | s) = (a - μ_θ (s)) / σ^2 ∇ μ_θ (s). $)
The score points the way that the noise went. If the result was good, the mean follows the noise.

#let pair = worked.gaussian
#example[Two tries at steering][
  An object stands at $s = 1$, and we want it at 0. One action moves it to $s + a$, and earns the
  reward $-(s + a)^2$. The policy has the mean $μ_θ (s) = θ s$, with $θ = 0$ and $σ = 0.5$. By equation
  #see("eq.gaussian") the score is $(a - θ s) s slash σ^2 = 4 a$. Suppose that the noise comes out as
  $+σ$ in one episode and as $-σ$ in another.

  #tabular(
    4,
    ([Action], [Reward], [Score], [Reward × score]),
    ..range(2).map(n => (pair.actions, pair.rewards, pair.scores, pair.estimates).map(
      column => num(column.at(n)),
    )).flatten(),
  )

  The two estimates average to #num(mean(pair.estimates)). A step of size $α = 0.1$ takes $θ$ to
  #num(pair.next), on its way to the best value, −1. As a check, $J(θ) = -(1 + θ)^2 - σ^2$, whose
  derivative at 0 is #num(pair.gradient). The match is exact only because we put the two samples at
  exactly $±σ$.
]

== The gradient of a trajectory

We can no longer list the states, but #see("derivation.trajectory_gradient") never needed to. When the
trajectories form a continuum, its sum becomes an integral and the steps are the same, provided that we
may differentiate under the integral (#see("derivation.trajectory_gradient.2")). Averaging over a batch $cal(D)$ of trajectories gives the slides'
estimate,
#eq("trajectory", $ hat(g) = 1 / abs(cal(D)) sum_(τ ∈ cal(D)) R(T) sum_(t=1)^T ∇ log π_θ (a_t | s_t). $)
This is the whole-return estimator of #see("table.estimators"). The argument uses no model and no
Bellman equation. Neither of our two proofs asks that the policy can tell the states apart, which is why
the method works in the corridor.

== Discrete actions: balancing a pole

In the _CartPole_ task of #see("cartpole_diagram"), a pole is hinged on a cart. The state has four
numbers: the cart's position and velocity, and the pole's angle and angular velocity. At each step the
agent pushes the cart left or right, and earns a reward of 1. The episode ends when the pole leans by
more than 12°, when the cart is 2.4 m from the centre, or after 200 steps. The task counts as _solved_
once the mean return of the last 100 episodes reaches 195.

#fig("cartpole_diagram")

The slides' policy is a neural network with two hidden layers of 30 units. It takes the state, and
gives one preference for each action. A softmax turns these into probabilities, as in equation
#see("eq.softmax"). #see("slides_network") follows one state through the network.

#fig("slides_network")

We need not work out the network's score by hand. A classifier is trained by minimising the
_cross-entropy_, which is minus the log-probability that it gives to the right label. Treat each state
as an input, the action taken as its label, and the return as the weight of that sample. The loss is
then
#eq("loss", $ L(θ) = - sum_(t=1)^T R(T) log π_θ (a_t | s_t). $)
With the weight held fixed, $-∇L$ is exactly the episode's estimate of the policy gradient
(#see("derivation.cross_entropy")). So any library that trains classifiers can make the update. The
value of $L$ itself says nothing about how good the policy is.

#claim("gradient.cross-entropy")[
  The slides' objective is $-L$. The classifier's loss that they print beside it is a mean, with one
  weight for each class. Rewards-to-go, or several episodes in a batch, need one weight for each sample.
  And if episodes differ in length, the mean changes the direction of the update. In the corridor the
  return is minus the number of steps, so a mean would cancel it, and the expected update would be zero.
]

Networks are usually trained with _Adam_ in place of a fixed step. Adam keeps a running mean of each
component of $hat(g)$, and divides it by that component's running root mean square. An update then
usually moves each parameter by about $α$ or less, whatever the scale of the rewards.

#see("table.cartpole") and #see("cartpole_learning") compare three recipes, which all make one update
with Adam after each episode. A run that never solves the task counts as its whole budget of
#found("cartpole_learning", "episodes") episodes.

#let recipe(task, name, key) = num(facts.recipes.at(task).at(name).at(key), digits: 6)
- _The slides' formula_ is equation #see("eq.trajectory"), with $α = #recipe("cartpole", "slides", "step_size")$.
- _The notebook's recipe_ comes from the code that accompanies the slides. It takes the rewards-to-go,
  subtracts their mean over the episode, divides by their standard deviation, and averages over the
  steps. It has $α = #recipe("cartpole", "notebook", "step_size")$. This is common in practice, although it is biased.
- _Our default_ is #see("algorithm.reinforce") with one baseline for each step $t$, 
  $κ = #recipe("cartpole", "default", "baseline_rate")$ and
  $α = #recipe("cartpole", "default", "step_size")$. It also scales the network's inputs, and starts from equal probabilities.

We tuned only the third, on other random seeds than these. The comparison therefore shows how much such
details matter, and does not rank the three estimators. Look also at how much the runs of one
recipe can differ, by chance alone. The slides rightly warn that the method can be extremely good or
bad, so never judge it by a single run.

#tabular(
  3,
  ([Recipe], [Runs solved], [Median episodes]),
  ..(
    ("slides", [The slides' formula (not tuned by us)]),
    ("notebook", [The notebook's recipe (not tuned by us)]),
    ("default", [Our default (tuned)]),
  )
    .map(((key, name)) => (
      name,
      found("cartpole_learning", key + "_solved"),
      found("cartpole_learning", key + "_median_episodes"),
    ))
    .flatten(),
  id: "cartpole",
  title: [Episodes until CartPole is solved, in #found("cartpole_learning", "runs") runs of each recipe],
)

#fig("cartpole_learning")

== Continuous actions: steering a mass

Our second task is a _linear-quadratic_ (LQ) system: the dynamics are linear, and the cost is quadratic.
The reward is minus the cost $c_t$, and $w_t$ is a random disturbance:
#eq("lq", $ s_(t+1) &= A s_t + B a_t + w_t, \ c_t &= s_t^top Q s_t + a_t^top R a_t. $)
Here $Q$ and $R$ are matrices of costs, as is usual in control, and have nothing to do with action
values or returns. In the slides' notebook the state is a mass's position and velocity, and the action
changes the velocity:
$ A = mat(1, 1; 0, 1), quad B = vec(0, 1), quad Q = mat(1, 0; 0, 1), quad R = 1. $
The mass starts at $(-1, 0)$, and each coordinate of $w_t$ is normal with a standard deviation of 0.1.
#let system = facts.settings.lq
#let notebook = (A: (1, 1, 0, 1), B: (0, 1), state_costs: (1, 1), control_cost: 1, noise: 0.1)
#if notebook.pairs().any(((name, value)) => system.at(name) != value) [
  The experiments of this edition use other values: $A$ has the rows #tuple(system.A.slice(0, 2)) and
  #tuple(system.A.slice(2)), $B$ is #tuple(system.B), $Q$ has the diagonal #tuple(system.state_costs),
  $R$ is #num(system.control_cost), and the standard deviation is #num(system.noise).
]

This task makes a good test, because we know the answer. The policy with the least long-run average
cost is linear, $a = K^* s$. The matrix $K^*$ is called the _Riccati gain_, after the equation from which it is
computed. The matrix $S$ is its positive definite solution:
#eq("riccati", $ K^* &= -(R + B^top S B)^(-1) B^top S A, \ S &= Q + A^top S (A + B K^*). $)
The learner does not solve this equation. It uses a Gaussian policy with the mean $θ s$, where the
_gain_ $θ$ is a matrix with one row for each coordinate of the action. (The figures call it $K$.) Its score is a matrix of the same
shape.

#derivation("gaussian_linear", only: 0, given: (
  [The action has $n_a$ coordinates, and the mean of coordinate $k$ is $(θ s)_k = sum_m θ_(k, m) s_m$.],
  [Each coordinate has its own independent normal noise, with the standard deviation $σ$.],
  [We differentiate by the entry in row $i$ and column $j$ of $θ$.],
))

Putting this score into equation #see("eq.trajectory") gives the slides' update for continuous actions:
#eq("linear", $ hat(g) = 1 / (σ^2 abs(cal(D))) sum_(τ ∈ cal(D)) R(T) sum_(t=1)^T (a_t - θ s_t) s_t^top. $)
For a mean that is not linear, the score is $(∂ μ_θ slash ∂ θ)^top (a - μ_θ) slash σ^2$
(#see("derivation.gaussian_mean")).

Two recipes start from $θ = #tuple(facts.recipes.lq_policy.gain)$ with $σ = #num(facts.recipes.lq_policy.sigma)$.
The notebook's plays batches of #recipe("lq", "notebook", "batch") episodes of
#recipe("lq", "notebook", "horizon") steps, and uses Adam with $α = #recipe("lq", "notebook", "step_size")$. Its
baseline is the last batch's mean return, which we approximate by a running mean. Our default
has episodes of #found("lq_convergence", "default_horizon") steps, rewards-to-go with a baseline, and a step size that shrinks to zero.
It takes the scale of its steps from the matrices, but its gradient only from the episodes. Again we
tuned only our own recipe.
#see("lq_path") follows one run of each.

#fig("lq_path")

We measure a gain's error by $norm(θ - K^*) slash norm(K^*)$. After #found("lq_convergence", "steps")
steps, the median error is #percent(measured("lq_convergence", "notebook_error")) with the notebook's
recipe. With our default it is #percent(measured("lq_convergence", "default_error")). Two things keep
an error from vanishing. With a constant step size, the noise in $hat(g)$ keeps the gain moving. And a
short episode is a slightly different problem from an endless one: the best gain for
#found("lq_convergence", "notebook_horizon") steps itself has an error of
#percent(measured("lq_convergence", "notebook_horizon_error")). #see("lq_convergence") separates the two.

== How much noise?

A policy learns only about the actions that it tries, so $σ$ must not be zero. But $σ$ also changes the
objective. The expected return $J$ averages the reward over the noise, so the agent climbs a blurred
copy of the reward. In #see("gradient_exploration") the reward has two peaks, and the policy starts on
the lower one. With little noise it stays there. More noise blurs the valley away, and too much merges
the two peaks into one hill, whose top is at neither. #see("explore.exploration") shows the
blurred reward at one $σ$.

#fig("gradient_exploration")
#explore("exploration")

We can also add the noise to the parameters instead of the actions. Draw a standard normal vector $ϵ$,
run the deterministic policy with the parameters $θ + σ ϵ$, and observe its return $R$. Regard that
whole choice as one Gaussian action. Equation #see("eq.gaussian") then gives $hat(g) = R ϵ slash σ$,
which is known as _random search_. As the slides remark, it is a special case of the policy gradient
(#see("derivation.random_search")).

#summary[
  - The environment's dynamics drop out of the gradient, so we need only the policy's score.
  - For discrete actions, the update is a step on a weighted cross-entropy, summed over the episode.
  - For continuous actions, the update moves the mean towards the noise that was followed by a high
    return.
  - The method climbs towards a local optimum. Which one, and how fast, depends on the noise, the weights and the
    step size.
]

#exercises("slides")
