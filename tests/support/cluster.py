"""A real Slurm of one node on loopback, with its own key, configuration and state."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from running import until

PATH = f"{os.environ['PATH']}:/usr/sbin"
CONFIGURATION = """\
ClusterName=orch
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
# A requeued job waits until its credential has expired.
AuthInfo=socket={folder}/munge.socket,cred_expire=10
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000 Gres=gpu:toy:2
PartitionName=cpu Nodes=node Default=YES
PartitionName=gpu Nodes=node
"""


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


@contextmanager
def slurm():
    """Gives the variables that lead Slurm's commands to this cluster."""
    if missing := [
        name for name in ("munged", "slurmctld", "slurmd", "sbatch") if not shutil.which(name, path=PATH)
    ]:
        reason = f"there is no {missing[0]}: apt-get install slurmctld slurmd slurm-client munge"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    with ExitStack() as stack:
        folder = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm"))
        )  # sockets need short paths
        host = socket.gethostname().partition(".")[0]
        text = CONFIGURATION.format(host=host, ports=free_ports(), user=getpass.getuser(), folder=folder)
        (folder / "slurm.conf").write_text(text)
        (folder / "gres.conf").write_text(f"Name=gpu Type=toy File={folder}/gpu[0-1]\n")
        (folder / "gpu0").symlink_to("/dev/null")  # any two devices will do, since nothing opens them
        (folder / "gpu1").symlink_to("/dev/zero")
        (folder / "spool").mkdir()
        (folder / "key").touch(0o600)
        (folder / "key").write_bytes(os.urandom(128))
        variables = {"SLURM_CONF": str(folder / "slurm.conf")}
        env, log = {"PATH": PATH} | variables, stack.enter_context((folder / "log").open("w"))

        def start(*command):
            daemon = subprocess.Popen(command, env=env, cwd=folder, stdout=log, stderr=log)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)
            return daemon

        def ask(*command):
            return subprocess.run(command, env=env, capture_output=True, text=True).stdout.strip()

        def ready():
            assert all(daemon.poll() is None for daemon in daemons), (folder / "log").read_text()
            return ask("sinfo", "--noheader", "--partition=cpu", "--format=%T") == "idle"

        files = {"socket": "munge.socket", "key-file": "key", "pid-file": "munge.pid", "seed-file": "seed"}
        start(
            "munged",
            "--foreground",
            "--force",
            *(f"--{flag}={folder / name}" for flag, name in files.items()),
        )
        until((folder / "munge.socket").exists)
        daemons = [start("slurmctld", "-D"), start("slurmd", "-D", "-N", "node")]
        until(ready, pause=0.3)
        try:
            yield variables
        finally:
            ask("scancel", f"--user={getpass.getuser()}")
            until(lambda: not ask("squeue", "--noheader"), pause=0.3)
