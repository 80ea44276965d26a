"""The built-in toolkits: one folder of shell templates each."""
