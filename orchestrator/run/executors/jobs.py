"""The Slurm job of a step: a script around its run.sh, and the options that it is submitted with."""

import shlex
from dataclasses import dataclass
from functools import cached_property

from orchestrator import machine
from orchestrator.files import write_text
from orchestrator.plan.script import report
from orchestrator.plan.step import Step
from orchestrator.run.executors import slurm
from orchestrator.run.executors.site import Resources
from orchestrator.run.store.failures import JOB
from orchestrator.run.store.workdir import Workdir

WARNING = "--signal=B:USR1@60"  # to the job's shell alone, one to two minutes before its time is up
REQUEUE = """\
# Near the time limit, go back into the queue, to resume from the last checkpoint. A job that makes no
# checkpoint would do so for ever, so it is left to time out.
checkpoint() {{ tail -n 1 {directory}/metrics.jsonl 2> /dev/null || true; }}
first=$(checkpoint)
bash {directory}/run.sh &
while kill -0 $! 2> /dev/null; do
  if [[ $late && $(checkpoint) && $(checkpoint) != "$first" ]]; then
    echo "The time limit is near: requeueing job $SLURM_JOB_ID."
    scontrol requeue "$SLURM_JOB_ID" && late=
  fi
  sleep 1 || true
done
wait $!"""


@dataclass(frozen=True)
class Submitter:
    """Writes job scripts into a work directory, and submits them."""

    workdir: Workdir
    site: dict[str, Resources]
    cpu_only: bool

    @cached_property
    def cluster_has_gpus(self) -> bool:
        return "gpu:" in slurm.call("sinfo", "--noheader", "--format=%G")

    def gpus(self, step: Step) -> int:
        """How many GPUs a step's job asks for."""
        wish = self.site[step.kind].gpus
        if not step.gpus or self.cpu_only or wish == "none":
            return 0
        return step.gpus if wish or self.cluster_has_gpus else 0

    def submit_step(self, step: Step, after: list[slurm.Job]) -> slurm.Job:
        resources, gpus, directory = self.site[step.kind], self.gpus(step), shlex.quote(step.dir)
        cores, trains = resources.cores(step, gpus), step.traits.trains
        self.workdir.write_script(step)
        lines = [
            *(["late=", "trap late=yes USR1"] if trains else []),
            f'echo "$SLURM_JOB_ID" > {directory}/{JOB}',
            *resources.setup,
            f"export ORCH_EXECUTOR=slurm ORCH_THREADS={cores} ORCH_GPUS={gpus}",
            *([] if gpus else ["export CUDA_VISIBLE_DEVICES="]),
            REQUEUE.format(directory=directory) if trains else f"exec bash {directory}/run.sh",
        ]
        options = [*resources.flags(cores, gpus), self.output(step.dir, "log"), "--open-mode=append"]
        options += ["--requeue", WARNING] if trains else ["--requeue"]
        if after:
            options += [dependency("afterok", after), "--kill-on-invalid-dep=yes"]
        return self.submit(step.dir.removeprefix("steps/"), lines, options)

    def submit_report(self, variant: str, after: list[slurm.Job]) -> slurm.Job:
        resources = self.site[slurm.REPORT]
        options = [*resources.flags(1, 0), self.output(slurm.FOLDER, "report.log"), "--open-mode=truncate"]
        if after:
            options.append(dependency("afterany", after))
        return self.submit(slurm.REPORT, [*resources.setup, report(variant)], options)

    def output(self, *names: str) -> str:
        """The option that sends a job's output to a file. Slurm would expand any % in its path."""
        return "--output=" + str(self.workdir.root.joinpath(*names)).replace("%", "%%")

    def submit(self, name: str, lines: list[str], options: list[str]) -> slurm.Job:
        head = [
            "#!/usr/bin/env bash",
            f"# Submitted with {shlex.join(options)!r}",
            "set -e",
            # Some sites pass no variables on to a job.
            f'export PATH={shlex.quote(machine.scripts())}:"$PATH"',
            f"export ORCH_CACHE={shlex.quote(str(machine.cache()))}",
        ]
        script = self.workdir.root / slurm.FOLDER / f"{name}.sh"
        write_text(script, "\n".join([*head, *lines, ""]))
        return slurm.submit(self.workdir.root, script, options)


def dependency(kind: str, jobs: list[slurm.Job]) -> str:
    return f"--dependency={kind}:{':'.join(dict.fromkeys(job.id for job in jobs))}"
