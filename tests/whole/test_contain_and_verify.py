"""The commands that take a trunk out of routing, and --verify."""

import json
import re
import signal

from harness import PROGRAM, Case, Simulated, found, until

# s2 has two ways to s1, and s4 has only one to s2.
CABLES = [
    ("h1", 1, "s1", 1, "4xEDR"), ("h2", 1, "s2", 1, "4xEDR"), ("h4", 1, "s4", 1, "4xEDR"),
    ("s1", 9, "s2", 9, "4xEDR"), ("s1", 10, "s2", 10, "4xEDR"), ("s2", 11, "s4", 9, "4xEDR"),
]


class Isolation(Simulated):
    def isolation(self, node, number):
        first = self.follow()
        first(lambda report: True)
        self.console(f'PerformanceSet "{node}"[{number}] PortCounters.SymbolErrorCounter=400')
        (finding,) = found(first(lambda r: found(r, "physical_errors")), "physical_errors")
        self.stop(first.process)
        return finding["isolation"]

    def check_commands(self, isolation, node, path, number):
        def state():
            return self.fields("smpquery", "-D", "portinfo", path, number)["PhysLinkState"]

        (disable,), (enable,) = isolation["disable"], isolation["enable"]
        self.call(*disable.split())
        self.assertEqual(state(), "Disabled")
        # ibsim goes on forwarding through a disabled port, and unlinking it resets its state.
        self.console(f'Unlink "{node}"[{number}]')
        until(lambda: not self.call(*disable.split(), status=None).returncode, "new routes")
        self.assertEqual(state(), "Disabled")
        self.call(*enable.split())
        self.assertEqual(state(), "Polling")

    def test_one_of_two_trunks_is_disabled_and_enabled_at_the_nearer_end(self):
        self.simulate(CABLES)
        isolation = self.isolation("s2", 9)
        self.assertEqual((isolation["verdict"], isolation["hosts_cut_off"]), ("safe", 0))
        self.assertRegex(isolation["enable"][0], r"^ibportstate -C \w+ -P 1 -G 0x\w{16} 9 enable$")
        self.assertFalse(isolation["needs_m_key"])
        self.check_commands(isolation, "s1", "0,1", 9)

    def test_a_trunk_that_cuts_off_the_subnet_manager_is_enabled_without_it(self):
        self.simulate(CABLES, manager="h4")
        isolation = self.isolation("s4", 9)
        self.assertIn("cuts off 1 host behind s4, with the subnet manager", isolation["text"])
        self.check_commands(isolation, "s2", "0,1,9", 11)


class Wording(Case):
    LINES = (r"safe to disable: 7 of 8 uplinks remain on leaf06",
             r"ibportstate -G 0x\w{16} 12 disable$", r"ibportstate -G 0x\w{16} 12 enable$")

    def test_the_report_the_overview_the_pane_and_the_ticket_give_the_commands(self):
        screen = self.terminal("--demo", "--filter", "leaf06/24")
        report = self.call(PROGRAM, "--demo", "-n", 1, "-d", 0.2).stdout
        screen.sees("Overview", *self.LINES)
        screen.type("Enter")
        screen.sees("Esc back", *self.LINES)
        screen.type("y")
        screen.sees("Wrote ticket")
        (ticket,) = self.directory.glob("ticket-*")
        for text in (report, ticket.read_text()):
            for line in self.LINES:
                self.assertEqual(len(re.findall(line, text, re.M)), 1, line)

    def test_an_m_key_is_asked_for_and_never_shown_also_in_a_replay(self):
        live = self.call(PROGRAM, "--demo", "-y", "0x5ec2e7", "-n", 1, "-d", 0.2, "--record", "r")
        for report in (live.stdout, self.call(PROGRAM, "--replay", "r").stdout):
            self.assertIn('adding "-y ask"', report)
            self.assertNotIn("5ec2e7", report)


class Verify(Case):
    def test_a_bad_link_fails_with_status_2(self):
        done = self.call(PROGRAM, "--demo=xdr", "--verify", "gpu03 mlx5_1", "-d", 0.2, status=2)
        self.assertRegex(done.stdout, r"FAILED: .*\(plane 3\) RX: \d+ errors")
        done = self.call(PROGRAM, "--demo=xdr", "--verify", "leaf3/6", "--format", "json", status=2)
        result = json.loads(done.stdout)
        self.assertEqual((result["result"], result["noted"]), ("failed", False))
        self.assertIn("plane 2 is down", result["text"])

    def test_an_interrupted_run_cannot_tell(self):
        process = self.start(PROGRAM, "--demo=xdr", "--verify", "leaf1/2", "--for", "1h")
        self.assertRegex(process.stdout.readline(), "^Verifying leaf1/2 <-> gpu02 .* 60 min")
        process.send_signal(signal.SIGINT)
        self.assertRegex(process.stdout.read(), "CANNOT TELL: .* It was interrupted")
        self.assertEqual(process.wait(), 3)

    def test_a_terminal_gets_one_line_of_progress(self):
        screen = self.terminal("--demo=xdr", "--verify", "leaf1/2", "-d", 0.2)
        text = screen.sees(r"^ \d%  [\d.]+ s with no drop and no errors; .* 2\d min to go$")
        self.assertEqual(text.count("to go"), 1)

    def test_only_the_link_is_polled(self):
        def counter_queries():
            text = trace.read_text() if trace.exists() else ""
            return re.findall(r" 0x04 Get 0x001[2dD] \S+ lid=(\d+)", text)

        trace = self.directory / "trace"
        self.start(PROGRAM, "--demo=xdr", "--verify", "leaf1/2", "-d", "0.1", "--trace", trace)
        until(lambda: len(counter_queries()) > 60, "some sweeps")
        self.assertEqual(len(set(counter_queries())), 5)  # an adapter and four chips

    def test_what_cannot_be_verified_is_refused(self):
        for arguments, message in (
            (("--demo=xdr", "--verify", "nobody"), "no port is called 'nobody'"),
            (("--demo=xdr", "--verify", "gpu02"), "fits 4 ports"),
            (("--demo=gpu", "--verify", "gpu02"), "fits ports in"),
            (("--history", ".", "--verify", "a"), "needs a live fabric"),
            (("--demo", "--verify", "a", "--record-dir", "none"), "cannot write to none"),
            (("--demo", "--verify", "a", "--format", "csv"), "text or json"),
            (("--demo", "--verify", "a", "-n", 3), "its own verdict"),
            (("--local", "--verify", "a"), "needs a live fabric"),
        ):
            self.assertIn(message, self.refusal(*arguments))
