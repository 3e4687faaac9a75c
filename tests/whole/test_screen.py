"""Keys typed into a real terminal."""

import os
import re
import signal
import time
from pathlib import Path

from harness import FIXTURES, PROGRAM, Case, has_ended, until


def cursor_row(text):
    return re.search(r"^>(.*)", text, re.M)[1]


def first_stalls(text):
    return [float(n.replace("<1", "0.4"))
            for n in re.findall(r"^[ >]\w[^%\n]*? (<1|\d+)%", text, re.M)]


class Screen(Case):
    def demo(self, *arguments, first="slow host", **options):
        screen = self.terminal("--demo", "-d", "0.3", *arguments, **options)
        screen.sees(first)
        return screen

    def test_every_view_has_something_to_show_at_80_by_24(self):
        screen = self.demo()
        for key, *patterns in (
                ("0", r"12 switches.*\d ERRORS", "SM gpu001  every 0.3 s",
                 r"gpu071 mlx5_0 +slow host, PCIe x2 of x16 +stalls \d+ ports"),
                ("1", "ROOTS  gpu071", "STALL▼ RATIO .*LOAD", "← gpu071 mlx5_0"),
                ("2", r"^>leaf03/22 +spine01/6 +symbol BER +5e-11.*ALARM"), ("End", "912 +old"),
                ("3", r"^>gpu084 mlx5_0 +leaf07/12 +0,1,21,13,12 +\d\d:"),
                ("4", r"^>leaf02/5 +gpu017 mlx5_0 +1X! +HDR.*both ends enable 4X"),
                ("5", "■ fault", r"leaf06 ·+■"), ("6", "gpu084.*stopped answering"),
                ("7", r"leaf02 +12 +8 .*port 5: narrow link"), ("8", "gpu017.*straggler"),
                ("9", "Press r"), ("P", "Press p"), ("?", "Keys", "sort by the column")):
            screen.type(key)
            screen.sees(*patterns)
            if key != "?":
                screen.sees("^0 Overview +1 Congestion.* 3 Unresp.* 5 Map +6 Events +J Jobs$")
        screen.type("q")
        screen.sees("Press p")

    def test_sorting_goes_both_ways_and_the_cursor_keeps_its_port(self):
        screen = self.demo(size=(80, 30))
        screen.type("Space", "1")
        text = screen.sees("FROZEN", "STALL▼")
        stalls = first_stalls(text)
        self.assertTrue(len(stalls) > 10 and stalls == sorted(stalls, reverse=True), text)
        screen.type("I")
        text = screen.sees("STALL▲")
        stalls = first_stalls(text)
        self.assertTrue(len(stalls) > 5 and stalls == sorted(stalls), text)
        screen.type("Down", "Down")
        name = cursor_row(screen.sees("3 of 328"))[:15]
        for key, heading in (("<", "TO▲"), ("<", "FROM▲"), ("R", "FROM▼"), ("<", "NOTE▼")):
            screen.type(key)
            self.assertEqual(cursor_row(screen.sees(heading))[:15], name)
        screen.type("Space", "End")
        screen.sees("328 of 328")

    def test_freezing_holds_the_display_while_sampling_goes_on(self):
        screen = self.terminal("--demo", "-d", "0.3")
        screen.sees("WHERE")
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
        screen.sees("Default=0x7fff,ipoib,rate=2:ALL=full;", r"both ends enable\s+4X",
                    "force_link_speed", r"enabled +SDR  <- limit")
        screen.type("Enter")
        screen.sees("cannot join", "rate=2", r"active +1X  <- too low", r"enabled +SDR  <- limit",
                    "both ends enable 4X", "3, path 0,1", "MTU 2048|MTU 4096")

    def test_from_a_finding_to_its_link_its_charts_and_its_peer(self):
        screen = self.demo(size=(160, 60))  # The charts must fit however the findings grow.
        screen.type("/", "gpu071", "Enter")
        screen.sees(r"^>!.*gpu071 mlx5_0 +slow host", "x2 of x16")
        screen.type("Enter")
        screen.sees(r"leaf06/11 <-> gpu071", r"path \d+ .s, LID \d+ .s",
                    r"stalled +\d\d%, ratio \d+",
                    r"PortXmitWait +\d+ +\S+/s", "FECCorrectableBlocks", "FEC histogram",
                    "a column is 100 ms")
        screen.type("p", "z")
        screen.sees("gpu071 mlx5_0 -> leaf06/11 +now", "z details", "a column is 100 ms")
        screen.type("P")
        screen.sees("^>leaf06/11 <-> gpu071", "RX .*[▁▂▃▄▅▆▇█]{5}")
        screen.type("Escape", "Escape", "7", ">", "Enter")
        screen.sees("Ports of leaf01", r"^> +1 +gpu001",
                    r"chip \d+ C \(limit 105\) +4 fans at 6050-6200 rpm +supplies 1 ok, 2 ok")
        screen.type(*["Down"] * 20, "o")
        screen.sees("Ports of spine01", r"^> +1 +leaf01/21")
        screen.type("r", "gpu005,gpu071", "Enter")
        screen.sees("4 hops.*adaptive routing", r"4 +leaf06/11 +gpu071 mlx5_0 +4X HDR")

    def test_many_findings_of_a_kind_fold(self):
        screen = self.terminal("--demo=fat-tree:8", "--expect-speed", "XDR")
        screen.sees(r"^>!!.*▸72 links +slow link")
        screen.type("Enter")
        screen.sees("▾72 links", "core0001/1 +link at NDR, not XDR")

    def test_the_mark_and_the_three_scopes(self):
        screen = self.demo()
        screen.type("1", "m")
        screen.sees(r"^since the mark \(\d", "PEAK.*SENT", r"\d [MG]B")
        screen.type("t")
        screen.sees("^lifetime totals", "RECEIVED")
        screen.type("t")
        screen.sees("^TX")

    def test_a_replay_pauses_steps_seeks_and_changes_speed(self):
        screen = self.terminal("--replay", FIXTURES / "version-1.ibrec")
        screen.sees("REPLAY")
        screen.type("1", "Space", "{", ".", "+")  # the speed shows when every key has been taken
        start = screen.sees(r"REPLAY, paused, 2x .*\|", "RATIO")
        screen.type(".", ".")
        until(lambda: screen.text() != start, "a later sweep")
        screen.type(",", ",")
        until(lambda: screen.text() == start, lambda: f"{start}again, in:\n{screen.text()}")
        screen.type("]")
        screen.sees("the end")
        screen.type("[", "+", "Space")
        screen.sees("the end, 4x")

    def test_a_victim_leads_to_its_root(self):
        screen = self.demo()
        screen.type("1", "/", "gpu0(20|71)", "Enter")
        screen.sees(r"^>gpu020 mlx5_0 .*← gpu071 mlx5_0")
        screen.type("c")
        screen.sees(r"^>leaf06/11 +gpu071 mlx5_0 .*ROOT: slow receiver")

    def test_the_cursor_moves_on_the_map_and_a_host_opens_sick_adapter_first(self):
        screen = self.terminal("--demo=fat-tree:64", "-d", "0.3")
        screen.sees("All is well")
        screen.type("5", "Right", "Down", "Down")
        screen.sees("hosts by rail", r"^── gpu0+2 mlx5_2 <->")
        screen.type("v")
        screen.sees("^ load:")
        screen.type("Enter")
        screen.sees("Adapters of gpu0+2", "1 of 8")
        screen.type("Escape")
        screen.sees("^ load:")

    def test_a_ticket_has_all_that_a_technician_needs_and_replaces_no_file(self):
        racks = self.write("racks.csv", "name,rack\nleaf0[1-4],B07\nspine01,C01\n")
        screen = self.demo("--locations", racks, "--filter", "leaf03/22", first="bad cable")
        screen.sees("racks B07 and C01", "DC0009922")
        screen.type("y", "y")
        screen.sees("Wrote ticket-leaf03-22.2.txt")
        ticket = (self.directory / "ticket-leaf03-22.txt").read_text()
        self.assertTrue(ticket.isascii())
        for part in ("bad cable", "leaf03, port 22", "spine01, port 6", "0x02de300200000630",
                     "Rack +B07", "Rack +C01", "Cable serial +DC0009922",
                     r"RX symbol BER +\S+e-11"):
            self.assertRegex(ticket, part)

    def test_an_incident_is_silenced_for_the_run_or_in_the_file(self):
        rules = self.write("ignore", "gpu001 pcie_degraded")
        screen = self.terminal("--demo", "-d.3", "--ignore", rules, "--filter", "gpu017",
                               env={"SUDO_USER": "ops"})
        screen.sees("1 ERROR")
        screen.type("i", "r")
        screen.sees(" OK ", "1 silenced", "apart from what is silenced")
        screen.type("i")
        screen.sees("1 ERROR")
        screen.type("i", "f", "3", "Enter")
        screen.sees("not a duration")
        screen.type("3d", "Enter", "new cable on Monday", "Enter")
        screen.sees(" OK ", "Silenced in")
        self.assertRegex(Path(rules).read_text(),
                         r"degraded\n0x\w+/5 degraded_width until=\S+ by=ops at=\S+ "
                         r"# leaf02/5 .*: new cable on Monday\n$")
        self.call(PROGRAM, "--demo", "--check", "-d.1", "--ignore", rules, "--filter", "gpu017")
        screen.type("K")
        screen.sees("in 3 d", "ops", "new cable on Monday", "It hides")
        screen.type("x", "y")
        screen.sees("1 ERROR", "lifted")
        self.assertEqual(Path(rules).read_text(), "gpu001 pcie_degraded\n")

    def test_the_mouse_picks_tabs_rows_and_columns_and_scrolls(self):
        screen = self.demo("--mouse", env={"TERM": "xterm"})
        screen.type("Space")
        screen.sees("FROZEN")

        def press(button, word):
            lines = screen.sees(word).splitlines()
            line = next(n for n, text in enumerate(lines) if word in text)
            place = f"{lines[line].index(word) + 1};{line + 1}"
            screen.tmux("send-keys", "-l", f"\x1b[<{button};{place}M\x1b[<{button};{place}m")

        press(0, "Links")
        press(0, "PEER")
        screen.sees("PEER▲")
        press(0, "gpu003")
        screen.sees("^>leaf01/3 ")
        press(65, "gpu003")
        screen.sees("^>leaf01/4 ")
        press(0, "gpu004")
        screen.sees("leaf01/4 <-> gpu004 mlx5_0, 4X HDR")

    def test_the_screen_does_not_wait_for_its_reference_and_says_so(self):
        pipe = self.directory / "reference"
        os.mkfifo(pipe)
        keeper = os.open(pipe, os.O_RDWR)
        screen = self.terminal("--demo=fat-tree:8", "-d.2", "--reference", pipe)
        screen.sees("Reading the reference", "No fault is known so far")
        os.write(keeper, b"no topology\n")
        os.close(keeper)
        screen.sees("of no known kind", "status 3")
        self.call(PROGRAM, "--demo=fat-tree:16", "--save-reference", "larger")
        self.terminal("--demo=fat-tree:8", "-d.2", "--reference", "larger").sees("ERROR")

    def test_one_action_fixes_a_link(self):
        screen = self.demo("--allow-writes", "--link", "gpu090", first="limit")
        screen.type("a", "f")
        screen.sees("Enable all that both ends support")
        screen.type("y")
        screen.sees("back at 4X HDR, but not yet proven")
        screen.type("a", "w", "1X", "Enter", "y")
        screen.sees("it now reads 1X")
        screen.type("a", "o", "w", "4X", "Enter")
        screen.sees("Refused: the other end enables none of that")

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
        screen.sees("All is well")
        screen.type("C-z")
        screen.sees("Stopped")
        self.assert_restored(screen)
        time.sleep(1)
        screen.type("fg", "Enter")
        screen.sees("All is well", "busiest links", "busiest hosts", " OK ")

    def test_a_hang_up_ends_it_even_with_the_signal_ignored(self):
        self.wrapper = ["sh", "-c", 'trap "" HUP; exec "$@"', "sh"]
        screen = self.demo(env={"LSAN_OPTIONS": "detect_leaks=0"})  # see Terminal.close
        pid = screen.pid()
        self.assertFalse(has_ended(pid))
        screen.tmux("kill-server")
        until(lambda: has_ended(pid), "the exit")
