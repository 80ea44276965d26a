"""The `orch corpus` commands, which stream aligned text. Nothing here knows of recipes or steps."""
