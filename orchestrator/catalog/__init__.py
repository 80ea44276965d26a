"""Public corpora by name, from the index of mtdata."""
