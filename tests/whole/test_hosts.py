"""GPU hosts: several subnets, this host alone, Slurm's jobs, and runs side by side."""

import json
import subprocess
import time

from harness import FIXTURES, PROGRAM, Case, alarms, demo_umad, found, port, until

COUNTERS = """symbol_error link_error_recovery link_downed port_rcv_errors port_xmit_discards
    port_xmit_wait port_xmit_data port_rcv_data port_xmit_packets port_rcv_packets""".split()


class Host(Case):
    """A B200 host's sysfs: four management ports first, eight rails, and one port for RoCE."""

    def setUp(self):
        super().setUp()
        for number in range(13):
            self.put(f"mlx5_{number}", {
                "node_guid": f"0c42:a103:0000:{number + 1:04x}", "fw_ver": "28.40.1000",
                "node_desc": "MT4129 ConnectX7   Mellanox Technologies" if number < 6 else "gpu01",
                "device/vpd": "\x82\x10NVIDIA\0VA" + ("SMDL=SW_MNG" if number < 4 else "MODL=CX7"),
                "device/current_link_speed": "32.0 GT/s PCIe", "device/current_link_width": 16,
                "device/max_link_speed": "32.0 GT/s PCIe", "device/max_link_width": 16,
                "ports/1/rate": "400 Gb/sec (4X NDR)", "ports/1/lid": hex(number + 1),
                "ports/1/state": "4: ACTIVE", "ports/1/phys_state": "5: LinkUp",
                "ports/1/link_layer": "Ethernet" if number == 12 else "InfiniBand",
                "ports/1/hw_counters/local_ack_timeout_err": number,
                **{f"ports/1/counters/{name}": 0 for name in COUNTERS}})
        self.put("bridge0", {"device/vpd": "SMDL=SW_MNG"})

    def put(self, device, files):
        for name, value in files.items():
            path = self.directory / "sys/class/infiniband" / device / name
            path.parent.mkdir(parents=True, exist_ok=True)
            self.write("next", f"{value}\n")
            (self.directory / "next").rename(path)


class Local(Host):
    local = ("--local", "--sysfs", "sys")

    def check(self, status):
        return self.call(PROGRAM, *self.local, "--check", "-d.1", "--expect-links=8",
                         "--expect-width=4X", status=status).stdout

    def test_the_eight_rails_are_one_host(self):
        self.put("mlx5_5", {"ports/1/counters/port_xmit_data": 2**50})
        report = self.report(*self.local)
        self.assertEqual((report["hosts"]["count"], len(report["ports"])), (1, 8))
        self.assertEqual(alarms(report), [])
        row = port(report, "gpu01 mlx5_5")
        self.assertEqual((row["total"]["PortXmitData"], row["speed"]["active"],
                          row["details"]["local_ack_timeout_err"], row["pcie"]["generation"]),
                         (2**50, "NDR", 5, {"enabled": 5, "active": 5}))
        self.assertEqual(len(self.report(*self.local, "-C", "mlx5_1,mlx5_10")["ports"]), 2)

    def test_an_adapter_at_the_best_speed_of_its_slot_passes(self):
        self.put("mlx5_7", {"device/current_link_speed": "16.0 GT/s PCIe",
                            "device/../max_link_speed": "16.0 GT/s PCIe"})
        self.check(0)
        self.put("mlx5_7", {"device/current_link_speed": "8.0 GT/s PCIe"})
        self.assertIn("Gen3 of Gen4", self.check(1))

    def test_each_fault_fails_the_check_and_is_named(self):
        self.assertRegex(self.check(0), "^FABRIC OK.* 8 ports; seen from this host")
        for file, bad, good, status, words in (
                ("ports/1/state", "1: DOWN", "4: ACTIVE", 2, "mlx5_7 is down"),
                ("ports/1/state", "2: INIT", "4: ACTIVE", 2, "mlx5_7 has a link but"),
                ("ports/1/rate", "200 Gb/sec (2X NDR)", "400 Gb/sec (4X NDR)", 2, "2X"),
                ("ports/1/counters/symbol_error", 65535, 0, 0, "stuck at their maximum"),
                ("device/current_link_width", 8, 16, 1, "x8")):
            self.put("mlx5_7", {file: bad})
            self.assertIn(words, self.check(status))
            self.put("mlx5_7", {file: good})
        self.put("mlx5_7", {f"ports/1/counters/{name}": "N/A (no PMA)" for name in COUNTERS})
        self.assertIn("1 could not be read", self.check(1))

    def test_errors_that_grow_and_a_link_that_drops_are_seen_and_replayed(self):
        first = self.follow(*self.local, "--record", "run")
        first(lambda report: True)
        self.put("mlx5_7", {"ports/1/counters/symbol_error": 900})
        first(lambda report: found(report, "physical_errors"))
        self.put("mlx5_8", {"ports/1/state": "1: DOWN"})
        live = first(lambda report: found(report, "link_down"))
        later = first(lambda report: report["time"] > live["time"] + 1)
        self.assertIn("still down", found(later, "link_down")[0]["text"])
        self.assertIn(live, self.reports("--replay", "run", count=1000))

    def test_the_governor_and_memory_errors_are_named(self):
        self.put("../../devices/system", {
            "cpu/cpu0/cpufreq/scaling_governor": "powersave", "edac/mc/mc0/ce_count": 5,
            "edac/mc/mc1/ce_count": 7, "edac/mc/mc1/ue_count": 0})
        self.assertRegex(self.check(0), "(?s)12 corrected.*powersave")
        self.put("../../devices/system", {"edac/mc/mc1/ue_count": 1})
        self.assertIn("1 uncorrected", self.check(1))

    def test_every_view_and_the_link_pane_open(self):
        screen = self.terminal(*self.local)
        screen.sees("All is well", "8 links")
        screen.type("5", "7", "8", "2", "3", "4")
        screen.sees("mlx5_11")
        screen.type("Enter", "G")
        screen.sees("local_ack_timeout_err")

    def test_keep_going_runs_the_command_with_whatever_is_left(self):
        denied, command = demo_umad("cluster", "denied"), ("--", "sh", "-c", "echo ran; exit 7")
        self.assertIn("--local", self.refusal(*command, env=denied))
        for options, env, words in ((("--sysfs", "sys"), denied, "ibfabtop  this host"),
                                    (("--sysfs", "none"), denied, "runs unwatched"),
                                    (("--record", "no/such"), demo_umad("cluster"), "Busiest")):
            done = self.call(PROGRAM, "--keep-going", *options, *command, env=env, status=7)
            self.assertEqual(done.stdout, "ran\n")
            self.assertIn(words, done.stderr)


class Subnets(Host):
    """demo0 and demo2 lead to the compute subnet, and demo3 to storage, which has the same LIDs."""

    env = demo_umad("gpu", "b200")

    def run_it(self, *arguments, status=0):
        return self.call(PROGRAM, "--sysfs", "sys", "-d.1", *arguments, env=self.env,
                         status=status).stdout

    def by_label(self, *arguments):
        lines = self.run_it("--format=json", *arguments).splitlines()
        return {report["subnet"]["label"]: report for report in map(json.loads, lines)}

    def test_by_default_it_passes_over_management_and_names_what_it_leaves_out(self):
        self.assertRegex(self.run_it("--check", status=2),
                         "^FABRIC CRITICAL.*seen from demo0/1; -C all .* of demo3/1 too [|] ")

    def test_by_default_it_takes_the_first_port_that_opens(self):
        self.write("hidden-demo0", "")
        self.assertIn("seen from demo2/1", self.run_it("--check", status=2))
        self.assertIn("cannot open demo0/1", self.refusal("-C", "demo0", env=self.env))
        self.write("down-demo2", "")
        self.write("hidden-demo3", "")
        self.assertIn("cannot open demo0/1", self.refusal("--sysfs", "sys", env=self.env))

    def test_each_subnet_is_seen_once(self):
        for options, labels in ((["-C", "all"], ["demo0/1", "demo3/1"]),
                                (["-C", "demo2,demo3", "--label", "a,b"], ["a", "b"])):
            reports = self.by_label("-n1", *options)
            self.assertEqual([reports.pop(label)["fabric"]["links"] for label in labels], [160, 20])
            self.assertEqual(reports, {})
        self.assertEqual(list(self.by_label("-n1", "-C", "demo0,demo2")), ["demo0/1"])

    def test_metrics_have_a_subnet_only_where_it_is_wanted(self):
        metrics = self.run_it("-C", "all", "-n1", "--format=prometheus")
        self.call("promtool", "check", "metrics", input=metrics)
        self.assertIn('links{subnet="demo0/1"} 160\nibfabtop_links{subnet="demo3/1"} 20\n', metrics)
        self.assertIn("\nibfabtop_links 160\n", self.run_it("-n1", "--format=prometheus"))
        self.assertIn('links{subnet="a\\"b"} 160',
                      self.run_it("-n1", "--format=prometheus", '--label=a"b'))

    def test_one_verdict_counts_a_hosts_links_on_all_of_them(self):
        check = ("-C", "all", "--check", "--hosts")
        self.assertRegex(self.run_it(*check, "gpu01", "--expect-links=9"),
                         "^FABRIC OK: .* on 2 subnets [|] .*\ndemo0/1 OK.*\n(.*\n)*demo3/1 OK")
        self.assertRegex(self.run_it(*check, "gpu01", "--expect-links=10", status=2),
                         "(?s)^FABRIC CRITICAL: 1 error .*gpu01 has 9 links up")
        self.assertIn("FABRIC OK", self.run_it(*check, "oss1"))
        self.assertIn("nowhere", self.run_it(*check, "oss1,nowhere", status=1))

    def test_a_lost_adapter_holds_up_no_other_subnet(self):
        first = self.follow("--sysfs", "sys", "-C", "all", env=self.env, stderr=subprocess.PIPE)
        first(lambda report: report["subnet"]["label"] == "demo3/1")
        self.write("unplugged", "")
        self.assertIn("demo3/1 has gone", first.process.stderr.readline())
        since = time.time()
        first(lambda report: report["time"] > since + 0.5)
        self.assertRegex(self.run_it("-C", "all", "--check", "--hosts=gpu01", status=3),
                         "^FABRIC UNKNOWN.*\ndemo0/1 OK")
        (self.directory / "unplugged").unlink()
        first(lambda report: report["subnet"]["label"] == "demo3/1" and report["time"] > since + 1)

    def test_recordings_and_references_are_folders(self):
        self.run_it("-C", "all", "--save-reference", "good")
        for option, name in (("--record", "file"), ("--record-dir", "folder")):
            live = self.by_label("-C", "all", "-n2", option, name, "--reference", "good")
            self.assertEqual(len(list((self.directory / name).iterdir())), 2)
            replayed = self.by_label("--replay", name, "--reference", "good")
            self.assertEqual({label: report["ports"] for label, report in replayed.items()},
                             {label: report["ports"] for label, report in live.items()})

    def test_one_key_adds_the_other_subnets_and_then_turns_to_them(self):
        screen = self.terminal("--sysfs", "sys", "-d.2", env=self.env, size=(120, 40))
        screen.sees("Other subnets, through demo3/1", "1 ERROR")
        screen.type("S")
        screen.sees(r"\A.*2 ERRORS", "on demo3/1: oss2")
        screen.type("S")
        screen.sees(r"\Aibfabtop  demo3/1", "on demo0/1: gpu05")
        screen.type("8")
        screen.sees("OTHER SUBNETS", r"gpu01 .* 8 links, \d+", "gpu05 .* 8 links, narrow")


class Jobs(Case):
    def squeue(self, script):
        self.write("squeue", f"#!/bin/sh\necho asked >>asked\n{script}\n")
        (self.directory / "squeue").chmod(0o755)
        return {**demo_umad("gpu"), "PATH": f"{self.directory}:{self.environment['PATH']}"}

    def test_incidents_name_jobs_and_recordings_keep_them(self):
        """The fixture is what squeue 22.05 printed."""
        self.write("hostile", "x\n7|a\x1b[2J|gpu05\n8|b|gpu[1\n")
        env = self.squeue(f"cat {FIXTURES}/squeue.txt hostile")
        live = self.reports("--record", "run", env=env, count=5)[-1]
        (narrow,) = found(live, "degraded_width")
        self.assertRegex(narrow["text"], r"It affects jobs 1 \(root\), 7 \(a[^\x1b]*\)\.$")
        self.assertEqual((self.directory / "asked").read_text(), "asked\n")
        self.assertEqual(self.reports("--replay", "run", count=5)[-1], live)
        for source in ([], ["--replay", "run"]):
            self.assertEqual(self.report("--job", "1", *source, env=env)["hosts"]["count"], 6)
            self.assertIn("no such job", self.refusal("--job", "99", "-d.1", *source, env=env))

    def test_neither_a_variable_nor_the_job_asked_about_hides_other_jobs(self):
        env = self.squeue('echo "$*" >arguments; env >variables; echo "7|a|gpu[01-02]"')
        env.update(SQUEUE_USERS="me", SQUEUE_PARTITION="debug", SLURM_CONF="/site/slurm.conf")
        self.assertEqual(self.report("--job", "7", env=env)["hosts"]["count"], 2)
        self.assertNotIn("--jobs", (self.directory / "arguments").read_text())
        variables = (self.directory / "variables").read_text()
        self.assertNotIn("SQUEUE_", variables)
        self.assertIn("SLURM_CONF=/site/slurm.conf", variables)

    def test_an_squeue_that_fails_or_hangs_costs_nothing(self):
        for script in ("exit 1", "sleep 600"):
            done = self.call(PROGRAM, "-n2", "-d.1", env=self.squeue(script))
            self.assertEqual(done.stderr, "")
        self.assertIn("squeue failed", self.refusal("--job", "1", env=self.squeue("exit 1")))

    def test_a_failing_squeue_is_in_the_log_and_the_journal(self):
        env = self.squeue("echo 'Munge encode failed' >&2; exit 1")
        journal = self.directory / "journal"
        with journal.open("w") as stream:
            env["JOURNAL_STREAM"] = f"{journal.stat().st_dev}:{journal.stat().st_ino}"
            self.start(PROGRAM, "-d.1", "--log=log", env=env, stdout=subprocess.DEVNULL,
                       stderr=stream)
        for path in (journal, self.directory / "log"):
            until(lambda: path.exists() and "status 1: Munge encode failed" in path.read_text(),
                  path)

    def test_the_hosts_view_has_the_jobs(self):
        screen = self.terminal("--demo=gpu", "-d.2", size=(100, 30))
        screen.sees(r"job 8812 \(train\)")
        screen.type("8")
        self.assertNotIn("straggler", screen.sees("JOB", r"gpu09 +8840:infer", "gpu13 .* 0%"))

    def test_one_slow_rail_is_a_straggler_live_and_in_the_summary(self):
        form = ("--job", "8812", "--format=json")
        done = self.call(PROGRAM, "--demo=gpu", "-d.2", "--record=run", *form, "--", "sleep", "1")
        replay = self.call(PROGRAM, "--replay", "run", "--summary", *form)
        for text in (done.stderr, replay.stdout):
            (report,) = (r for r in map(json.loads, text.splitlines()) if found(r, "straggler"))
            (straggler,) = found(report, "straggler")
            self.assertIn("gpu05 mlx5_3 moved 25%", straggler["text"])
            self.assertEqual((report["scope"], report["command"]["status"]), ("run", 0))
        self.assertIn("--compare", self.refusal("--replay", "run", "--replay", "run"))


class Comparing(Host):
    def record(self, name, words):
        """Gives the seconds that it took, of which the command had at least 0.5."""
        files = "sys/class/infiniband/mlx5_%d/ports/1/counters/port_xmit_data"
        self.call("sh", "-c", "; ".join(f"echo 0 >{files % n}" for n in words))
        began = time.monotonic()
        self.call(PROGRAM, "--local", "--sysfs", "sys", "--record", name, "--", "sh", "-c",
                  "sleep 0.5; " + "; ".join(f"echo {words[n]} >{files % n}" for n in words))
        return time.monotonic() - began

    def test_the_largest_difference_comes_first_with_the_incidents_of_one_run(self):
        good = self.record("good", {4: 10**9, 5: 10**9})
        self.put("mlx5_5", {"device/current_link_width": 4})
        bad = self.record("bad", {4: 10**9, 5: 10**8})
        result = json.loads(self.call(PROGRAM, "--compare", "good", "bad", "--format=json").stdout)
        rail = result["rails"][0]
        self.assertEqual(rail["name"], "mlx5_5")
        for run, rate, moved, took in zip(result["runs"], rail["bytes_per_second"], (4e9, 4e8),
                                          (good, bad)):
            for seconds in (run["seconds"], moved / rate):
                self.assertTrue(0.5 <= seconds <= took, (seconds, took))
        self.assertEqual([[incident["id"].split(":")[0] for incident in run["own_incidents"]]
                          for run in result["runs"]], [[], ["pcie_degraded"]])
        self.assertRegex(self.call(PROGRAM, "--compare", "good", "bad").stdout,
                         r"RAIL .*\nmlx5_5 .* -\d\d%")
