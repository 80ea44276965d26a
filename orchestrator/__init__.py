"""Recipes for machine-translation papers, run as shell commands for real toolkits."""
