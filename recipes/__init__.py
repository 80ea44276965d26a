"""The built-in recipes: one YAML file for each paper."""
