"""history.db: its size after a year, the time of a report from it, and what it costs a sweep."""

import json
import statistics
import tempfile
from pathlib import Path

from running import BUILD, PROGRAM, measure, show


def year(ports: int) -> None:
    print(f"a year's history of {ports:,} ports, each with noisy readings")
    with tempfile.TemporaryDirectory() as folder:
        measure(str(BUILD / "tests/history_year"), folder, str(ports))
        size = sum(path.stat().st_size for path in Path(folder).glob("history.db*"))
        show("size", f"{size / 1e6:.0f} MB")
        runs = [measure(PROGRAM, "--history", folder, "--since", "30d", "--format", "json")
                for _ in range(5)]
    seconds = [run.seconds for run in runs]
    show(f"--history over 30 days, with {len(json.loads(runs[0].output)['links'])} rows",
         f"median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s")


def delay(hosts: int) -> None:
    print(f"the history's share of each sweep of {hosts * 6:,} ports")
    with tempfile.TemporaryDirectory() as folder:
        run = measure(str(BUILD / "tests/history_delay"), folder, f"fat-tree:{hosts}")
    *lines, written = run.output.split()
    spent = [int(line) / 1e3 for line in lines]
    show(f"in {len(spent)} sweeps",
         f"median {statistics.median(spent):.1f} ms, worst {max(spent):.1f} ms")
    show("its writes in a day, at most", f"{int(written) * 24 / 1e9:.2f} GB")


def targets(hosts: int) -> None:
    year(hosts * 6)
    delay(hosts)
