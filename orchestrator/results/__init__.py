"""Scores, significance, tables and the report."""
