"""The lectures' typos, which change no result, as (location, correction)."""

TYPOS = (
    ("Jiang, references", "Kunnunkal is Kunnumkal, as section 12.3 spells it."),
    ("Jiang, proof of Theorem 12.4", r"$f(y_t)$ is $f_t(y_t)$."),
    (
        "Jiang, 12.3",
        r"the left-hand sides $V_{t+1}^*(x_t)$ and $\nabla V_{t+1}^*(x_t)$ belong to period $t$.",
    ),
    (
        "Jiang, 12.3",
        r"from $\xi$ on, the last period is $T - 1$ and meets the demand $D_T$. Before that, and in"
        r" our text, the last period is $T$.",
    ),
    (
        "Jiang, sketch of convergence",
        r"$\nabla V_T^*$ in $e_t^n$ is $\nabla V_t^*$, and the last"
        r" $D_t^{n+1}$ is the last period's demand.",
    ),
    ("Jiang, 12.4", "“more advance” is “more advanced”, and “alternatively” is “alternately”."),
    ("Jiang, the η step", r"the trust region is around $\pi_n$, not $\pi$."),
    (
        "Jiang, the π step",
        r"$\mathcal{D} \sim \pi$ is $\mathbf{E}_{a \sim \pi}$, and $A_n^{\eta_n}$ is $A^{\eta_n}$.",
    ),
    (
        "Jiang, Theorems 12.6 and 12.7",
        r"$\Delta_n(a)$ is $\Delta_n(\alpha)$, $J_{\pi_n}$ is $J(\pi_n)$, and"
        r" “we have the” is “we have”.",
    ),
    (
        "Yaghmaie, the trajectory",
        r"$p(a_t \mid \theta)$ depends on the state too: it is $\pi_\theta(a_t \mid s_t)$.",
    ),
    ("Yaghmaie, the stochastic policy", "“the agents remains” is “the agent remains”."),
    (
        "Yaghmaie, classification",
        r"the bare indicator in $J$ is the one-hot label of the action $a_t$.",
    ),
    (
        "Yaghmaie, the Gaussian gradient",
        r"the average over $\mathcal{D}$ is an estimate of $\nabla_\theta J$.",
    ),
)
