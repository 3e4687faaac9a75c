"""screenshot.py PROGRAM PICTURE: captures the demo's screen in tmux, and writes it as SVG."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path

COLUMNS, LINES, SECONDS = 100, 32, 62
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 18, 12
PAPER, INK = "#18181c", "#d4d4d4"
COLOURS = {"31": "#f14c4c", "38;5;29": "#23b07b", "38;5;31": "#29a8db", "38;5;136": "#d7af00"}


@dataclass(frozen=True)
class Style:
    colour: str = INK
    bold: bool = False
    dim: bool = False
    reverse: bool = False

    def after(self, code: str) -> "Style":
        if code in COLOURS or code == "39":
            return replace(self, colour=COLOURS.get(code, INK))
        return {"0": Style(), "1": replace(self, bold=True), "2": replace(self, dim=True),
                "7": replace(self, reverse=True)}.get(code, self)


def capture(program: str) -> str:
    with tempfile.TemporaryDirectory() as directory:
        def tmux(*arguments: str) -> str:
            return subprocess.check_output(
                ["tmux", "-u", "-f", "/dev/null", "-S", f"{directory}/socket", *arguments],
                text=True, env={**os.environ, "LC_ALL": "C.UTF-8"})

        tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(LINES),
             "env", "TERM=tmux-256color", program, "--demo")
        time.sleep(SECONDS)
        screen = tmux("capture-pane", "-p", "-e", "-N")
        tmux("kill-server")
        return screen


def spans(screen: str) -> Iterator[tuple[int, int, Style, str]]:
    style = Style()
    for line, text in enumerate(screen.splitlines()):
        column = 0
        for codes, words in re.findall(r"\x1b\[([\d;]*)m|([^\x1b]+)", text):
            for code in re.findall(r"38;5;\d+|\d+", codes):
                style = style.after(code)
            if words:
                yield line, column, style, words
            column += len(words)


def shapes(screen: str) -> Iterator[str]:
    for line, column, style, words in spans(screen):
        x, y = MARGIN + column * CELL_WIDTH, MARGIN + line * CELL_HEIGHT
        width = len(words) * CELL_WIDTH
        if style.reverse:
            yield f'<rect x="{x}" y="{y}" width="{width}" height="{CELL_HEIGHT}" fill="{INK}"/>'
        looks = ' font-weight="bold"' * style.bold + ' opacity=".55"' * style.dim
        # Viewers differ on blanks, so each word gets a place of its own.
        for word in re.finditer(r"\S+", words):
            yield (f'<text x="{x + word.start() * CELL_WIDTH}" y="{y + 14}" '
                   f'textLength="{len(word[0]) * CELL_WIDTH}"{looks} '
                   f'fill="{PAPER if style.reverse else style.colour}">{escape(word[0])}</text>')


def main() -> None:
    program, picture = sys.argv[1:]
    size = (f'width="{COLUMNS * CELL_WIDTH + 2 * MARGIN}" '
            f'height="{LINES * CELL_HEIGHT + 2 * MARGIN}"')
    Path(picture).write_text("\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-size="15" '
        'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace">',
        f'<rect {size} rx="6" fill="{PAPER}"/>', *shapes(capture(program)), "</svg>\n"]))


main()
