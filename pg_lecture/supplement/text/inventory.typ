#import "numbers.typ": *

= A policy with structure: basestock inventory control <sec.inventory>

A neural network can express almost any policy, and needs many episodes to find a good one. What if
theory tells us the form of the best policy, and leaves only a few numbers to learn? This chapter
follows section 12.3 of Jiang's lecture, which presents a method of Kunnumkal and Topaloglu.

#lab("4_inventory")[change a price, and write the recursion that learns the levels.]

A shop runs for $T$ periods. At the start of period $t$ it has a stock $x$, and orders enough to raise
it to some $y ≥ x$. The order arrives at once. Then a random demand $D_t$ takes the stock to $y - D_t$.
A negative stock is a _backlog_, which the shop owes to its customers. The demands of different periods
are independent, and may have different distributions. (The lecture calls this demand $D_(t+1)$.)

The shop pays $c$ for each unit that it orders, $h$ for each unit that it holds at the end of a period,
and $b$ for each unit of backlog at that time. It wants the least expected total cost. In this chapter,
then, we minimise, and three letters change their meaning: $b$ is a cost, $r_t$ will be a stock level, and
$s_t$ will be a slope. We write
$z^+$ for $max(z, 0)$, and $ind(D < x)$ for 1 if $D < x$ and 0 otherwise.

#let shop = worked.newsvendor
#example[A single period][
  Demand is 1, 2, 3 or 4, with equal chances. Let $c = 1$, $h = 1$ and $b = 4$, and start with no stock.
  If the shop orders 2 units, it pays 2 for them. On average it has $1 slash 4$ of a unit left over and
  owes $3 slash 4$ of a unit, so its expected cost is $2 + 1/4 + 4 × 3/4$. The other orders work out in
  the same way.

  #tabular(
    5,
    ([Stock $y$ after ordering], ..shop.stocks.map(num)),
    [Expected cost], ..shop.costs.map(num),
  )

  The best stock is #shop.level. Had the shop started with one unit, every cost in the table would be
  lower by $c$, and the best stock would still be #shop.level. Had it started with 4, it would order
  nothing. So one number describes the whole policy.
]

== One level for each period is enough

The same is true over many periods. Let $V_t^* (x)$ be the least expected cost from period $t$ on, with
$V_(T+1)^* = 0$. An order costs $c y - c x$, and the second term does not depend on our choice. So
Bellman's equation can be written with a function $f_t$ of the stock after ordering alone:
#eq("stock-bellman", $ f_t (y) &= c y + Ex[h (y - D_t)^+ + b (D_t - y)^+] \
  & quad med + med Ex[V_(t+1)^* (y - D_t)], \
  V_t^* (x) &= min_(y ≥ x) f_t (y) - c x. $)
The table in our example lists $f_T$. Each $f_t$ is convex, by induction from the last period: if
$V_(t+1)^*$ is convex, then $f_t$ is a sum of convex functions, and minimising it over $y ≥ x$ gives a
convex $V_t^*$ (#see("derivation.inventory_convexity") and #see("derivation.inventory_convexity.3")).

Let $r_t^*$ be a point at which $f_t$ is least. If the stock is below $r_t^*$, the shop should order
up to it. If the stock is above, ordering more would only climb the far side of $f_t$, so it should
order nothing (#see("inventory_value")). A rule of the form $y = max(x, r_t)$ is a _basestock policy_,
and $r_t$ is its _level_. We have shown that a basestock policy is optimal, which is the lecture's
Theorem 12.4.

#claim("inventory.convexity")[
  Each $f_t$ is convex, but it need not have a lowest point. It has one if $b > c$ and $h + c > 0$,
  which we assume from now on. If $b < c$, owing a unit in the last period is cheaper than buying it,
  and that period never orders.
]

#fig("inventory_value")

== The levels when demand is known

To find the lowest point of $f_t$ we need its slope, which is the cost of one more unit of stock. That
unit costs $c$ to buy. It costs $h$ if it is left over, and saves $b$ if it is needed. In either case
the next period starts with one more unit. Therefore
#eq("slope", $ f'_t (x) &= c + h Pr(D_t < x) - b Pr(D_t ≥ x) \ & quad med + med Ex[V'_(t+1) (x - D_t)], $)
where $V'_t$ is the slope of $V_t^*$. That slope has two cases. Below the level, the shop is going to
order anyway, so one more unit in stock is one fewer to buy. Above the level it does not order, and
$V_t^* (x) = f_t (x) - c x$. So
#eq("value-slope", $ V'_t (x) = cases(-c & "if" x < r_t^*, f'_t (x) - c quad & "if" x ≥ r_t^*.) $)
Both formulas hold wherever the slope exists. The lecture writes the slopes as $∇f_t$ and $∇V_t^*$, and
so do the derivations. These reach equation #see("eq.slope") in two stages. The first differentiates
the cost for one value of the demand, which gives a _stochastic gradient_, and the second takes its mean.
In its last line, the mean of each indicator is the probability of that event.

#derivation("inventory_derivatives", only: (0, 1), given: (
  [Demand takes the values $D_k$ with the probabilities $p_k$.],
  [The function $f_t$ is that of equation #see("eq.stock-bellman").],
  [The stock $x$ is not at a kink of the cost.],
))

The printed versions of equations #see("eq.slope") and #see("eq.value-slope") each contain a slip.
If you are not following the lecture, you can skip the next two remarks.

#claim("inventory.expected-gradient", steps: ("inventory_derivatives.2",))
#claim("inventory.value-derivative", steps: ("inventory_derivatives.4",))

If we know the distributions of demand, equations #see("eq.slope") and #see("eq.value-slope") give all
the levels, from the last period backwards (#see("listing.programme")). We use this dynamic programme
as the exact answer against which to test the learner.

#listing(
  "inventory.recursion", "dynamic_programme",
  id: "programme",
  usage: ```
  from pg_lecture.inventory.recursion import compute_marginal_costs, make_constant, truncate_demands
  import numpy as np
  shop = Problem([[1, 2, 3, 4]], 1, 1, 4)  # the example of a single period
  D = truncate_demands(shop, compute_marginal_costs(shop), np.array([10.0]))
  print([r for t, r, dV in dynamic_programme(shop, D, make_constant(0.0))])
  ```,
  title: [The optimal levels by dynamic programming],
  symbols: (
    ([`df`, `dV`], [the slopes $f'_t$ and $V'_t$, stored as piecewise linear functions]),
    ([`D[t].cdf`], [the function $Pr(D_t ≤ y)$; where demand can equal $y$, this gives the slope to the right]),
    ([`D[t].expectation(dV)`], [the function $Ex[V'_(t+1) (y - D_t)]$]),
    ([`df.root()`], [the point where the slope reaches 0, which is the level]),
    ([`c`, `h`, `b`, `γ`], [the costs of each period, and a discount, which our formulas take to be 1]),
  ),
)

== Learning the levels from samples

Now suppose that we can only sample the demands. The obvious plan is to simulate the shop, and move the
$T$ levels down the gradient of the total cost. This can fail. If a level is so low that the stock never
falls below it, then changing it a little changes nothing. The total cost is flat there, and gradient
descent stops (#see("inventory_landscape")). Although each $f_t$ is convex, the total cost need not be a
convex function of the levels.

#fig("inventory_landscape")

The lecture's method instead moves each level $r_t$ down its own $f_t$. For that it needs a sample of
the slope #see("eq.slope"), which contains the unknown $V'_(t+1)$. We can sample that too. Draw one
demand for each period, and follow the extra unit through time. In each period it costs $h$ or saves
$b$. When we reach a period that places an order, that order is one unit smaller, which saves $c$. From
then on the stock is the same with or without the extra unit, so we can stop.

#let path = worked.path
#example[Following one extra unit][
  There are three periods, again with $c = 1$, $h = 1$ and $b = 4$. The current levels are
  #tuple(path.levels), and we draw the demands #tuple(path.demands). What would one more unit in period
  1 have cost?

  - We buy it, which costs 1. The stock is 6 and the demand is 2, so it is left over, which costs 1.
  - Period 2 starts with 4 units. That is above its level of 3, so there is no order. The demand is 5,
    so the extra unit is needed, which saves 4.
  - Period 3 starts with a backlog of 1, and orders. It buys one unit fewer, which saves 1.

  The sampled slope is $1 + 1 - 4 - 1 = #num(path.slopes.first())$, so the first level should rise.
  Starting in the same way from the other two levels gives #num(path.slopes.at(1)) and
  #num(path.slopes.at(2)). A step of size 0.1 against these slopes leads to the levels
  #tuple(path.next).
]

In symbols, let $ξ_t (x)$ be the cost of an extra unit that is in stock at the start of period $t$, and
let $s_t (x)$ be the cost of buying one more unit in that period. They are the sampled versions of
$V'_t$ and $f'_t$. With $ξ_(T+1) = 0$,
#eq("recursion", $ s_t (x) &= c + h ind(D_t < x) - b ind(D_t ≥ x) \ & quad med + med ξ_(t+1) (x - D_t), \
  ξ_t (x) &= cases(-c & "if" x < r_t, s_t (x) - c quad & "if" x ≥ r_t.) $)
These are equations #see("eq.slope") and #see("eq.value-slope"), with one sample in place of each
expectation, and the current levels in place of the optimal ones. #see("algorithm.basestock") moves each level
against its sampled slope.

#algorithm("basestock")[Learning basestock levels][
  Let $m_t$ be the mean of ten sampled demands of period $t$, or 1 if that is 0, and start from $r_t = m_t$. For
  $n = 1, dots, N$:
  + Draw one demand $D_t$ for each period $t = 1, dots, T$.
  + For each $t$, compute $s_t (r_t)$ by equation #see("eq.recursion"). Use the same demands and the
    same levels for all $t$.
  + Then update every level: $r_t ← r_t - α_t^n s_t (r_t)$, with the step size
    $α_t^n = m_t slash ((h + b) n^(2 slash 3))$.

  Return each level's mean over the last half of the iterations. $N = #num(20000)$ is enough for the
  two-period problem at the end of this chapter.
]

In the algorithm's step size, the factor $m_t slash (h + b)$ converts a slope, which is a cost per unit, into units of stock. The
final average removes most of the noise of the last steps. #see("listing.learner") is the library's
version, with which the figures were made. It has the same update, but adapts each step size to the
progress of its level, and averages with weights that favour the late iterations.

#listing(
  "inventory.learner", "ξ", "update",
  id: "learner",
  usage: ```
  import numpy as np
  r, ones = np.array([[6.0, 3, 5], [0, 0, 0]]), np.ones(3)  # the example of one extra unit
  update(r, 0.1 * ones, np.array([[2, 5, 1]]), (ones, ones, 4 * ones, 1.0))
  print(r[1])
  ```,
  title: [The basestock learner],
  symbols: (
    ([`r[n, t]`], [the level of period $t$ in iteration $n$; both count from 0 in the code]),
    ([`D[n]`, `α[t]`], [the demands drawn for iteration $n$, and the step size of level $t$]),
    ([`ξ`], [equation #see("eq.recursion") as a loop; since $x = r_t$ at first, $s_t = c + ξ_t$]),
    ([`weight`], [the discount so far, which stays at 1 if $γ = 1$]),
    ([`else 0`, `α[t] > 0`], [serve problems that repeat for ever, and periods that never order]),
  ),
)

== Why the levels converge

The sample $s_t$ can be biased while the later levels are wrong, since it follows the extra unit through a
shop that is run badly. But the last period has no later levels. Its sample is unbiased from the start,
and $f_T$ is convex, with bounded slopes and a lowest point. So with suitable step sizes its level
converges. In the limit that removes the bias from the period before, whose level converges in turn, and so on back to the first.
#see("derivation.inventory_recursion") proves that $s_t$ is unbiased once the later levels are optimal, provided
that the stock almost never lands on a kink of $f_t$ or of a later $f$. #see("inventory_bias") shows the bias vanishing.

#claim("inventory.vanishing-bias")[
  This is the lecture's argument. It holds for the $ξ$ of equation #see("eq.recursion"), and fails for
  the printed one (#see("inventory.recursion")).
]

#claim("inventory.convergence")[
  The lecture writes the step size of iteration $n$ first as $α^n$ and later as $α$, and puts no
  condition on it. With a constant step the levels need never stop moving. The steps must shrink, but
  not too fast. It is enough that $sum_n α^n = ∞$ and $sum_n (α^n)^2 < ∞$, as in
  #see("algorithm.basestock").
]

#see("inventory_convergence") shows the learner on a problem whose demand changes from period to period.
After #found("inventory_learning", "iterations") iterations, the levels are within about
#percent(measured("inventory_learning", "relative_error")) of the dynamic programme's, as a root mean
square. #see("explore.basestock") shows all the levels of another problem early in the learning, and
#see("sec.more-inventory") has further tests.

#fig("inventory_convergence")
#explore("basestock")

== A correction to the recursion

The recursion #see("eq.recursion") differs from the printed one, and the difference matters. (The printed
one contains $r_t^*$, which a learner does not know, so we run it with the current level in that place.)
 Take two
periods with demands uniform on $[0, 10]$ and $[0, 2]$, and let $c = h = 1$ and $b = 3$. The optimal
first level is #checked("inventory.recursion", "optimal_level"), but the printed recursion settles on
#checked("inventory.recursion", "printed_level") (#see("inventory_printed")). This problem is also a
good first test of your own program.

#claim("inventory.recursion")
#fig("inventory_printed")

#summary[
  - Because each $f_t$ is convex, the best policy orders up to one level in each period.
  - The total cost need not be convex in the levels, so we move each level down its own $f_t$.
  - Following one extra unit along sampled demands gives a sample of the slope of $f_t$, which is unbiased
    once the later levels are optimal. No score is needed, because we know how the stock and the costs respond to an order.
  - With steps that shrink, but not too fast, the levels converge from the last period backwards.
]

#exercises("inventory")
