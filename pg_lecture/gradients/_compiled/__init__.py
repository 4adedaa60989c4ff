"""The components of the training loop, written as loops over arrays for Numba."""
