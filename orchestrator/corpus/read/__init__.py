"""Reads corpora in the formats that users have, into one aligned file for each language."""
