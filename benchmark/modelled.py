"""On the demo fabric, whose replies take the time that hardware's might."""

import json
import os
import statistics
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from running import PROGRAM, measure, on_model, show, watching

PORTS_A_HOST = 6
SECONDS_A_MAD = 5e-6


def beside_ibqueryerrors(hosts: int) -> None:
    for name in ("fat-tree", "silent"):
        env = on_model(f"{name}:{hosts}")
        print(f"{name}, {hosts * PORTS_A_HOST:,} ports")
        theirs = measure("ibqueryerrors", "--counters", "--skip-sl", env=env).seconds
        ours = min((measure(*watching(1, 0.1), env=env) for _ in range(3)), key=lambda r: r.seconds)
        show("start to first full report", f"{ours.seconds:.2f} s against {theirs:.2f} s: "
             f"{theirs / ours.seconds:.1f}x")
        if name == "fat-tree":
            their_pass = theirs - measure("ibnetdiscover", env=env).seconds
            sweep = ours.reports[0]["sweep"]["seconds"]
            show("counter sweep (theirs: less ibnetdiscover's time)",
                 f"{sweep * 1e3:.0f} ms against {their_pass:.2f} s: {their_pass / sweep:.0f}x")


def growth(sizes: list[int]) -> None:
    for hosts in sizes:
        ports, env = hosts * PORTS_A_HOST, on_model(f"fat-tree:{hosts}")
        print(f"fat-tree, {ports:,} ports, ten reports")
        ours, model_alone = measure(*watching(10), env=env), measure("sminfo", env=env)
        sweep = statistics.median(report["sweep"]["seconds"] for report in ours.reports)
        show("sweep, the median", f"{sweep * 1e3:.0f} ms: "
             f"{sweep / ports / SECONDS_A_MAD:.2f}x of 5 us a port")
        show("memory, less the model's",
             f"{(ours.peak_kib - model_alone.peak_kib) / ports:.2f} KiB a port")
        show("CPU, with discovery and the model's answers",
             f"{ours.cpu_seconds / ports / 11 * 1e6:.1f} us a port a sweep")


def jam(hosts: int) -> None:
    print(f"{hosts * PORTS_A_HOST:,} ports, ten reports")
    for name, what in (("fat-tree", "nothing waits"), ("jammed", "a tenth of the ports wait")):
        run = measure(*watching(10), env=on_model(f"{name}:{hosts}"))
        sweep = statistics.median(report["sweep"]["seconds"] for report in run.reports)
        show(what, f"sweep {sweep * 1e3:.0f} ms, CPU {run.cpu_seconds:.1f} s in all")


def recording(hosts: int) -> None:
    sizes = []
    with tempfile.TemporaryDirectory() as directory:
        for count in (2, 12):
            tape = Path(directory, str(count))
            measure(*watching(count), f"--demo=fat-tree:{hosts}", "--record", str(tape))
            sizes.append(tape.stat().st_size)
    print(f"recording, {hosts * PORTS_A_HOST:,} ports whose loads change at random every second")
    show("size", f"{(sizes[1] - sizes[0]) / 10 / hosts / PORTS_A_HOST:.1f} bytes a port a sweep")


def soak(minutes: float) -> None:
    print(f"churn and 5% loss, 1,536 ports, {minutes:g} minutes")
    command = [PROGRAM, "--format", "json", "-n", str(round(minutes * 60))]
    kinds: Counter[str] = Counter()
    resident, highest, known, rates = [], 0.0, 0, 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True,
                          env={**os.environ, **on_model("churn")}) as process:
        for line in process.stdout or ():
            report = json.loads(line)
            loads = [p["load_percent"] for p in report["ports"] if p["load_percent"] is not None]
            highest = max([highest, *loads])
            known, rates = known + len(loads), rates + len(report["ports"])
            kinds.update({f["kind"] for f in report["findings"] if f["severity"] != "info"})
            resident.append(int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4)
    show("exit status", str(process.returncode))
    show("highest load (the model sends at most 85%)", f"{highest:.1f}%")
    show("rates known", f"{known / rates:.1%}")
    show("memory after a quarter, a half, and at the end",
         ", ".join(f"{resident[at]:,}" for at in (len(resident) // 4, len(resident) // 2, -2))
         + " KiB")
    show("reports with each alarm", str(dict(kinds)))
