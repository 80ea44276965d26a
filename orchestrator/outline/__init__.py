"""The outline of a dry run: the method, the size of its data, and a forecast of time and disk."""
