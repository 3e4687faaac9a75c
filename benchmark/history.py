"""Recordings that are left running: their size, and how soon any moment of them is there."""

import os
import pty
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from running import BUILD, PROGRAM, measure, show, watching
from terminal import await_text, drain

HOUR = 3600
WHOLE_HOURS, HOURS_A_WEEK = 25, 168
METRICS_PERIOD = 15
DETAILED_SHARE = 0.1  # the most that thinning keeps whole, round incidents


def wait_for(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(0.2)


def recording_to(folder: str, scenario: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen([PROGRAM, f"--demo={scenario}", "-b", "--record-dir", folder],
                            stdout=subprocess.DEVNULL)


def step_back(folder: str, second: int) -> list[float]:
    """From each key until the header shows the second before."""
    terminal, other_end = pty.openpty()
    delays = []
    with subprocess.Popen([PROGRAM, "--replay", folder, "--at", f"@{second}"],
                          stdin=other_end, stdout=other_end,
                          env={**os.environ, "TERM": "xterm", "LINES": "50", "COLUMNS": "160"}):
        await_text(terminal, b"paused")
        drain(terminal, 3)
        for _ in range(60):
            began = time.monotonic()
            os.write(terminal, b",")
            drain(terminal, 0.005)
            while b"paused" not in repaint(terminal):
                continue
            delays.append(time.monotonic() - began)
        os.write(terminal, b"q")
        drain(terminal, 1)
    return delays


def repaint(terminal: int) -> bytes:
    os.write(terminal, b"\x0c")
    return drain(terminal, 0.02)


def seek(folder: str, began: int) -> None:
    runs = [measure(*watching(1), "--replay", folder, "--at", f"@{second}").seconds
            for second in range(began + 3000, began + 3060, 3)]
    show("start to the report of a moment",
         f"median {statistics.median(runs):.2f} s, worst {max(runs):.2f} s")
    steps = step_back(folder, began + 3000)
    show("one step back on the screen",
         f"median {statistics.median(steps):.2f} s, worst {max(steps):.2f} s")


def week(hosts: int) -> None:
    print(f"an hour of {hosts * 6:,} ports by a fake clock, under 24 names to make a day")
    began = int(time.time()) - 48 * HOUR
    with tempfile.TemporaryDirectory() as folder:
        measure(str(BUILD / "tests/record_past"), folder, f"fat-tree:{hosts}", str(began),
                str(HOUR - 1))
        (hour,) = Path(folder).glob("*.ibrec")
        whole = hour.stat().st_size
        names = [Path(folder, time.strftime("ibfabtop-%Y%m%dT%H%M%S.000Z.ibrec",
                                            time.gmtime(began + offset * HOUR)))
                 for offset in range(-23, 28)]
        earlier, later = names[:23], names[24:]
        for name in earlier:
            os.link(hour, name)
        seek(folder, began)
        for name in earlier:
            name.unlink()
        for name in later:
            name.touch()  # a file's age is what has been recorded since
        with recording_to(folder, "back-to-back") as recorder:
            wait_for(lambda: not hour.exists())
            recorder.terminate()
        thin = max(path.stat().st_size for path in Path(folder).glob("*.thin.ibrec"))
        measure(PROGRAM, f"--demo=fat-tree:{hosts}", "-n1", "--format=prometheus",
                "--metrics=lean", "-o", f"{folder}/metrics")
        metrics = Path(folder, "metrics").stat().st_size
    written = 24 * (whole + thin + whole * DETAILED_SHARE + metrics * HOUR / METRICS_PERIOD)
    show("the service's writes a day, at most",
         f"{written / 1e9:.1f} GB, with {metrics / 1e6:.1f} MB of metrics each time")
    show("an hour, whole and thinned", f"{whole / 1e6:.0f} MB and {thin / 1e6:.1f} MB")
    for what, share in (("a quiet week", 0), ("a week of incidents", DETAILED_SHARE)):
        old = thin + whole * share
        show(what, f"{(WHOLE_HOURS * whole + (HOURS_A_WEEK - WHOLE_HOURS) * old) / 1e9:.1f} GB")


def following(hosts: int) -> None:
    print(f"following {hosts * 6:,} ports")
    delays = []
    with tempfile.TemporaryDirectory() as folder, \
            recording_to(folder, f"fat-tree:{hosts}") as recorder:
        wait_for(lambda: any(Path(folder).iterdir()))
        time.sleep(15)
        for _ in range(12):
            terminal, other_end = pty.openpty()
            began = time.monotonic()
            with subprocess.Popen([PROGRAM, "--follow", folder], stdin=other_end, stdout=other_end,
                                  env={**os.environ, "TERM": "xterm"}) as follower:
                await_text(terminal, b"All is well")
                delays.append(time.monotonic() - began)
                follower.terminate()
        recorder.terminate()
    show("start to the verdict on the screen",
         f"median {statistics.median(delays):.2f} s, worst {max(delays):.2f} s")


def reports(hosts: int) -> None:
    print(f"the CPU for one whole report on {hosts * 6:,} ports")
    with tempfile.TemporaryDirectory() as folder:
        def cost(*options: str) -> float:
            few, many = (measure(PROGRAM, f"--demo=fat-tree:{hosts}", "-n", count, *options,
                                 "-o", f"{folder}/report").cpu_seconds for count in ("2", "12"))
            return (many - few) / 10

        sweep = cost("--format", "csv", "--top", "1")
        show("a sweep, with the model's answers", f"{sweep:.2f} s")
        for form in ("json", "csv", "prometheus", "prometheus --metrics lean"):
            show(form, f"{cost('--format', *form.split()) - sweep:.2f} s")
