"""Measures ibfabtop. docs/performance.md explains the figures."""

import argparse
from collections.abc import Callable
from pathlib import Path

import database
import history
import instructions
import loading
import modelled
import routes
import shares
import simulated
import terminal


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("--hosts", type=int, default=2048, help="of the usual fabric (2048)")
    parser.add_argument("--large", type=int, default=16384, help="of the large one (16384)")
    parser.add_argument("--small", type=int, default=256, help="of the one under callgrind (256)")
    parser.add_argument("--minutes", type=float, default=20, help="of the soak (20)")
    parser.add_argument("--topology", type=Path, help="ibnetdiscover's text, for routes")
    parser.add_argument("--against", type=Path, metavar="PROGRAM",
                        help="another build of ibfabtop, for instructions")
    parts: dict[str, Callable[[], None]] = {
        "model": lambda: modelled.beside_ibqueryerrors(options.hosts),
        "growth": lambda: modelled.growth([options.hosts, options.large]),
        "instructions": lambda: instructions.of_sweeps(options.small, options.against),
        "screen": lambda: terminal.responsiveness(options.large),
        "ibsim": lambda: simulated.beside_ibqueryerrors(options.hosts),
        "routes": lambda: routes.beside_dump_fts(options.hosts, options.topology),
        "jam": lambda: modelled.jam(options.large),
        "shares": lambda: shares.cost(options.hosts),
        "recording": lambda: modelled.recording(options.hosts),
        "following": lambda: history.following(options.large),
        "reports": lambda: history.reports(options.large),
        "database": lambda: database.targets(options.hosts),
        "load": loading.ibdiagnet,
        "log": loading.opensm_log,
        "week": lambda: history.week(options.hosts),
        "soak": lambda: modelled.soak(options.minutes),
    }
    parser.add_argument("parts", nargs="*",
                        help=f"of {', '.join(parts)}; by default all but week and soak")
    options: argparse.Namespace = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part called {', '.join(unknown)}")
    for name in options.parts or list(parts)[:-2]:
        parts[name]()


main()
