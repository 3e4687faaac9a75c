"""Counts instructions with callgrind, which a busy machine cannot bend."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from modelled import PORTS_A_HOST
from running import BUILD, PROGRAM, on_model, show, watching

# The two runs differ by one whole period of the health data, and neither ends in its early rounds.
SHORT_RUN, LONG_RUN = 11, 21
# The model's own work is all behind these.
MODEL_CALLS = ("umad_send", "umad_recv")
# Microseconds of the virtual clock that each reply takes. The model sends a MAD in 5.
PACES = {"a slow processor, for which replies wait": 6, "a fast one, which waits for each": 0}


def count(program: str, hosts: int, reports: int, pace: int) -> int:
    env = {**os.environ, **on_model(f"fat-tree:{hosts}"), "VIRTUAL_CLOCK_MAD": str(pace)}
    env["LD_PRELOAD"] = f"{BUILD / 'tests/libvirtual_clock.so'}:{env['LD_PRELOAD']}"
    with tempfile.TemporaryDirectory() as directory:
        profile = Path(directory, "profile")
        done = subprocess.run(["valgrind", "--quiet", "--tool=callgrind",
                               *(f"--toggle-collect={name}" for name in MODEL_CALLS),
                               "--collect-atstart=yes", f"--callgrind-out-file={profile}",
                               program, *watching(reports)[1:]],
                              stdout=subprocess.PIPE, text=True, cwd=directory, env=env, check=True)
        totals = re.search(r"^totals: (\d+)", profile.read_text(), re.MULTILINE)
    if not totals or len(done.stdout.splitlines()) != reports:
        raise RuntimeError(f"{program} did not give {reports} reports under callgrind")
    return int(totals[1])


def a_port_a_sweep(program: str, hosts: int, pace: int) -> float:
    short, long = (count(program, hosts, reports, pace) for reports in (SHORT_RUN, LONG_RUN))
    return (long - short) / (LONG_RUN - SHORT_RUN) / (hosts * PORTS_A_HOST)


def of_sweeps(hosts: int, other: Path | None) -> None:
    print(f"instructions a port a sweep, {hosts * PORTS_A_HOST:,} ports, less the model's")
    for what, pace in PACES.items():
        ours = a_port_a_sweep(PROGRAM, hosts, pace)
        figure = f"{ours:,.0f}"
        if other:
            theirs = a_port_a_sweep(str(other.resolve()), hosts, pace)
            figure += f" against {theirs:,.0f}: {ours / theirs - 1:+.0%}"
        show(what, figure)
