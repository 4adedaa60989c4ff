"""Exact bias and variance of a policy-gradient estimator or loss, and diagnosis of its bias."""
