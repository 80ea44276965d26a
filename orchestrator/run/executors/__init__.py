"""The ways to run a plan: on this machine, on Slurm, as a bash script or through Snakemake."""
