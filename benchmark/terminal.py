"""How soon the screen answers, measured at the other end of a pseudo-terminal."""

import os
import pty
import select
import statistics
import subprocess
import tempfile
import time

from running import PROGRAM, measure, show

KEYS = {
    "move": b"jkjkjkjk",
    "re-sort": b">>>><<<<II",
    "filter, a letter at a time": b"/leaf01\x15gpu1\x15\n",
    "a regular expression": b"/^g.*7$\x15\n",
    "change view": b"24578041",
    "the map": b"5jjkvvvv1",
}


def drain(terminal: int, seconds: float) -> bytes:
    output, end = b"", time.monotonic() + seconds
    while select.select([terminal], [], [], max(end - time.monotonic(), 0))[0]:
        output += os.read(terminal, 1 << 16)
    return output


def await_text(terminal: int, text: bytes) -> None:
    output = b""
    while text not in output:
        output = output[-100:] + os.read(terminal, 1 << 16)


def press(terminal: int, key: int) -> float:
    """Ctrl-L follows the key. It clears the screen, which tells that repaint from a sweep's."""
    drain(terminal, 0.137)
    began = time.monotonic()
    os.write(terminal, bytes([key, 12]))
    await_text(terminal, b"\x1b[2J")
    return time.monotonic() - began


def press_keys(command: list[str], reference: str) -> None:
    terminal, other_end = pty.openpty()
    began = time.monotonic()
    with subprocess.Popen([*command, "--reference", reference], stdin=other_end, stdout=other_end,
                          env={**os.environ, "TERM": "xterm", "LINES": "50", "COLUMNS": "160"}):
        await_text(terminal, b"ibfabtop")
        show("first frame, building the model included",
             f"{(time.monotonic() - began) * 1e3:.0f} ms")
        await_text(terminal, b"All is well")
        os.write(terminal, b"1")
        drain(terminal, 2)
        for what, keys in KEYS.items():
            delays = [press(terminal, key) * 1e3 for key in keys * 4]
            show(f"key to redraw: {what}",
                 f"median {statistics.median(delays):.0f} ms, worst {max(delays):.0f} ms")
        os.write(terminal, b"q")
        drain(terminal, 1)


def responsiveness(hosts: int) -> None:
    print(f"the screen, 160x50, {hosts * 6:,} ports swept once a second, with a reference")
    command = [PROGRAM, f"--demo=fat-tree:{hosts}"]
    with tempfile.TemporaryDirectory() as directory:
        measure(*command, "--save-reference", f"{directory}/reference")
        press_keys(command, f"{directory}/reference")
