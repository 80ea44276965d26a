"""The work directory: its steps, their marks and states, and its variants."""
