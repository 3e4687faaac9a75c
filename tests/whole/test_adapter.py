"""Through libibumad with a real descriptor, on the demo fabric."""

import json
import signal
import subprocess
import time

from harness import (PROGRAM, Case, alarms, all_have, cpu_seconds, demo_umad, discovered_links,
                     links, port)


class Adapter(Case):
    def test_infiniband_diags_see_the_demo_as_we_do(self):
        env = demo_umad("fat-tree:64")
        self.assertEqual(links(self.report(env=env)),
                         discovered_links(self.call("ibnetdiscover", env=env).stdout))
        env = demo_umad("cluster")
        row = port(self.report(env=env), "leaf01", 12)
        self.assertRegex(self.call("perfquery", row["lid"], 12, env=env).stdout,
                         rf"PortRcvErrors:\.+{row['total']['PortRcvErrors']}\n")
        self.assertEqual(row["total"]["PortRcvErrors"], 912)
        dump = self.call("smpquery", "-D", "portinfo", "0,1", 1, env=demo_umad("back-to-back"))
        self.assertRegex(dump.stdout, r"WidthEnabled:\.+1X or 4X\n(.*\n)*LinkWidthActive:\.+1X\n")

    def test_ethernet_is_passed_over_and_the_default_partition_is_found(self):
        first = self.follow(env=demo_umad("fat-tree:8", "partitioned"))
        self.assertEqual(len(first(all_have("tx_bytes_per_second"))["ports"]), 144)
        self.assertIn("demo0/1", self.call(PROGRAM, "-n1", env=demo_umad("back-to-back")).stdout)

    def test_each_obstacle_gets_a_message_that_says_what_to_do(self):
        for host, words in (("no-adapter", "--demo"), ("ethernet-only", "only Ethernet"),
                            ("no-module", "modprobe ib_umad"), ("no-qp0", "has no QP0"),
                            ("denied", "Permission denied. Run as root")):
            self.assertIn(words, self.refusal("-n9", env=demo_umad("back-to-back", host)))
        env = demo_umad("back-to-back")
        self.assertIn("this host has aroce0, demo0", self.refusal("-C", "mlx9", env=env))
        self.assertIn("no port 7", self.refusal("-C", "demo0", "-P", "7", env=env))
        conf = self.write("ibdiag.conf", "CA=aroce0\n")
        self.assertIn("only Ethernet", self.refusal("-z", conf, env=env))
        self.call(PROGRAM, "-z", conf, "-C", "demo0", "-n1", "-d.1", env=env)

    def test_an_xdr_adapter_is_opened_as_two_devices(self):
        env = demo_umad("fat-tree:8", "xdr")
        self.follow(env=env)(all_have("seconds"))
        for choice in ("all", "smi0"):
            self.assertRegex(self.call(PROGRAM, "-C", choice, "-n1", "-d.1", env=env).stdout,
                             r"(?s)\Aibfabtop  demo0/1 .*planes")
        self.assertIn("rdma dev add smi_demo0 type SMI parent demo0",
                      self.refusal(env=demo_umad("fat-tree:8", "xdr-without-smi")))

    def test_a_batch_run_ends_when_its_adapter_goes(self):
        first = self.follow(env=demo_umad("back-to-back"), stderr=subprocess.PIPE)
        first(lambda report: True)
        self.write("unplugged", "")
        self.assertIn("demo0/1 has gone", first.process.communicate()[1])
        self.assertEqual(first.process.returncode, 3)

    def test_a_recorder_waits_for_its_own_adapter_and_goes_on_recording(self):
        first = self.follow("--record-dir", "kept", env=demo_umad("back-to-back"),
                            stderr=subprocess.PIPE)
        before = first(lambda report: True)
        self.write("unplugged", "")
        self.assertIn("demo0/1 has gone", first.process.stderr.readline())
        (self.directory / "unplugged").unlink()
        back = time.time()
        after = first(lambda report: report["time"] > back)
        times = [report["time"] for report in self.reports("--replay", "kept", count=1000)]
        self.assertLessEqual({before["time"], after["time"]}, set(times))

    def test_a_stalled_send_queue_is_blamed_on_our_own_adapter(self):
        """Both wait at once, since a stall takes seconds to prove."""
        env = demo_umad("fat-tree:8")
        first = self.follow("--record-dir", "kept", "--log=log", env=env, stderr=subprocess.PIPE)
        first(lambda report: True)
        self.write("stalled-qp0", "")
        self.write("stalled-qp1", "")
        self.assertRegex(self.call(PROGRAM, "--check", "-d.2", env=env, status=3).stdout,
                         "^FABRIC UNKNOWN: the send queue of this host's adapter demo0/1 is stall")
        self.assertIn("demo0/1 is stalled", first.process.stderr.readline())
        (self.directory / "stalled-qp0").unlink()
        (self.directory / "stalled-qp1").unlink()
        back = time.time()
        self.assertEqual(alarms(first(lambda report: report["time"] > back)), ["adapter_lost"])
        self.assertNotRegex((self.directory / "log").read_text(), "finding_began [a-z]+ (?!This)")

    def test_the_screen_waits_for_its_own_adapter_without_spinning(self):
        screen = self.terminal("-d", "0.3", env=demo_umad("fat-tree:8"))
        screen.type("1")
        screen.sees(r"\d% ")
        self.write("unplugged", "")
        screen.sees("Not live: the adapter demo0/1 has gone", "RATIO", r"\d% ", "1 of 144")
        before = cpu_seconds(screen.pid())
        time.sleep(2.5)  # long enough for a try at opening the spare adapter
        self.assertLess(cpu_seconds(screen.pid()) - before, 0.7)
        screen.sees("Not live")
        (self.directory / "unplugged").unlink()
        screen.type("6")
        self.assertNotIn("Not live", screen.sees("The adapter is back"))

    def test_a_child_that_ends_cuts_no_waiting_report_short(self):
        process = self.start(PROGRAM, "--demo", "-n1", "-d.1", "--format=json")
        start = process.stdout.read(1)  # the rest is more than a pipe holds
        for _ in range(10):
            time.sleep(0.05)
            process.send_signal(signal.SIGCHLD)
        self.assertEqual(len(json.loads(start + process.stdout.read())["ports"]), 328)

    def test_a_blocked_pipe_and_a_suspension_bend_no_rate(self):
        first = self.follow(env=demo_umad("fat-tree:64"))
        reports = [first(lambda report: True)]
        time.sleep(2)
        for pause in (1.5, 0, 0.4, 0, 0):
            first.process.send_signal(signal.SIGSTOP)
            time.sleep(pause)
            first.process.send_signal(signal.SIGCONT)
            resumed = time.time()
            while reports[-1]["time"] < resumed:  # the reports wait, and sampling goes on
                reports.append(first(lambda report: True))
        # A sample whose two halves a pause has parted is dropped, and its port has no rate.
        first(lambda report: reports.append(report) or all_have("load_percent")(report))
        self.assertEqual([alarms(report) for report in reports], [[]] * len(reports))
        rows = [row for report in reports for row in report["ports"]]
        rated = [row for row in rows if row["seconds"] and row["load_percent"] is not None]
        self.assertGreater(len(rated), 0.5 * len(rows))
        self.assertGreater(max(row["seconds"] for row in rated), 1.5)
        # The model sends at 5% to 85%. The margin is for a busy test machine.
        loads = sorted(row["load_percent"] for row in rated)
        self.assertTrue(4 < loads[5] and loads[-5] < 90, (loads[5], loads[-5]))
