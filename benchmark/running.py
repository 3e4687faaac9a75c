"""Starts programs and measures them."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("IBFABTOP_BUILD", Path(__file__).resolve().parents[1] / "build"))
PROGRAM = str(BUILD / "ibfabtop")
os.environ["IBFABTOP_SETTINGS"] = os.devnull  # This machine's settings must not bear on a figure.

Report = dict[str, Any]


@dataclass
class Run:
    output: str
    seconds: float
    cpu_seconds: float
    peak_kib: int

    @property
    def reports(self) -> list[Report]:
        return [json.loads(line) for line in self.output.splitlines()]


def measure(*command: str, env: Mapping[str, str] | None = None) -> Run:
    with tempfile.TemporaryDirectory() as directory:
        usage = Path(directory, "usage")
        began = time.monotonic()
        done = subprocess.run(["/usr/bin/time", "-o", str(usage), "-f", "%U %S %M", *command],
                              capture_output=True, text=True, cwd=directory,
                              env={**os.environ, **(env or {})})
        seconds = time.monotonic() - began
        # ibqueryerrors exits with 1 when it has something to report.
        if done.returncode not in (0, 1):
            raise RuntimeError(f"{command[0]}: {done.stderr}")
        user, system, peak = usage.read_text().split()[-3:]
        return Run(done.stdout, seconds, float(user) + float(system), int(peak))


def watching(count: int, delay: float = 1) -> list[str]:
    return [PROGRAM, "--format", "json", "--top", "20", "-n", str(count), "-d", str(delay)]


def on_model(scenario: str) -> dict[str, str]:
    return {"LD_PRELOAD": str(BUILD / "tests/libdemo_umad.so"), "DEMO_UMAD_SCENARIO": scenario}


def show(what: str, figure: str) -> None:
    print(f"  {what:<52}{figure}", flush=True)
