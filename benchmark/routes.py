"""Reading and judging every forwarding table, beside dump_fts, which only reads them."""

import re
from pathlib import Path

from running import measure, on_model, show, watching
from simulated import managed, simulating


def compare(env: dict[str, str], *wrapper: str) -> None:
    theirs = measure(*wrapper, "dump_fts", "-n", env=env).seconds
    ours = measure(*wrapper, *watching(1, 1 if wrapper else 0.1), "--check-routes", env=env).seconds
    show("start to verdict", f"{ours:.2f} s against {theirs:.2f} s: {theirs / ours:.1f}x")


def beside_dump_fts(hosts: int, topology: Path | None) -> None:
    print(f"--check-routes on the model, {hosts * 6:,} ports")
    compare(on_model(f"fat-tree:{hosts}"))
    if topology:
        print(f"--check-routes on {topology.name}, under ibsim and OpenSM")
        text = topology.read_text()
        with simulating(text) as (_, name, env):
            # ibsim would attach them at the first node, which may be a switch.
            env["SIM_HOST"] = re.findall(r'(?m)^Ca\s+\d+ "(\S+)"', text)[-1]
            with managed(name, env):
                compare(env, "ibsim-run")
