"""The screen at each size, and with the fewest characters and no colour."""

import re

from harness import Case, until

COLOUR = "\x1b\\[(\\d+;)*(3[1-68]|4[1-68])[;m]"

# Each key, and what it must bring up even in the smallest window.
STEPS = (
    ("2", r"2 Errors.*\n PORT +PEER +WHAT.*\n>(leaf|gpu)\d"),
    ("3", r"3 Unresp.*\n NODE +BEHIND.*\n>gpu084 .* +leaf07/12"),
    ("4", r"4 Links.*\n PORT +PEER +WIDTH.*\n>leaf02/5 +gpu017 .* 1X!"),
    ("5", r"5 Map.*\n state: · ok.*\n(.*\n)*── hosts.*─"),
    ("6", r"6 Events.*\n TIME▼ .*EVENT.*\n[ >]\d\d:\d\d:\d\d "),
    ("7", r"^ SWITCH .*HOSTS +TRUNKS.*\n[ >](leaf|spine)0\d .* \d+"),
    ("8", r"^ HOST .*TX Gb/s +RX Gb/s.*\n[ >]\w+ .* \d"),
    ("9", r"^  Press r and name two hosts,"),
    ("0", r"^ +FOR +WHERE.*\n[ >]!"),
    ("P", r"^  Press p on up to four links"),
    ("?", r"^── Keys ─+.*\n \? h F1 +this help"),
    ("1", r"^ ROOTS  gpu071 mlx5_0.*\n FROM +TO .*STALL▼"),
    ("Enter", r"\A(.*\n){1,2}── .* <-> "),
    ("z", r"now .*peak .*\n(.*\n)*Esc back  z details"),
    ("Escape", r"^ FROM +TO .*STALL▼"),
    ("/", r"^Filter: *\n\Z"),
    ("Escape", r"^ FROM +TO .*STALL▼.*\n(.*\n)*\? help"),
)


class Layout(Case):
    def demo(self, **options):
        screen = self.terminal("--demo", "-d", "0.3", **options)
        screen.sees("slow host")
        return screen

    def assert_every_view_fits(self, screen, width, height):
        """A line that was too long would wrap, and push the heading or the key bar out of place."""
        screen.tmux("resize-window", "-x", width, "-y", height)
        frame = rf"\Aibfabtop .*\d+ ERRORS.*\n(.*\n){{{height - 2}}}.*(\? help|z zoom|z details" \
            r"|Filter:).*\n\Z"
        for key, content in STEPS:
            screen.type(key)
            text = screen.sees(frame, content)
            for rule in re.findall(r"^── .*─$", text, re.M):  # each reaches the right edge
                self.assertEqual(len(rule), width, text)

    def test_every_view_keeps_its_heading_content_and_key_bar_at_any_size(self):
        screen = self.demo()
        for width, height in ((30, 8), (31, 9), (45, 12), (300, 90)):
            self.assert_every_view_fits(screen, width, height)
        screen.sees("RX Gb/s", "GUID", r"(^[ >]\w+[/ ]\w+ .*% .*\n){60}")

    def test_a_window_that_is_too_small_says_so_and_still_takes_keys(self):
        screen = self.demo()
        for width, height in ((29, 24), (80, 7)):
            screen.tmux("resize-window", "-x", width, "-y", height)
            screen.sees(r"\AThe window is too small\.\s*\Z")
            screen.tmux("resize-window", "-x", 80, "-y", 24)
            screen.sees("slow host")
        screen.tmux("resize-window", "-x", 1, "-y", 1)
        until(lambda: len(screen.tmux("capture-pane", "-p")) <= 2, "a window of one cell")
        screen.type(*(key for key, _ in STEPS))
        screen.tmux("resize-window", "-x", 80, "-y", 24)
        screen.sees("^ FROM +TO .*STALL▼", r"^\? help")

    def test_it_is_ascii_in_the_c_locale_and_plain_with_no_color(self):
        usual = self.demo()
        self.assertRegex(usual.text("-e"), COLOUR)
        self.assertFalse(usual.text().isascii())
        usual.type("q")
        screen = self.demo(env={"LC_ALL": "C", "NO_COLOR": "1"})
        screen.type("/", "gpu071", "Enter")
        for keys, *patterns in (
                (["0"], r"^>!.* \+gpu071 mlx5_0 +slow host", r"^-- leaf06/11 <-> gpu071 .* -+$"),
                (["Right"], r"^>!.* -gpu071 mlx5_0 +slow host", "PCIe x2 of x16 +32 Gb/s"),
                (["Escape", "1"], "STALLv", r"\d+% +by gpu071 mlx5_0"),
                (["5"], r"^ state: \. ok  ~ congested .* # fault", r" leaf06 [.~!]+#"),
                (["v"], r"^ load: .* = 60%  # 90% or more", r" leaf06 [-_=#.?]{6} "),
                (["Enter"], "^-- Adapters of .* -+$", r"^>\w+ \S+ +leaf0\d/\d+ +[14]X"),
                (["Enter"], r"^-- .* <-> leaf0\d/\d+, .* -+$", "width supported", "v more$"),
                (["z"], "now .* peak", r"[-_~]{3}$", r"\(a column is 100 ms\)")):
            screen.type(*keys)
            text = screen.sees(*patterns)
            self.assertTrue(text.isascii(), text)
            # In this locale ncurses spells a stray byte of UTF-8 as M-b, ~T or ^T.
            self.assertNotRegex(text, r"M-\S|[~^][@A-Z]")
            if "? unknown" not in text:  # A map has that mark for each port with no rate.
                self.assertNotIn("???", text)
            self.assertNotRegex(screen.text("-e"), COLOUR)
