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
HOURS_A_WEEK = 168
METRICS_PERIOD = 15
# The last argument of record_past is the seconds between two incidents.
LOADS: dict[str, list[str]] = {"quiet": [], "with incidents": ["240"]}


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


def file_name(folder: str, began: int) -> Path:
    return Path(folder, time.strftime("ibfabtop-%Y%m%dT%H%M%S.000Z.ibrec", time.gmtime(began)))


def record_hour(folder: str, hosts: int, began: int, *incidents: str) -> Path:
    measure(str(BUILD / "tests/record_past"), folder, f"fat-tree:{hosts}", str(began),
            str(HOUR - 1), *incidents)
    (hour,) = Path(folder).glob("*.ibrec")
    return hour


def seek_in_a_day(folder: str, hour: Path, began: int) -> None:
    earlier = [file_name(folder, began - offset * HOUR) for offset in range(1, 24)]
    for name in earlier:
        os.link(hour, name)
    seek(folder, began)
    for name in earlier:
        name.unlink()


def hours_kept_whole(hosts: int) -> int:
    """How many hourly files a recorder of this fabric leaves whole, with the one it is writing."""
    hours, now = 26, int(time.time())
    with tempfile.TemporaryDirectory() as folder:
        def count(pattern: str) -> int:
            return len(list(Path(folder).glob(pattern)))

        for age in range(hours, 0, -1):
            measure(str(BUILD / "tests/record_past"), folder, "back-to-back", str(now - age * HOUR),
                    str(HOUR - 1))
        with recording_to(folder, f"fat-tree:{hosts}") as recorder:
            wait_for(lambda: count("*.ibrec") > hours)
            thinned = -1
            while thinned != count("*.thin.ibrec"):
                thinned = count("*.thin.ibrec")
                time.sleep(20)
            recorder.terminate()
    return hours + 1 - thinned


def thinned_size(folder: str, hosts: int, hour: Path, began: int) -> int:
    for offset in range(1, 28):
        file_name(folder, began + offset * HOUR).touch()  # its age is what was recorded since
    with recording_to(folder, f"fat-tree:{hosts}") as recorder:
        wait_for(lambda: not hour.exists())
        recorder.terminate()
    return max(path.stat().st_size for path in Path(folder).glob("*.thin.ibrec"))


def metrics_size(hosts: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        measure(PROGRAM, f"--demo=fat-tree:{hosts}", "-n1", "--format=prometheus",
                "--metrics=lean", "-o", f"{folder}/metrics")
        return Path(folder, "metrics").stat().st_size


def week(hosts: int) -> None:
    print(f"an hour of {hosts * 6:,} ports by a fake clock, under 24 names to make a day")
    began = int(time.time()) - 48 * HOUR
    whole_hours, metrics, written = hours_kept_whole(hosts), metrics_size(hosts), 0.0
    show("hours kept whole, at most", str(whole_hours))
    for what, incidents in LOADS.items():
        with tempfile.TemporaryDirectory() as folder:
            hour = record_hour(folder, hosts, began, *incidents)
            whole = hour.stat().st_size
            if not incidents:
                seek_in_a_day(folder, hour, began)
            thin = thinned_size(folder, hosts, hour, began)
        written = max(written, 24 * (whole + thin + metrics * HOUR / METRICS_PERIOD))
        size = whole_hours * whole + (HOURS_A_WEEK - whole_hours) * thin
        show(f"an hour, {what}", f"{whole / 1e6:.0f} MB whole, {thin / 1e6:.1f} MB thinned")
        show(f"a week, {what}", f"{size / 1e9:.1f} GB")
    show("the service's writes a day, at most",
         f"{written / 1e9:.1f} GB, with {metrics / 1e6:.1f} MB of metrics each time")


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
