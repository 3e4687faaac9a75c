"""--check over time, the --ignore file, and outputs that are shared with others."""

import json
import os
import signal
import subprocess
import time

from harness import FIXTURES, PATIENCE, PROGRAM, Case, demo_umad, found, until

SIGNAL_COUNTER = """
import signal, sys, time
seen = []
for number in (signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, lambda number, frame: seen.append(number))
open("ready", "w").close()
while not seen:
    time.sleep(0.01)
time.sleep(1)
open("seen", "w").write(str(seen))
"""


class Check(Case):
    def check(self, *arguments, status, **options):
        return self.call(PROGRAM, "--check", "-d", 0.2, *arguments, status=status, **options).stdout

    def test_a_whole_run_and_a_whole_recording_are_judged(self):
        flapper = ("--demo", "--hosts", "gpu058")  # its link is down from 3 s to 5 s
        self.assertIn("FABRIC OK", self.check(*flapper, status=0))
        self.assertRegex(self.check(*flapper, "--for", "4s", "--record", "tape", status=1),
                         r"FABRIC WARNING: 0 errors and 1 warning .* in [\d.]+ s; "
                         r"worst: gpu058 mlx5_0: link down; seen .*\n.*went down")
        # A run ends at the sweep that is nearest to its length, and a busy machine may delay that.
        whole = json.loads(self.check("--replay=tape", "--format=json", status=2))
        began = whole["period"]["began"]
        *_, before, last = (r["time"] - began for r in self.reports("--replay=tape", count=1000))
        self.assertTrue(before < 4 and last > 3.85, (before, last))
        self.assertIn("went down", self.check("--replay", "tape", "--hosts", "gpu058", status=1))
        self.check("--replay", "tape", "--hosts", "gpu058", "-n", 3, status=0)

    def test_bit_errors_are_read_before_the_verdict_which_says_on_how_many_links(self):
        self.assertIn("OK: 0 errors and 0 warnings on 2 ports; bit errors read on 1 of 1 link;",
                      self.check("--demo", "--hosts", "gpu020", status=0))
        report = json.loads(self.check("--demo", "--hosts", "gpu077", "--format=json", status=1))
        self.assertEqual(len(found(report, "bit_errors")), 1)
        self.assertEqual(report["coverage"], {"links": 1, "bit_errors_read": 1})
        self.assertIn("bit errors read on 0 of 1 link;",
                      self.check("--demo", "--hosts", "gpu077", "--health", "off", status=0))

    def test_a_victim_passes_and_only_its_own_counters_are_read(self):
        report = json.loads(self.check("--demo", "--hosts", "gpu020", "--format=json", status=0))
        self.assertLess(report["sweep"]["mads"], 100)
        self.assertIn("slow receiver", self.check("--demo", "--hosts", "gpu071", status=1))
        self.assertIn("2 are expected",
                      self.check("--demo", "--hosts", "gpu020", "--expect-links", 2, status=2))

    def test_what_cannot_start_or_finish_is_unknown(self):
        denied = demo_umad("back-to-back", "denied")
        self.assertRegex(self.check(status=3, env=denied), "^FABRIC UNKNOWN: cannot open")
        self.assertRegex(self.check("--for", "soon", status=3), "^FABRIC UNKNOWN: --for")
        process = self.start(PROGRAM, "--check", "--for", "1h", "-d.1", "--demo=fat-tree:8",
                             "--record", "tape", stderr=subprocess.DEVNULL)
        until(lambda: self.call(PROGRAM, "--replay", "tape", "-n3", status=None).stdout, "a sweep")
        process.terminate()
        self.assertRegex(process.communicate()[0], "^FABRIC UNKNOWN: .*interrupted before the end")

    def test_a_file_with_no_readable_counter_is_blind_and_a_topology_is_not(self):
        blind = self.write("ufm.csv", "node_guid,port_num,PortXmitPkts\n0x10,1,N/A\n0x20,1,\n")
        self.assertIn("no value in them", self.check("--load", blind, status=1))
        self.assertNotIn("no value", self.check("--load", FIXTURES / "ports.txt", status=None))

    def test_the_ignore_file_is_read_again_when_it_changes(self):
        self.write("known", "# nothing yet\n")
        first = self.follow("--demo", "--hosts", "gpu017", "--ignore", "known",
                            stderr=subprocess.PIPE)
        self.assertFalse(found(first(lambda report: True), "degraded_width")[0]["silenced"])
        self.write("known", "gpu017 degraded_width  # a new cable is ordered\n")
        first(lambda report: found(report, "degraded_width")[0]["silenced"])
        self.assertIn("; 1 silenced",
                      self.check("--demo", "--hosts", "gpu017", "--ignore", "known", status=0))
        self.write("known", "gpu017 degraded_with\n")
        self.assertIn("line 1: 'degraded_with' is no kind", first.process.stderr.readline())

    def test_a_misspelt_threshold_is_told(self):
        thresholds = self.write("limits", "SymbolErrorCounter=5\nPortRcvErors=5\n")
        done = self.call(PROGRAM, "--demo", "-n1", "-d.1", "--threshold-file", thresholds)
        self.assertIn("line 2: not understood", done.stderr)


class Outputs(Case):
    def test_links_are_written_through_and_special_files_are_left(self):
        real, link, pipe = (self.directory / name for name in ("real", "link", "pipe"))
        real.write_text("old")
        link.symlink_to(real)
        os.mkfifo(pipe)
        self.call(PROGRAM, "--demo", "-n1", "-d.1", "--format=prometheus", "-o", link)
        self.assertIn("ibfabtop_incidents", real.read_text())
        self.call(PROGRAM, "--demo", "--save-reference", link)
        self.assertIn("no plain file", self.refusal("--demo", "--save-reference", pipe))
        self.assertTrue(link.is_symlink() and pipe.is_fifo() and real.read_bytes()[:1] == b"+")
        self.assertIn("two outputs", self.refusal("--demo", "--record", "x", "-o", "./x"))

    def assert_still_records(self):
        tape = self.directory / "tape"
        size = until(lambda: tape.exists() and tape.stat().st_size, "a recording")
        until(lambda: tape.stat().st_size > size + 30000, "the recording to grow")

    def test_a_full_pipe_stops_neither_the_recording_nor_a_signal(self):
        process = self.start(PROGRAM, "--demo", "--format=json", "-d.05", "--record", "tape")
        self.assert_still_records()
        process.terminate()
        self.assertEqual(process.wait(PATIENCE), 0)

    def test_nor_does_a_stopped_terminal(self):
        screen = self.terminal("--demo", "-d.05", "--record", "tape")
        screen.sees("gpu")
        screen.type("C-s")
        self.assert_still_records()
        os.kill(screen.pid(), signal.SIGTERM)
        screen.sees("status 0")

    def signals_seen(self, send):
        process = self.start(PROGRAM, "--demo", "--", "python3", "-c", SIGNAL_COUNTER,
                             start_new_session=True, stderr=subprocess.DEVNULL)
        until((self.directory / "ready").exists, "the command")
        time.sleep(0.2)
        send(process.pid)
        process.wait(PATIENCE)
        (self.directory / "ready").unlink()
        return (self.directory / "seen").read_text()

    def test_a_command_gets_each_signal_once(self):
        self.assertEqual(self.signals_seen(lambda pid: os.killpg(pid, signal.SIGTERM)), "[15]")
        self.assertEqual(self.signals_seen(lambda pid: os.kill(pid, signal.SIGHUP)), "[1]")
        self.assertIn("no command", self.refusal("--demo", "--"))

    def test_a_run_that_lost_its_adapter_does_not_pass_for_whole(self):
        command = ("-d.1", "-o", "-", "--", "sh", "-c", "sleep 0.3; touch unplugged; sleep 0.5")
        done = self.call(PROGRAM, "--format=json", *command, env=demo_umad("fat-tree:8"))
        report = json.loads(done.stdout)
        self.assertTrue(found(report, "adapter_lost") and not report["command"]["complete"])
        self.assertIn("only a part of the run", done.stderr)
        (self.directory / "unplugged").unlink()
        done = self.call(PROGRAM, "--format=csv", *command, env=demo_umad("fat-tree:8"))
        heading, row = (line.split(",") for line in done.stdout.splitlines()[:2])
        self.assertEqual(row[heading.index("stale")], "1")
