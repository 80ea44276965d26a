"""From YAML to a validated, frozen recipe."""
