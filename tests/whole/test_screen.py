"""Keys typed into a real terminal."""

import os
import re
import signal
import time
from pathlib import Path

from harness import FIXTURES, Case, until


def cursor_row(text):
    return re.search(r"^>(.*)", text, re.M)[1]


def first_ratios(text):
    return [float(n) for n in re.findall(r"^[ >]\w+[/ ]\w+ +\w+[/ ]\w+ +(\d[\d.]*) ", text, re.M)]


class Screen(Case):
    def demo(self, *arguments, **options):
        screen = self.terminal("--demo", "-d", "0.3", *arguments, **options)
        screen.sees("slow receiver")
        return screen

    def test_every_view_has_something_to_show_at_80_by_24(self):
        screen = self.demo()
        for key, *patterns in (
                ("1", "12 switches.*SM gpu001", "sweep .* every 0.3 s", "RATIO▼.*LOAD.*TREND"),
                ("2", r"^>leaf03/22 +spine01/6 +symbol BER +5e-11.*ALARM", "912 +old"),
                ("3", r"^>0,1,21,13,12 +leaf07/12 +gpu084 mlx5_0 +\d\d:"),
                ("4", r"^>leaf02/5 +gpu017 mlx5_0 +1X! +HDR.*both ends enable 4X"),
                ("5", "cannot join"), ("6", "gpu084.*stopped answering"),
                ("7", r"leaf02 +12 +8"), ("8", "gpu017.*straggler"), ("9", "Press r"),
                ("0", "Press p"), ("?", "Keys", "filter by name")):
            screen.type(key)
            screen.sees(*patterns)

    def test_sorting_goes_both_ways_and_the_cursor_keeps_its_port(self):
        screen = self.demo()
        screen.type("Space")
        ratios = first_ratios(screen.sees("FROZEN"))
        self.assertTrue(len(ratios) > 10 and ratios == sorted(ratios, reverse=True))
        screen.type("I")
        ratios = first_ratios(screen.sees("RATIO▲"))
        self.assertTrue(len(ratios) > 5 and ratios == sorted(ratios), ratios)
        screen.type("Down", "Down")
        name = cursor_row(screen.sees("3 of 328"))[:15]
        for key, heading in (("<", "TO▲"), ("<", "FROM▲"), ("R", "FROM▼"), ("<", "NOTE▲")):
            screen.type(key)
            self.assertEqual(cursor_row(screen.sees(heading))[:15], name)
        screen.type("Space", "End")
        screen.sees("328 of 328")

    def test_freezing_holds_the_display_while_sampling_goes_on(self):
        screen = self.terminal("--demo", "-d", "0.3")
        screen.sees("RATIO")
        screen.type("Space", "6")
        frozen = screen.sees("FROZEN", "since the start|EVENT")
        time.sleep(6)
        self.assertEqual(screen.text(), frozen)
        screen.type("Space")
        screen.sees("gpu058.*came up")

    def test_filter_host_ports_and_delay(self):
        screen = self.demo()
        screen.type("f")
        screen.sees("ports that face hosts", "1 of 99", "^>leaf06/11")
        screen.type("f", "/", "gpu017x", "BSpace", "Enter")
        screen.sees("filter: gpu017", "1 of 2 ")
        screen.type("Escape", "d", "soon", "Enter")
        screen.sees("1 of 328", "'soon' is no number of seconds")
        screen.type("d", "0.5", "Enter", "H", "gpu[001-003],absent", "Enter")
        screen.sees("every 0.5 s", "3 hosts TX", "Not on the fabric: absent", "1 of 6 ")

    def test_the_back_to_back_case_is_explained_on_one_screen(self):
        screen = self.terminal("--demo=back-to-back")
        screen.sees("Default=0x7fff,ipoib,rate=2:ALL=full;", r"both ends enable\s+4X")
        screen.type("Enter")
        screen.sees("cannot join", "rate=2", r"active +1X  <- too low", r"enabled +SDR  <- limit",
                    r"awaits\s+retraining", "force_link_width", r"3, 0,1", "MTU 2048|MTU 4096")

    def test_from_a_finding_to_its_link_its_charts_and_its_peer(self):
        screen = self.demo(size=(160, 50))
        screen.type("5", "/", "gpu071", "Enter")
        screen.sees(r"^>warning.*gpu071 mlx5_0 is a slow receiver", "x2 of x16")
        screen.type("Enter")
        screen.sees(r"leaf06/11 <-> gpu071", r"path \d+ .s, LID \d+ .s", "stalled about",
                    r"PortXmitWait +\d+ +\S+/s", "FECCorrectableBlocks", "a column is 100 ms")
        screen.type("p", "z")
        screen.sees("gpu071 mlx5_0 -> leaf06/11 +now", "z details")
        screen.type("0")
        screen.sees("^>leaf06/11 <-> gpu071", "receives .*[▁▂▃▄▅▆▇█]{5}")
        screen.type("Escape", "7", "<", "<", "<", "<", "Enter")
        screen.sees("Ports of leaf01", r"^> +1 +gpu001")
        screen.type(*["Down"] * 20, "o")
        screen.sees("Ports of spine01", r"^> +1 +leaf01/21")
        screen.type("r", "gpu005,gpu071", "Enter")
        screen.sees("4 hops.*adaptive routing", r"4 +leaf06/11 +gpu071 mlx5_0 +4X HDR")

    def test_many_findings_of_a_kind_fold(self):
        screen = self.terminal("--demo=fat-tree:8", "--expect-speed", "XDR")
        screen.type("5")
        screen.sees(r"^>error +\[\+\] 72 x slow link")
        screen.type("Enter")
        screen.sees(r"\[-\] 72 x slow link", "core0001/1 <-> spine0001/33 runs at NDR")

    def test_the_mark_and_the_three_scopes(self):
        screen = self.demo()
        screen.type("m")
        screen.sees(r"^since the mark \(\d", "PEAK.*SENT", r"\d [MG]B")
        screen.type("t")
        screen.sees("^lifetime totals", "RECEIVED")
        screen.type("t")
        screen.sees("^last interval")

    def test_a_replay_pauses_steps_seeks_and_changes_speed(self):
        screen = self.terminal("--replay", FIXTURES / "version-1.ibrec")
        screen.sees("REPLAY")
        screen.type("Space", "{", ".")
        start = screen.sees(r"sweep 3 \(\d+%\), paused", "RATIO")
        screen.type(".", ".")
        screen.sees(r"sweep 5 \(\d+%\), paused")
        screen.type(",", ",")
        until(lambda: screen.text() == start, "the same screen as before")
        screen.type("]")
        screen.sees("the end")
        screen.type("[", "+", "+", "Space")
        screen.sees("the end, 4x")

    def test_it_is_ascii_in_the_c_locale_and_plain_with_no_color(self):
        self.assertRegex(self.demo().text("-e"), "\x1b\\[3[1-6]m")
        screen = self.demo(env={"LC_ALL": "C", "NO_COLOR": "1"})
        for key in ("1", "5", "Enter", "z"):
            screen.type(key)
            time.sleep(0.3)
            self.assertTrue(screen.text().isascii())
            self.assertNotRegex(screen.text("-e"), "\x1b\\[3[1-6]m")

    def test_any_size_is_survived_in_every_view(self):
        screen = self.demo()
        for width, height in ((1, 1), (30, 8), (31, 9), (45, 12), (300, 90)):
            screen.tmux("resize-window", "-x", width, "-y", height)
            for key in (*"234567890?", "1", "Enter", "z", "Escape", "/", "Escape"):
                screen.type(key)
        screen.sees("RX Gb/s", "1 of 328|[0-9]+ of 328")

    def assert_restored(self, screen):
        screen.type("stty -a | grep -o ' .\\?echo '; echo done$?", "Enter")
        self.assertRegex(screen.sees("^done0"), r"(?m)^.?echo$")
        self.assertEqual(screen.tmux("display", "-p", "#{alternate_on}#{cursor_flag}"), "01\n")

    def test_the_terminal_is_restored_however_it_ends(self):
        for ending, status in (("q", 0), (signal.SIGINT, 0), (signal.SIGTERM, 0),
                               (signal.SIGABRT, 134)):
            screen = self.demo()
            if ending == "q":
                screen.type("q")
            else:
                os.kill(screen.pid(), ending)
            screen.sees(f"status {status}")
            self.assert_restored(screen)

    def test_suspend_and_resume(self):
        screen = self.terminal("--demo=fat-tree:8", "-d", "0.2")
        screen.sees("RATIO")
        screen.type("C-z")
        screen.sees("Stopped")
        self.assert_restored(screen)
        time.sleep(1)
        screen.type("fg", "Enter")
        screen.sees("RATIO")
        screen.type("5")
        screen.sees("Nothing to report")

    def test_a_hang_up_ends_it_even_with_the_signal_ignored(self):
        self.wrapper = ["sh", "-c", 'trap "" HUP; exec "$@"', "sh"]
        screen = self.demo()
        status = Path(f"/proc/{screen.pid()}/cmdline")
        screen.tmux("kill-server")
        until(lambda: not status.exists() or not status.read_bytes(), "the exit")
