"""Under ibsim and OpenSM. There is no latency here, so this measures the tools' own overhead."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from running import measure, on_model, show, watching

# With its usual 500 queries in flight, PerfMgr stalls under ibsim.
PERFMGR = "perfmgr TRUE\nperfmgr_sweep_time_s 3\nperfmgr_max_outstanding_queries 8\n"


def compare(env: dict[str, str]) -> None:
    def best(*command: str) -> float:
        return min(measure("ibsim-run", *command, env=env).seconds for _ in range(3))

    theirs, walk = best("ibqueryerrors", "--counters", "--skip-sl"), best("ibnetdiscover")
    ours = best(*watching(1, 0.01))
    sweep = min(report["sweep"]["seconds"]
                for report in measure("ibsim-run", *watching(3), env=env).reports)
    show("start to first full report (ours has two sweeps)",
         f"{ours:.2f} s against {theirs:.2f} s: {theirs / ours:.1f}x")
    show("counter sweep (theirs: less ibnetdiscover's time)",
         f"{sweep * 1e3:.0f} ms against {theirs - walk:.2f} s: {(theirs - walk) / sweep:.1f}x")


def reads_by(pid: int) -> int:
    return int(Path(f"/proc/{pid}/io").read_text().split("syscr:")[1].split()[0])


def longest_burst(simulator: int, seconds: float) -> float:
    """How long ibsim stays busy at a stretch, seen from outside so that nobody is slowed."""
    longest, began, last, reads = 0.0, 0.0, 0.0, reads_by(simulator)
    end = time.monotonic() + seconds
    while (now := time.monotonic()) < end:
        if reads != (reads := reads_by(simulator)):
            began, last = began if now - last < 0.1 else now, now
            longest = max(longest, last - began)
        time.sleep(0.005)
    return longest


@contextmanager
def running(command: list[str], directory: str, env: dict[str, str]) -> Iterator[int]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, cwd=directory,
                          stderr=subprocess.DEVNULL, env={**os.environ, **env}) as process:
        try:
            yield process.pid
        finally:
            process.kill()


@contextmanager
def managed(directory: str, env: dict[str, str], settings: str = "") -> Iterator[None]:
    log, conf = Path(directory, "opensm.log"), Path(directory, "opensm.conf")
    log.write_text("")
    conf.write_text(settings)
    with running(["ibsim-run", "opensm", "-d2", "-s", "0", "-F", str(conf), "-f", str(log)],
                 directory, env):
        deadline = time.monotonic() + 120
        while "SUBNET UP" not in log.read_text():
            if time.monotonic() > deadline:
                raise RuntimeError("OpenSM did not bring the subnet up")
            time.sleep(0.1)
        yield


@contextmanager
def simulating(topology: str) -> Iterator[tuple[int, str, dict[str, str]]]:
    """Gives ibsim's process, its directory, and what a program needs to reach it."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "net").write_text(topology.replace("NDR", "HDR"))  # ibsim 0.10 has no NDR
        env = {"IBSIM_SOCKNAME": directory.name, "OSM_CACHE_DIR": name, "OSM_TMP_DIR": name}
        limits = ["-N", "60000", "-S", "4000", "-P", "400000", "-L", "49152"]
        with running(["ibsim", "-s", *limits, "net"], name, env) as simulator:
            yield simulator, name, env


def beside_ibqueryerrors(hosts: int) -> None:
    print(f"ibsim and OpenSM, {hosts * 6:,} ports")
    topology = measure("ibnetdiscover", env=on_model(f"fat-tree:{hosts}")).output
    with simulating(topology) as (simulator, name, env):
        with managed(name, env):
            compare(env)
        with managed(name, env, PERFMGR):
            time.sleep(8)  # its first sweep asks for more
            burst = longest_burst(simulator, 9)
            show("counter sweep of OpenSM's PerfMgr, worst of three",
                 f"{burst * 1e3:.0f} ms" if burst else "it stalled")
