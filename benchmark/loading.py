"""How long a large ibdiagnet database, or a long opensm.log, takes to open."""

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


def log_hour(hour: int) -> str:
    """Each of 2,000 ports has a trap, goes down and times out, in the lines that OpenSM gives."""
    lines = []
    for n in range(2000):
        switch, port = n // 40 + 1, n % 40 + 1
        stamp = f"Mar {hour // 24 % 28 + 1:02} {hour % 24:02}:{n // 60:02}:{n % 60:02} {n:06}"
        lines += [f"{stamp} [5A7FC700] 0x01 -> {message}\n" for message in (
            "log_trap_info: Received Generic Notice type:1 num:128 (Link state change) Producer:2 "
            f"(Switch) from LID:{switch} TID:{n:#018x}",
            f'log_notice: Reporting Urgent Notice "Link state change" from switch LID {switch}, '
            f"GUID {2 << 60 | switch:#x}",
            f"osm_spst_rcv_process: Switch {2 << 60 | switch:#x} leaf{switch} port {port} changed "
            "state from ACTIVE to DOWN",
            "log_send_error: ERR 5411: DR SMP Send completed with error (IB_TIMEOUT) -- dropping\n"
            f"\t\t\tMethod 0x1, Attr 0x11, TID {n:#x}",
            f"Received SMP on a 3 hop path: Initial path = 0,1,{switch},{port}, Return path  = 0",
            "osm_ucast_mgr_process: minhop tables configured on all switches",
            "SUBNET UP")]
    return "".join(lines)


def opensm_log() -> None:
    print("--load of opensm.log")
    with tempfile.TemporaryDirectory() as directory:
        path, hour, size = Path(directory, "opensm.log"), 0, 0
        for megabytes in (100, 1000):
            with path.open("a") as log:
                while size < megabytes * 1e6:
                    size += log.write(log_hour(hour))
                    hour += 1
            for way, script in (("a file", '"$0" --load "$1"'),
                                ("a pipe", 'cat "$1" | "$0" --load -')):
                run = measure("sh", "-c", script, PROGRAM, str(path))
                show(f"{megabytes:,} MB from {way}", f"{run.seconds:.2f} s, "
                     f"{run.cpu_seconds:.2f} s of CPU, {run.peak_kib / 1024:.0f} MiB")
