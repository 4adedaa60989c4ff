from sympy import Matrix, symbols

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding


def check_factor_order() -> Finding:
    def equals_score(theta: Matrix, mean: Matrix, jacobian: Matrix) -> bool:
        error = Matrix(symbols(f"a:{mean.rows}")) - mean
        score = theta.applyfunc((-error.dot(error) / 2).diff)
        return (error * jacobian.T - score).expand().is_zero_matrix

    matrix, state = Matrix(2, 3, symbols("theta:6")), Matrix(symbols("s:3"))
    row = matrix[0, :]
    cubic = Matrix([row[0] * row[1] ** 2 + row[2] ** 3])
    linear = equals_score(matrix, matrix * state, state)
    scalar = equals_score(row, cubic, cubic.jacobian(row).T)
    verb = {True: "is", False: "is not"}
    return Finding(
        linear and scalar,
        Evidence.EXACT,
        rf"The product in the printed order {verb[linear]} the score of the slides' linear policy, "
        rf"with a 2 by 3 matrix $\theta$ and $d\mu / d\theta = s$. It {verb[scalar]} the score of "
        "one action whose mean is a cubic in three parameters.",
    )


CLAIM = Claim(
    id="gradient.gaussian-mean",
    title="The gradient of a Gaussian policy",
    place="Yaghmaie, Gaussian gradient",
    order=120,
    printed=r"$\nabla_\theta J = \frac{1}{\sigma^2 |\mathcal{D}|} \sum_{\tau \in \mathcal{D}} "
    r"\sum_{t=1}^T (a_t - \mu_\theta(s_t)) \frac{d \mu_\theta(s_t)}{d \theta}^\dagger R(T)$.",
    assumptions=[
        "the right side is an estimate, whose mean is the gradient",
        r"the product sums over the action's coordinates. The printed order is right for a scalar "
        r"action and for the slides' linear policy; with a Jacobian, write "
        r"$(\partial \mu_\theta / \partial \theta)^T (a - \mu_\theta) / \sigma^2$",
    ],
    expected=Verdict.HOLDS,
    as_printed=[derivation("gaussian_mean"), derivation("trajectory_gradient")],
    cross_checks=[check_factor_order],
    figures=["slides_policies", "gradient_exploration"],
)
