"""The notation and the hypotheses that several derivations share."""
