"""The notebook's REINFORCE on the cart-pole, against JAX and PyTorch. Speed is per episode step.

All train a 4-30-30-2 network by Adam, once an episode, on standardised rewards-to-go.
"""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
lazy import gymnasium
lazy import gymnax
lazy import jax
lazy import jax.numpy as jnp
lazy import optax
lazy import torch
lazy from torch import nn

from benchmarks.case import Case, TimedCall, curves_agree
lazy from pg_lecture.control import CartPole
lazy from pg_lecture.gradients import Categorical, Network, train_many

EPISODES, HORIZON, STEP_SIZE, SIZES = 1000, 200, 1e-3, (4, 30, 30, 2)


def set_up_pg_lecture(runs: int) -> TimedCall:
    learn = partial(
        train_many,
        CartPole(HORIZON),
        lambda rng: Categorical(Network(4, 2, seed=rng)),
        seeds=range(runs),
        episodes=EPISODES,
        estimator="standardised",
        step_size=STEP_SIZE,
        progress=False,
    )
    return lambda: learn().returns.tolist()


def set_up_jax(runs: int) -> TimedCall:
    """Compile one program: a while loop per episode, a scan over episodes, and vmap over seeds."""
    env, env_params = gymnax.make("CartPole-v1")
    env_params, adam = env_params.replace(max_steps_in_episode=HORIZON), optax.adam(STEP_SIZE)

    def compute_logits(layers: Any, x: Any) -> Any:
        for weights, bias in layers[:-1]:
            x = jax.nn.relu(x @ weights + bias)
        return x @ layers[-1][0] + layers[-1][1]

    def compute_loss(layers: Any, states: Any, actions: Any, length: Any) -> Any:
        mask = jnp.arange(HORIZON) < length
        returns = (length - jnp.arange(HORIZON)).astype(float)
        weights = (returns - returns.mean(where=mask)) / returns.std(where=mask)
        logits = compute_logits(layers, states)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, actions)
        return (weights * losses).mean(where=mask)

    def run_episode(train_state: Any, key: Any) -> Any:
        layers, adam_state = train_state
        reset_key, noise_key = jax.random.split(key)
        noise = jax.random.logistic(noise_key, (HORIZON,))  # drawn at once, which is faster

        def run_step(carry: Any) -> Any:
            t, _, obs, state, states, actions = carry
            left, right = compute_logits(layers, obs)
            action = (right - left > noise[t]).astype(int)
            next_obs, state, _, done, *_ = env.step_env(key, state, action, env_params)
            done |= t + 1 == HORIZON
            return t + 1, done, next_obs, state, states.at[t].set(obs), actions.at[t].set(action)

        start = (0, False, *env.reset_env(reset_key, env_params))
        buffers = (jnp.zeros((HORIZON, 4)), jnp.zeros(HORIZON, int))
        length, *_, states, actions = jax.lax.while_loop(lambda c: ~c[1], run_step, start + buffers)
        gradients = jax.grad(compute_loss)(layers, states, actions, length)
        updates, adam_state = adam.update(gradients, adam_state)
        return (optax.apply_updates(layers, updates), adam_state), length

    def train_seed(key: Any) -> Any:
        *keys, train_key = jax.random.split(key, len(SIZES))
        glorot = jax.nn.initializers.glorot_uniform()
        layers = [
            (glorot(k, (n, m)), jnp.zeros(m))
            for k, (n, m) in zip(keys, pairwise(SIZES), strict=True)
        ]
        train_state = layers, adam.init(layers)
        return jax.lax.scan(run_episode, train_state, jax.random.split(train_key, EPISODES))[1]

    keys = jax.random.split(jax.random.key(0), runs)
    program = jax.jit(jax.vmap(train_seed) if runs > 1 else lambda keys: train_seed(keys[0])[None])
    return lambda: np.asarray(program(keys)).tolist()


def set_up_torch(runs: int) -> TimedCall:
    """Act without autograd in an unwrapped environment, with one backward pass per episode."""
    torch.set_num_threads(1)
    env: Any = gymnasium.make("CartPole-v1").unwrapped

    def train_seed(seed: int) -> list[int]:
        torch.manual_seed(seed)
        env.reset(seed=seed)
        rng, lengths = np.random.default_rng([seed, 1]), []
        first, second, last = layers = [nn.Linear(n, m) for n, m in pairwise(SIZES)]
        for layer in layers:
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
        network = nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), last)
        adam = torch.optim.Adam(network.parameters(), STEP_SIZE, fused=True)
        for _ in range(EPISODES):
            state, states, actions = env.reset()[0], [], []
            with torch.inference_mode():
                for noise in rng.logistic(size=HORIZON):
                    left, right = network(torch.from_numpy(state)).tolist()
                    states.append(state)
                    actions.append(int(right - left > noise))
                    state, _, terminated, *_ = env.step(actions[-1])
                    if terminated:
                        break
            returns = torch.arange(len(actions), 0.0, -1)
            weights = (returns - returns.mean()) / returns.std(correction=0)
            outputs = network(torch.from_numpy(np.array(states)))
            losses = nn.functional.cross_entropy(outputs, torch.tensor(actions), reduction="none")
            adam.zero_grad()
            (weights * losses).mean().backward()
            adam.step()
            lengths.append(len(actions))
        return lengths

    return lambda: [train_seed(seed) for seed in range(runs)]


def results_agree(lengths: Any, peer_lengths: Any) -> bool:
    """Compare learning curves. A single run has no variance, so it is compared with 32 runs."""
    return curves_agree(lengths if len(lengths) > 1 else set_up_pg_lecture(32)(), peer_lengths)


CASES = [
    Case(
        name=f"CartPole REINFORCE, {runs} seed{'s' * (runs > 1)} × {EPISODES:,} episodes",
        peer_name=peer_name,
        setup=partial(set_up_pg_lecture, runs),
        peer_setup=partial(peer_setup, runs),
        results_agree=results_agree,
        target_speedup=target,
        count_work=lambda lengths: float(np.sum(lengths)),
    )
    for runs, peer_name, peer_setup, target in [
        (1, "JAX and gymnax", set_up_jax, 4),
        (32, "JAX and gymnax", set_up_jax, 4),
        (1, "PyTorch and Gymnasium", set_up_torch, 2),
    ]
]
