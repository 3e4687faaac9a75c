"""How long a large ibdiagnet database takes to open."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from running import PROGRAM, measure, show

RADIX = 50
FILLER = 45  # columns that we have no use for, to make rows as long as real ones


def section(name: str, headings: str, rows: Iterable[str]) -> str:
    more = "".join(f",Other{n}" for n in range(FILLER)) if name in ("PORTS", "PM_INFO") else ""
    padding = ",0" * more.count(",")
    body = "".join(f"{row}{padding}\n" for row in rows)
    return f"START_{name}\n{headings}{more}\n{body}END_{name}\n\n"


def database(ports: int) -> str:
    cables = [(f"{2 << 60 | n // RADIX:#x},{n % RADIX + 1}", f"{1 << 60 | n:#x},1")
              for n in range(ports // 2)]
    ends = [end for cable in cables for end in cable]
    nodes = sorted({end.split(",")[0] for end in ends})
    return (
        section("NODES", "NodeGUID,NodeDesc,NodeType",
                (f'{guid},"node{n} mlx5_0",{guid[2]}' for n, guid in enumerate(nodes)))
        + section("PORTS", "NodeGuid,PortNum,PortState,LinkWidthActv,LinkWidthSup,LinkWidthEn,"
                  "LinkSpeedActv,LinkSpeedSup,LinkSpeedEn",
                  (f"{end},4,2,19,19,2052,3845,3845" for end in ends))
        + section("LINKS", "NodeGuid1,PortNum1,NodeGuid2,PortNum2", map(",".join, cables))
        + section("PM_INFO", "NodeGUID,PortNumber,SymbolErrorCounter,PortXmitDataExtended,"
                  "PortRcvDataExtended,PortXmitPktsExtended,PortRcvPktsExtended,PortXmitWaitExt",
                  (f"{end},0" + f",{n * 7919:#018x}" * 5 for n, end in enumerate(ends))))


def ibdiagnet() -> None:
    print("--load of an ibdiagnet database")
    for ports in (50_000, 200_000):
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "db_csv")
            megabytes = path.write_text(database(ports)) / 1e6
            run = measure(PROGRAM, "--load", str(path))
            show(f"{ports:,} ports, {megabytes:.0f} MB",
                 f"{run.seconds:.2f} s, {run.peak_kib / 1024:.0f} MiB")
