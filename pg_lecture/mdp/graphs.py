"""Reachability in transition graphs. An edge is any nonzero entry of the matrix."""

import numpy as np
from scipy import sparse  # which imports csgraph on first use

from pg_lecture.mdp.model import Mask, Matrix
from pg_lecture.validation import Floats, Integers


def search_breadth_first(graph: Matrix, starts: Mask) -> Integers:
    """Return the states reachable from any of `starts`, in breadth-first order."""
    graph, size = sparse.csr_array(graph), len(starts)
    targets = np.append(graph.indices, np.flatnonzero(starts))  # successors of an added root
    rooted_graph = sparse.csr_array(
        (np.ones(len(targets)), targets, np.append(graph.indptr, len(targets))), (size + 1,) * 2
    )
    return sparse.csgraph.breadth_first_order(rooted_graph, size, return_predecessors=False)[1:]


def find_reachable(graph: Matrix, starts: Mask) -> Mask:
    """Return the mask of states reachable from `starts`. Pass `graph.T` to search backwards."""
    if isinstance(graph, np.ndarray):  # small, so the set-up of a sparse search would dominate
        reachable, count = starts, -1
        while count < (count := int(np.count_nonzero(reachable))) < len(starts):
            reachable = reachable | (reachable @ graph > 0)
        return reachable
    reachable = np.zeros_like(starts)
    reachable[search_breadth_first(graph, starts)] = True
    return reachable


def label_components(graph: sparse.csr_array) -> Integers:
    """Return each state's strongly connected component. No edge leads to a higher label."""
    return sparse.csgraph.connected_components(graph, connection="strong")[1]


def find_closed_classes(graph: Matrix) -> tuple[Integers, Mask]:
    """Return each state's communicating class, and the mask of states whose class is closed."""
    graph = sparse.csr_array(graph)
    classes = label_components(graph)
    sources = np.repeat(classes, np.diff(graph.indptr))
    exit_counts = np.bincount(sources[sources != classes[graph.indices]], minlength=len(classes))
    return classes, (exit_counts == 0)[classes]


def mix_transitions(transitions: sparse.csr_array, weights: Floats | Mask) -> sparse.csr_array:
    """Return Σₐ weights(s, a) P(s′ | s, a): a policy's chain, or the graph of a set of actions."""
    n_states, n_actions = weights.shape
    pairs = np.flatnonzero(weights).astype(transitions.indices.dtype)
    indptr = pairs.searchsorted(np.arange(n_states + 1) * n_actions).astype(pairs.dtype)
    selection = (weights.ravel()[pairs].astype(float), pairs, indptr)
    return sparse.csr_array(selection, shape=(n_states, weights.size)) @ transitions
