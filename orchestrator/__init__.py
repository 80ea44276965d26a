"""Recipes for machine-translation papers, run as shell commands for real toolkits."""

__version__ = "0.1.0"
