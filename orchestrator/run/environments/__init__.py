"""Installs the toolkits, and puts their commands on a step's PATH."""
