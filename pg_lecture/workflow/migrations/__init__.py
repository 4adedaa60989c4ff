"""Conversion of course directories from each released format to the next."""
