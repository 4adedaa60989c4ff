"""REINFORCE as it is often written, with one mistake. Find it with

pg-lecture audit examples/estimator.py
"""

import numpy as np


def estimator(episode):
    returns, running_return = [], 0.0
    for reward in reversed(episode.rewards):
        running_return = reward + episode.discount * running_return
        returns.insert(0, running_return)
    return np.array(returns) @ episode.scores
