"""What it costs to estimate whose traffic fills each trunk."""

import os
import random
import statistics
import tempfile
from pathlib import Path

from running import Run, measure, on_model, show, watching

ADAPTERS_A_HOST = 8
JOBS = 500
REPORTS = 30


def job_lists(hosts: int) -> dict[str, str]:
    """What squeue prints in each case."""
    pick = random.Random(1)
    names = [f"gpu{number + 1:04}" for number in range(hosts)]
    size = max(2, hosts // JOBS)
    many = "".join(f"{1000 + job}|u{job}|{','.join(pick.sample(names, size))}\n"
                   for job in range(JOBS))
    return {f"{JOBS} jobs": many, "one job on every host": f"1|u|gpu[0001-{hosts:04}]\n",
            "no jobs": ""}


def watch(scenario: str, jobs: str) -> Run:
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "jobs").write_text(jobs)
        squeue = Path(directory, "squeue")
        squeue.write_text(f"#!/bin/sh\nexec cat {directory}/jobs\n")
        squeue.chmod(0o755)
        env = {**on_model(scenario), "PATH": f"{directory}:{os.environ['PATH']}"}
        return measure(*watching(REPORTS), env=env)


def sweep_milliseconds(run: Run) -> float:
    return float(statistics.median(report["sweep"]["seconds"] for report in run.reports)) * 1e3


def cost(adapters: int) -> None:
    print(f"{adapters * 6:,} ports, {REPORTS} reports: a tenth of the trunks full, against none")
    for name, jobs in job_lists(adapters // ADAPTERS_A_HOST).items():
        quiet, full = (watch(f"{scenario}:{adapters}", jobs) for scenario in ("fat-tree", "full"))
        late = sum(report["sweep"]["overran"] for report in full.reports)
        show(name, f"CPU {full.cpu_seconds / quiet.cpu_seconds - 1:+.0%}, "
             f"sweep {sweep_milliseconds(full):.0f} ms against {sweep_milliseconds(quiet):.0f}, "
             f"{late} overran, {(full.peak_kib - quiet.peak_kib) / 1024:+.1f} MiB")
