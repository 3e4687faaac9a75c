"""What each view puts first, and what it leaves out, in a real terminal."""

import re

from harness import BUILD, PROGRAM, Case

WIDE = (160, 50)


def rows(text):
    """The lines from the cursor's down to the next rule or blank."""
    return re.search(r"^>(.+\n)+?(?=──|\n|Esc|\? help)", text, re.M)[0].splitlines()


class Priorities(Case):
    def demo(self, *arguments, **options):
        screen = self.terminal("--demo", "-d", "0.3", *arguments, **options)
        screen.sees("gpu071")
        return screen

    def ticket(self, screen):
        screen.type("y")
        name = re.search(r"Wrote (\S+)\.$", screen.sees("Wrote ticket"), re.M)[1]
        return (self.directory / name).read_text()

    def test_hosts_opens_on_the_unresponsive_and_the_slow_and_not_on_the_idle(self):
        screen = self.demo()
        screen.type("8")
        text = screen.sees(r"^[ >]gpu084 .* unresponsive.*\n gpu071 .* slow receiver")
        self.assertRegex(rows(text)[0], "unresponsive|down")
        self.assertNotIn("store1", text)

    def test_hosts_opens_on_a_host_that_is_down(self):
        start = 1798077600
        self.call(BUILD / "tests/record_story", "story", "faults", start)
        screen = self.terminal("--replay", "story", "--at", f"@{start + 600}")
        screen.sees("gpu3 +down")
        screen.type("8")
        screen.sees("OF MEDIAN", r"^>gpu3 .* down$")

    def test_a_report_on_chosen_hosts_still_lists_those_that_move_least_first(self):
        report = self.call(PROGRAM, "--demo", "-n1", "-d.2", "--hosts", "gpu001,store1").stdout
        self.assertRegex(report, r"least traffic.*\n HOST.*\n store1 .*\n gpu001 ")

    def test_congestion_leads_with_the_stall_and_marks_an_assumed_tick(self):
        screen = self.demo()
        screen.type("1")
        screen.sees("FROM +TO +STALL▼ RATIO", r"^[ >]leaf06/11 +gpu071 mlx5_0 +\d\d%  ",
                    r"^[ >]gpu070 mlx5_0 +leaf06/10 +\d\d%\? ")
        screen.type("7")
        screen.sees(" STALL ", r"^[ >]leaf06 .* \d\d% .* port 11: slow receiver")
        screen.type("J")
        screen.sees(r"^[ >]7302 .* \d+%\? ")
        screen.type("1", "t", "t")
        self.assertNotIn("STALL", screen.sees("^lifetime totals", "RATIO▼"))

    def test_every_event_begins_with_its_place(self):
        screen = self.demo()
        screen.type("6")
        text = screen.sees(r"^[ >]\d\d:\d\d:\d\d +leaf03/22")
        for row in rows(text):
            self.assertRegex(row, r"^.\S+ +((leaf|spine|gpu|backup)\d|\d+ nodes)")
        screen.tmux("resize-window", "-x", WIDE[0], "-y", WIDE[1])
        screen.sees(r" unresponsive +gpu084", r" incident began +leaf02/5")

    def test_an_unused_port_says_once_that_it_is_down(self):
        screen = self.demo(size=(80, 40))
        screen.type("7", "Enter")
        screen.sees(r"^ +15 +down$")

    def test_a_large_window_gives_the_harm_whole_and_a_smaller_one_cuts_no_job(self):
        screen = self.demo(size=WIDE)
        screen.sees(r"gpu017 mlx5_0 .* to leaf02/5, job 7302 \(climate\)$", "width supported")
        screen.type("Down", "Right", "Space")
        for width in (160, 120, 100, 90, 80):
            screen.tmux("resize-window", "-x", width, "-y", 30)
            text = screen.sees(rf"\A.{{{width}}}\n", "FROZEN", "HARM")
            self.assertNotRegex(text, r"jobs?[ \d]*( \(\w*)?…")

    def test_a_link_has_one_rate_and_no_advice_on_a_mask_that_is_not_its_limit(self):
        screen = self.terminal("--demo=back-to-back", size=WIDE)
        screen.sees("1 ERROR")
        screen.type("Enter")
        text = screen.sees(r"1X SDR, 2\.5 Gb/s", "Esc back", "force_link_speed")
        self.assertNotRegex(text, r"\b2 Gb/s|\b2G\b|force_link_width")
        screen.type("4")
        screen.sees(r"1X! +SDR +2\.5 Active")

    def test_only_traffic_that_varies_gets_a_chart(self):
        self.demo(size=WIDE).sees(r"TX of all hosts.*\n +\S+ Tb/s")
        screen = self.terminal("--demo=interference", "-d", "0.3")
        self.assertNotIn("TX of all hosts", screen.sees("busiest links", r"^TX .*▃{8}"))

    def test_a_ticket_says_each_thing_once_and_lists_only_counters_with_errors(self):
        screen = self.terminal("--demo", "-d", "0.3", "--filter", "leaf04/5")
        screen.sees("^>!!.*leaf04/5")
        ticket = self.ticket(screen)
        self.assertRegex(ticket, r"(?m)^ SymbolErrorCounter +[1-9]")
        self.assertNotRegex(ticket, "PortXmitData|VL15Dropped|PortSamplesControl")
        for label in ("Evidence", "What to do"):
            first_words = re.search(rf"^{label} +(.{{40}})", ticket, re.M)[1]
            self.assertEqual(" ".join(ticket.split()).count(first_words.strip()), 1, ticket)

    def test_a_part_gives_the_advice_of_its_incident(self):
        screen = self.demo("--filter", "gpu071")
        screen.sees("^>.*▸gpu071 mlx5_0 +slow host")
        screen.type("Space")
        advice = re.search("What to do.*", self.ticket(screen))[0]
        screen.type("Right", "Right", "Down")
        screen.sees(r"^ Part of gpu071 mlx5_0 \(slow host")
        part = self.ticket(screen)
        self.assertRegex(part, r"Part of +gpu071 mlx5_0 \(slow host")
        self.assertEqual(re.findall("What to do.*", part), [advice])

    def test_the_detail_grows_to_hold_the_advice_and_says_where_it_is_cut(self):
        screen = self.demo()
        advice = self.report("--demo", "--filter", "gpu017")["findings"][0]["advice"]
        screen.type("/", "gpu017", "Enter", "4")
        screen.sees(r"\s+".join(map(re.escape, advice.split())))
        screen.tmux("resize-window", "-x", 50, "-y", 13)
        screen.sees(r" …\n\? help")
