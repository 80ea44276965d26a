"""A whole run, here or on a cluster: its checks, its steps and its tables."""
