"""A run on Slurm: submits the pending steps with their dependencies, and can follow them."""

import sys
import time

from orchestrator.locks import LOCK, locked
from orchestrator.messages import UserError, note
from orchestrator.plan import script
from orchestrator.plan.plan import waits
from orchestrator.plan.step import Step
from orchestrator.run.executors import slurm
from orchestrator.run.executors.display import Display
from orchestrator.run.executors.jobs import Submitter
from orchestrator.run.request import Request
from orchestrator.run.store.failures import Failure
from orchestrator.run.store.status import Status, survey

LONGEST_PAUSE = 30  # seconds between looks at a queue in which nothing has happened for a while


class ClusterRun:
    def __init__(self, request: Request, submitter: Submitter) -> None:
        self.workdir = request.workdir
        self.plan = request.plan
        self.steps = [step for step in request.pending if not step.traits.online]
        self.waiting = waits(self.steps)
        self.submitter = submitter
        self.tried: set[str] = set()  # the steps that have had a job, and get no second from this command
        self.queue: dict[str, slurm.Job] = {}
        self.statuses: dict[str, Status] = {}

    def refresh(self) -> None:
        """Read the queue and then the statuses, so a job that ends between them is not taken for lost."""
        self.queue = slurm.queue(self.workdir.root)
        self.statuses = survey(self.workdir, self.plan, self.queue)

    def submit(self) -> str | None:
        """Give a job to each step that lacks one, and to the report. If Slurm refuses one, say why."""
        with locked(self.workdir.root / slurm.FOLDER / LOCK):
            self.refresh()
            if self.has_lost_job():  # it was cancelled, or cannot write here
                return None
            steps = self.unqueued()
            report = [slurm.REPORT] if self.needs_report_job(steps) else []
            slurm.cancel(self.queue.pop(n) for n in [*(s.dir for s in steps), *report] if n in self.queue)
            self.tried.update(self.queue.keys() & self.waiting.keys())
            had, after = len(self.queue), list[slurm.Job]()
            try:
                for step in steps:
                    name = step.name
                    Failure.forget(self.workdir.root / step.dir)
                    after = [self.queue[need] for need in self.waiting[step.dir] if need in self.queue]
                    self.queue[step.dir] = self.submitter.submit_step(step, after)
                    self.tried.add(step.dir)
                if report:
                    name = "the report"
                    after = list(self.queue.values())
                    self.queue[slurm.REPORT] = self.submitter.submit_report(self.plan.variant, after)
            except slurm.SlurmError as error:
                if not self.any_ended(after):
                    left = sum(step.dir not in self.queue for step in steps) + 1
                    return f"Slurm refused {name}, which leaves {left} jobs to submit. {error}"
            else:
                return None
            finally:
                if (count := len(self.queue) - had) or not report:
                    print(f"Submitted {count} jobs, beside {had} in the queue.", file=sys.stderr)
        return self.submit()

    def any_ended(self, jobs: list[slurm.Job]) -> bool:
        """Whether one of these has left the queue. Slurm soon forgets it, and lets no job wait for it."""
        return not {job.id for job in jobs} <= {job.id for job in slurm.queue(self.workdir.root).values()}

    def needs_report_job(self, steps: list[Step]) -> bool:
        """Whether to submit the last job along with these steps. The latest variant's job replaces others."""
        if slurm.REPORT not in self.queue:
            return True
        queued = (self.workdir.root / slurm.FOLDER / f"{slurm.REPORT}.sh").read_text("utf-8")
        if script.report(self.plan.variant) in queued:
            return bool(steps)
        return self.workdir.index.get("variant") == self.plan.variant

    def has_lost_job(self) -> bool:
        """Whether a job has left the queue with no trace of success or failure."""
        return any(self.statuses[directory].state == "pending" for directory in self.tried)

    def unqueued(self) -> list[Step]:
        """The steps to submit, in order. They include any whose job waits for one that has failed."""
        found: dict[str, Step] = {}
        for step in self.steps:
            if self.statuses[step.dir].state == "done" or step.dir in self.tried:
                continue
            job = self.queue.get(step.dir)
            needs = [need for need in self.waiting[step.dir] if self.statuses[need].state != "done"]
            useless = job is None or job.doomed or (not job.begun and any(need in found for need in needs))
            if useless and all(need in found or need in self.queue for need in needs):
                found[step.dir] = step
        return list(found.values())

    def follow(self) -> dict[str, Failure]:
        """Show the jobs until the last has ended. What Slurm refuses is submitted as they make room."""
        if refusal := self.submit():
            note(f"{refusal}\nThe rest is submitted as jobs end.")
        print("Ctrl-C stops the waiting, and `orch cancel` the jobs.", file=sys.stderr)
        failed: dict[str, Failure] = {}
        unseen, pause = list(self.steps), 1.0
        with Display(self.workdir, len(self.steps)) as display:
            while self.queue:
                time.sleep(pause)
                before = set(self.queue)
                try:
                    self.refresh()
                    unseen = [step for step in unseen if not self.show(step, display, failed)]
                    if refusal and before - set(self.queue):
                        refusal = self.submit()
                except slurm.SlurmError as error:  # a controller may restart in the course of some weeks
                    note(f"{error}\nTrying again.")
                pause = min(pause * 1.2, LONGEST_PAUSE) if before == set(self.queue) else 1.0
                display.refresh()
        if refusal:
            raise UserError(refusal)
        if self.has_lost_job():
            note(f"some jobs were cancelled, or else the nodes cannot write to {self.workdir.root}.")
        return failed

    def show(self, step: Step, display: Display, failed: dict[str, Failure]) -> bool:
        """Report on a step, and say whether it has ended."""
        status = self.statuses[step.dir]
        if status.state == "running" and step.dir not in display.running:
            display.started(step)
        elif status.state == "queued":
            display.not_running(step)
        elif status.state == "done":
            display.done(step, status)
        elif status.state == "failed" and step.dir in self.tried:
            failed[step.dir] = Failure.read(self.workdir.root / step.dir) or Failure(None, status.why)
            display.failed(step, failed[step.dir])
        return status.state == "done" or step.dir in failed
