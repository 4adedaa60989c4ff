"""REINFORCE with a baseline on the lecture's corridor, in NumPy: `python examples/reinforce.py`."""

import numpy as np


def sample_episode(π, rng, horizon=1000):
    next_state = [[0, 1], [2, 0], [1, 3]]  # by state and action; state 3 is the goal
    s, actions, rewards = 0, [], []
    while s != 3 and len(actions) < horizon:
        a = rng.choice(2, p=π)
        s = next_state[s][a]
        actions.append(a)
        rewards.append(-1.0)
    return actions, rewards


def reinforce(θ, episodes, rng, α=2**-9, κ=2**-6):
    X = np.eye(2)  # X[a] holds the features of action a, in every state
    b, n = 0.0, 0
    for _ in range(episodes):
        π = np.exp(X @ θ) / np.exp(X @ θ).sum()
        actions, rewards = sample_episode(π, rng)
        G = np.cumsum(rewards[::-1])[::-1]  # G[t] = r[t] + r[t + 1] + ...
        grad_log_π = X - π @ X  # grad_log_π[a] is the score of action a
        ĝ = sum((G[t] - b) * grad_log_π[a] for t, a in enumerate(actions))
        θ = θ + α * ĝ
        for G_t in G:  # after ĝ, so that the baseline adds no bias
            n += 1
            b += max(κ, 1 / n) * (G_t - b)
    return θ


if __name__ == "__main__":
    θ = reinforce(np.log([0.95, 0.05]), episodes=1000, rng=np.random.default_rng(0))
    print(f"p₂ = {np.exp(θ[1]) / np.exp(θ).sum():.2f}; the optimum is {2 - np.sqrt(2):.2f}")
