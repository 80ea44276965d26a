"""A trained model as a folder of its own, and translating with one."""
