"""The Bellman equation of the inventory problem, rewritten with f. Jiang, section 12.3."""

from sympy import Function, symbols

from pg_lecture.proofs import Derivation, ForAll, Minimum, Plus, Times, main
from pg_lecture.proofs.models.inventory import E, c, cost_of_level, f, outcome, probabilities, x, y

given = [probabilities, cost_of_level]

objective = Derivation(
    "The cost of ordering from x up to any level y",
    Plus(Times(c, y - x), E(outcome(y))),
    given=given,
)
objective.equals(Plus(c * y, E(outcome(y)), -c * x), "multiply out the cost of the order")
objective.equals(f(y) - c * x, "the definition of f")
objective.wrong(f(y) + c * x, "a flipped sign")

j, N = symbols("j N", integer=True, positive=True)
level, levels = Function("y_{#1}")(j), (j, 1, N)

bellman = Derivation(
    "The least cost over any choice of levels",
    Minimum(Plus(Times(c, level - x), E(outcome(level))), levels),
    given=[*given, ForAll(level >= x)],
)
bellman.equals(Minimum(f(level) - c * x, levels), "as above, at each level")
bellman.equals(Plus(Minimum(f(level), levels), -c * x), "cx does not depend on the level")
bellman.wrong(Minimum(f(level), levels), "the stock in hand not credited")

if __name__ == "__main__":
    main(__file__)
