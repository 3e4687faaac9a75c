"""A history on the screen, and the made-up week."""

import json
import signal
import time
from html.parser import HTMLParser

from harness import BUILD, PROGRAM, Case, demo_umad, until


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.open, self.tags, self.addresses, self.text = [], [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("href", "src")]
        if tag != "meta":
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data


class MadeUpWeek(Case):
    def setUp(self):
        super().setUp()
        self.temporary = self.directory / "temporary"
        self.temporary.mkdir()
        self.environment["TMPDIR"] = str(self.temporary)

    def tearDown(self):
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_the_real_assessment_finds_each_story(self):
        done = self.call(PROGRAM, "--demo=week", "--history", "--format=json")
        report = json.loads(done.stdout)
        rows = {(row["guid"][-3:], row["port"]): row for row in report["links"]}
        self.assertEqual({
            place: (row["action"], row["trend"], row["suspect"], row["days_to_limit"] is not None)
            for place, row in rows.items()}, {
            ("050", 1): ("repair", "steady", None, False),  # gpu05 drops again and again
            ("1a0", 21): ("repair", "worsening", None, False),
            ("1b0", 3): ("repair", "steady", "port", False),
            ("190", 24): ("repair", "steady", "cable", False),
            ("190", 23): ("none", "quiet", None, False),  # where that cable was
            ("1b0", 23): ("watch", "worsening", None, True),  # its light fades
            ("1b0", 6): ("watch", "worsening", None, True),  # its error ratio grows
            ("1a0", 4): ("none", "quiet", None, False),  # its cable was replaced
            ("1a0", 1): ("none", "steady", None, False),  # a trickle
            ("100", 1): ("none", "quiet", None, False)})  # gpu16 rebooted
        # The light is 0.53 dBm at first and loses 0.42 dB a day, down to a limit of -6 dBm.
        self.assertAlmostEqual(rows["1b0", 23]["days_to_limit"], 6.53 / 0.42 - 7, delta=1)
        self.assertEqual({row["host"]: row["action"] for row in report["hosts"]},
                         {"gpu05": "drain", "gpu19": "drain", "gpu12": "return"})
        self.assertIn("made up", done.stderr)

    def test_its_page_is_well_formed_and_needs_nothing_else(self):
        page = Page(self.call(PROGRAM, "--demo=week", "--history", "--format=html").stdout)
        self.assertEqual(page.open, [])
        self.assertEqual(page.tags.count("svg"), 4)
        self.assertNotIn("script", page.tags)
        self.assertEqual({address[0] for address in page.addresses}, {"#"})
        self.assertIn("made up", page.text)

    def test_an_interruption_leaves_no_file(self):
        process = self.start(PROGRAM, "--demo=week", "--history")
        until(lambda: any(self.temporary.iterdir()) or process.poll() is not None, "its folder")
        process.send_signal(signal.SIGTERM)
        self.assertIn(process.wait(), (-signal.SIGTERM, 0))

    def test_the_view_leads_to_a_links_record_and_its_ticket(self):
        terminal = self.terminal("--demo=week")
        terminal.sees("0 Overview.* 6 Events W History")
        terminal.sees("made up", r"Drain gpu\[05,19\]", r"repair +\S+.* worsening")
        terminal.type("/", "gpu19", "Enter")
        terminal.sees("1 of 1")
        terminal.type("Enter")
        terminal.sees(r"last 7 days .* 0 drops, 2340 errors, steady: repair")
        terminal.type("y")
        terminal.sees("Wrote ticket")
        ticket = " ".join(next(self.directory.glob("ticket-*")).read_text().split())
        self.assertIn("Fault leaf03/3: no alarm now, but its history says to repair it", ticket)
        self.assertNotIn("What to do Nothing", ticket)
        self.assertRegex(ticket, "Record .*; the cable was replaced .*; the port is the suspect")


class Folders(Case):
    def record(self, scenario):
        self.call(PROGRAM, f"--demo={scenario}", "-n3", "-d.1", "--record-dir", "kept")

    def covered(self):
        done = self.call(PROGRAM, "--history", "kept", "--format=json", status=None)
        return 0 if done.returncode else json.loads(done.stdout)["covered_seconds"]

    def test_only_a_live_screen_on_the_same_fabric_has_the_services_history(self):
        self.record("back-to-back")
        service = {"IBFABTOP_FOLDER": "kept"}
        live = self.terminal(env={**service, **demo_umad("back-to-back")})
        live.sees("W History")
        live.type("W")
        live.sees("The recorder watched", "store1")
        demo = self.terminal("--demo=back-to-back", env=service)
        demo.sees("1 link")
        demo.type("W")
        demo.sees("There is no history here")

    def test_a_replay_shows_nothing_later_than_its_moment(self):
        """The demo's gpu058 drops after 3 s and after 18 s."""
        began = int(time.time()) - 86400
        self.call(BUILD / "tests/record_past", "kept", "cluster", began, 30)
        recorder = self.start(PROGRAM, "--demo", "-d.2", "-o", "live", "--record-dir", "kept")
        # A recorder that is stopped before it has swept leaves no history.
        live = self.directory / "live"
        until(lambda: live.exists() and live.stat().st_size, "a report")
        until(lambda: self.covered() > 25, "the recording to be taken in")
        self.stop(recorder)
        terminal = self.terminal("--replay", "kept", "--at", f"@{began + 25}")
        terminal.type("W", "/", "gpu058", "Enter")
        terminal.sees(r"^>\w+ .*gpu058.* 2 +0 ")
        terminal.type("T", f"@{began + 8}", "Enter")
        terminal.sees(r"^>\w+ .*gpu058.* 1 +0 ")

    def test_the_view_of_one_subnet_says_that_a_host_has_others(self):
        self.record("gpu")
        terminal = self.terminal("--follow", "kept")
        terminal.type("W")
        terminal.sees("Drain gpu05 .by this subnet alone")

    def test_without_a_folder_the_report_is_on_the_services(self):
        self.record("back-to-back")
        done = self.call(PROGRAM, "--history", "--format=csv", env={"IBFABTOP_FOLDER": "kept"})
        self.assertIn("store1", done.stdout)
        self.assertIn("no other source", self.refusal("--demo=week", "--history", "kept"))
        self.assertIn("must not be empty", self.refusal("--history", ""))
