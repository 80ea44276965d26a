"""Turns text into tokens and subwords and back, and tells its language."""
