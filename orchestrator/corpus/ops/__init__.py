"""Cleans, splits, mixes and compares whole corpora."""
