"""Streaming operations on aligned text. Nothing here knows of recipes or steps."""
