"""From a recipe to a graph of steps with rendered scripts. Nothing here runs one."""
