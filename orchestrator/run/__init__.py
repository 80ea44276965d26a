"""Work directories, executors and toolkit environments."""
