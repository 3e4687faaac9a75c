"""What scripts see: reports, verdicts, commands, recordings and references."""

import csv
import gzip
import io
import json
import os
import random
import resource
import signal
import socket
import subprocess
import time
import urllib.request

from harness import FIXTURES, PATIENCE, PROGRAM, Case, alarms, found, port, until

HOSTILE = ['=1+1', ' @SUM(A1)', 'a;=cmd', 'say "hi", \\ now', '\x1b[31mred', '%s%n', '計算 7']


def limit_files_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class Reports(Case):
    def hostile_files(self):
        paths = []
        for second in (1, 2):
            table = io.StringIO()
            writer = csv.writer(table, quoting=csv.QUOTE_NONNUMERIC)
            writer.writerow(["timestamp", "node_guid", "port_num", "node_description",
                             "PortXmitDataExtended"])
            for index, name in enumerate(HOSTILE):
                writer.writerow([1700000000 + second, index + 1, 1, name, 2**63 + second])
            paths += ["--load", self.write(f"{second}.csv", table.getvalue())]
        return paths

    def test_the_first_report_does_not_repeat_its_findings_as_events(self):
        run = ("--demo=back-to-back", "-b", "-n1", "-d.1")
        report = json.loads(self.call(PROGRAM, *run, "--format=json").stdout)
        self.assertEqual({event["kind"] for event in report["events"]}, {"finding_began"})
        text = self.call(PROGRAM, *run).stdout
        self.assertIn("Findings", text)
        self.assertNotIn("Events", text)

    def test_bad_usage_is_one_message(self):
        for arguments, words in (
                (["--nonsense"], "unknown option --nonsense"), (["-d", "0"], "--delay"),
                (["-n"], "needs a value"), (["--format", "xml"], "'xml' is not text"),
                (["--demo=x"], "back-to-back"), (["--demo", "stray"], "unexpected 'stray'"),
                (["--hosts", "a[1"], "bracket"), (["--expect-speed", "fast"], "SDR..XDR"),
                (["--clear-saturated"], "--allow-writes"), (["--load", "no"], "No such file"),
                (["--demo", "--link", "leaf01"], "fits 21 ports"),
                (["--demo", "-o", "no/such"], "No such file")):
            self.assertIn(words, self.refusal(*arguments))
        self.assertNotIn("SECRET", self.refusal("-y", "SECRET"))

    def test_a_switch_gives_its_sensors_in_json_and_metrics(self):
        def sensors(report):
            return port(report, "leaf01", 1)["sensors"]
        report = self.follow("--demo")(lambda r: sensors(r) and sensors(r)["fans_rpm"])
        self.assertEqual(sensors(report)["fans_rpm"], [6050, 6100, 6150, 6200])
        self.assertNotIn("sensors", port(report, "gpu017 mlx5_0"))
        self.start(PROGRAM, "--demo", "-d", "0.2", "--format", "prometheus", "-o", "fabric.prom")
        path = self.directory / "fabric.prom"
        until(lambda: path.exists() and 'node="leaf01",fan="4"} 6200\n' in path.read_text(),
              "a fan")
        degrees = sensors(report)["temperature_c"]
        self.assertRegex(path.read_text(),
                         rf'switch_temperature_celsius{{guid="\w+",node="leaf01"}} {degrees:g}\n')

    def test_the_demo_has_every_suspect_within_seconds(self):
        wanted = {"slow_receiver", "physical_errors", "unresponsive", "link_down",
                  "degraded_width", "degraded_speed", "cannot_join", "pcie_degraded"}
        report = self.follow("--demo")(lambda r: wanted <= set(alarms(r))
                                       and found(r, "oversubscribed"))
        ratios = [row["congestion_ratio"] for row in report["ports"]]
        known = [ratio for ratio in ratios if ratio is not None]
        self.assertEqual(ratios, sorted(known, reverse=True) + [None] * (len(ratios) - len(known)))

    def test_top_gives_the_first_ports_of_the_whole_report_on_a_large_fabric(self):
        self.report("--demo=fat-tree:128", "--record", "tape")
        whole = self.report("--replay", "tape")["ports"]
        self.assertGreater(len(whole), 700)
        for top in (1, 20, 300, 5000):
            self.assertEqual(self.report("--replay", "tape", "--top", top)["ports"], whole[:top])

    def test_top_filter_hosts_link_and_names_narrow_a_report(self):
        cut = self.report("--demo", "--top", 3)
        self.assertEqual(len(cut["ports"]), 3)
        self.assertGreater(len(cut["findings"]), 10)
        self.assertEqual(len(self.report("--demo", "--filter", "LEAF02/1")["ports"]), 2)
        hosts = self.report("--demo", "--hosts", "gpu[015-018],nobody")
        self.assertEqual(len(hosts["ports"]), 8)
        self.assertEqual((hosts["hosts"]["stragglers"], hosts["hosts"]["unmatched"]),
                         (["gpu017"], ["nobody"]))
        row = port(hosts, "gpu017 mlx5_0")
        names = self.write("names", f'{row["guid"]} "renamed"\n')
        for link in ("renamed/1", f"{row['guid']}/1", f"{row['lid']}/1"):
            report = self.report("--demo", "--link", link, "--node-name-map", names)
            self.assertEqual({p["node"] for p in report["ports"]}, {"renamed", "leaf02"})

    def test_check_gives_a_verdict_and_never_a_blind_ok(self):
        for status, arguments in (
                (0, ["--demo=fat-tree:8"]), (2, ["--demo"]),
                (1, ["--demo=fat-tree:8", "--threshold", 0.01]),
                (1, ["--demo=fat-tree:8", "--hosts", "gpu0001,absent"]),
                (2, ["--demo=fat-tree:8", "--expect-speed", "XDR"]),
                (3, ["--demo=fat-tree:8", "--filter", "nothing"])):
            done = self.call(PROGRAM, "--check", "-d", 0.1, *arguments, status=status)
            self.assertIn(["OK", "WARNING", "CRITICAL", "UNKNOWN"][status], done.stdout[:20])

    def test_names_stay_text_in_every_form(self):
        files = self.hostile_files()
        self.assertEqual({row["description"] for row in self.report(*files)["ports"]},
                         {name.replace("\x1b", "?") for name in HOSTILE})
        self.assertNotIn("\x1b", self.call(PROGRAM, *files).stdout)
        rows = list(csv.DictReader(io.StringIO(self.call(PROGRAM, *files, "--format=csv").stdout)))
        self.assertLessEqual({"'=1+1", "'@SUM(A1)", "a;'=cmd", 'say "hi", \\ now'},
                             {row["node"] for row in rows})
        self.assertEqual({row["total_PortXmitData"] for row in rows}, {str(2**63 + 2)})
        metrics = self.call(PROGRAM, *files, "--format=prometheus").stdout
        self.call("promtool", "check", "metrics", input=metrics)

    def test_node_exporter_serves_the_metrics(self):
        self.start(PROGRAM, "--demo", "-d", "0.05", "--format", "prometheus", "-o", "fabric.prom")
        metrics = self.directory / "fabric.prom"
        until(metrics.exists, "the first file")
        self.call("promtool", "check", "metrics", input=metrics.read_text())
        with socket.create_server(("127.0.0.1", 0)) as spare:
            address = "127.0.0.1:%d" % spare.getsockname()[1]
        self.start("prometheus-node-exporter", f"--web.listen-address={address}",
                   "--collector.disable-defaults", "--collector.textfile",
                   f"--collector.textfile.directory={self.directory}", stderr=subprocess.DEVNULL)

        def scrape():
            try:
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                return direct.open(f"http://{address}/metrics").read().decode()
            except OSError:
                return None

        until(scrape, "node_exporter")
        for _ in range(10):  # while the file is being replaced
            page = scrape()
            self.assertIn("\nnode_textfile_scrape_error 0\n", page)
            self.assertEqual(page.count("\nibfabtop_port_up{"), 328)
        self.assertRegex(page, r'ibfabtop_port_receive_errors_total{.*"leaf01",port="12"} 912\n')


class Commands(Case):
    def test_a_command_keeps_its_input_output_and_status(self):
        done = self.call(PROGRAM, "--demo", "--", "sh", "-c", "cat; sleep 1.2; exit 7",
                         input="mine\n", status=7)
        self.assertEqual(done.stdout, "mine\n")
        for words in ("exit status 7", "Busiest ports", "PEAK", "slow receiver", "SymbolError"):
            self.assertIn(words, done.stderr)
        self.call(PROGRAM, "--demo", "--", "no-such-program", status=127)
        self.call(PROGRAM, "--demo", "--", "sh", "-c", "kill -PIPE $$", status=141)

    def test_a_signal_reaches_the_command_and_the_report_still_comes(self):
        process = self.start(PROGRAM, "--demo", "--format=json", "-o", "report", "--", "sh", "-c",
                             "trap 'exit 9' TERM; echo running; while sleep 0.1; do :; done")
        process.stdout.readline()
        time.sleep(0.5)  # a shorter interval might set no peak
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(PATIENCE), 9)
        report = json.loads((self.directory / "report").read_text())
        self.assertEqual((report["scope"], report["command"]["status"]), ("run", 9))
        self.assertGreater(report["ports"][0]["peak"]["congestion_ratio"], 1000)

    def test_control_c_at_the_terminal_reaches_the_command_once(self):
        screen = self.terminal("--demo", "-o", "report", "--", "sh", "-c",
                               "trap 'echo caught' INT; echo running; sleep 30; sleep 1; exit 4")
        screen.sees("running")
        screen.type("C-c")
        self.assertEqual(screen.sees("status 4").count("caught"), 1)


class Recordings(Case):
    def test_a_demo_run_and_its_replay_print_the_same(self):
        for form, options in (("json", ["-n", 25]), ("text", ["-n", 3, "--link", "leaf04/5"]),
                              ("json", ["-n", 3, "--route", "gpu005,gpu071"])):
            live = self.call(PROGRAM, "--demo", "-d", 0.2, "--format", form, "--record", "tape",
                             "--overwrite", *options)
            again = self.call(PROGRAM, "--replay", "tape", "--format", form, *options[2:])
            self.assertGreater(len(live.stdout), 5000)
            self.assertTrue(again.stdout == live.stdout and not again.stderr)

    def test_version_1_opens_whole_for_ever(self):
        self.assert_opens_whole("version-1")

    def test_version_2_opens_whole_for_ever(self):
        self.assert_opens_whole("version-2")

    def assert_opens_whole(self, name):
        """Never regenerate these files. Later versions may add fields and diagnose better."""
        expected = json.loads(gzip.decompress((FIXTURES / f"{name}.json.gz").read_bytes()))
        done = self.call(PROGRAM, "--replay", FIXTURES / f"{name}.ibrec", "--format=json")
        reports = [json.loads(line) for line in done.stdout.splitlines()]
        self.assertEqual((len(reports), done.stderr), (len(expected), ""))
        for report, old in zip(reports, expected):
            rows = {(row["guid"], row["port"]): row for row in report["ports"]}
            self.assertEqual((report["time"], len(rows)), (old["time"], old["port_count"]))
            for old_row in old["ports"]:
                row = rows[old_row["guid"], old_row["port"]]
                if row["state"] is None:  # version 1 took a hung adapter's last state for true
                    self.assertEqual(row["node"], "gpu084 mlx5_0")
                    continue
                self.assertEqual({field: row[field] for field in old_row}, old_row)
        self.assertIn("gpu084", found(reports[-1], "unresponsive")[0]["text"])

    def test_an_existing_file_is_kept(self):
        tape = self.write("tape", "precious")
        self.assertIn("--overwrite", self.refusal("--demo", "--record", tape))
        self.refusal("--demo=nonsense", "--record", tape, "--overwrite")
        self.assertIn("overwritten", self.refusal("--replay", tape, "-o", tape))
        self.assertIn("not an ibfabtop recording", self.refusal("--replay", tape))
        self.assertEqual((self.directory / "tape").read_text(), "precious")

    def test_a_full_disk_stops_the_recording_and_not_the_monitor(self):
        live = self.call(PROGRAM, "--demo", "-d", 0.1, "-n", 12, "--format=json", "--top=1",
                         "--record", "tape", preexec_fn=limit_files_to(30000))
        self.assertIn("Recording has paused", live.stderr)
        self.assertEqual(len(live.stdout.splitlines()), 12)
        again = self.call(PROGRAM, "--replay", "tape", "--format=json", "--top=1")
        self.assertTrue(again.stdout and live.stdout.startswith(again.stdout) and not again.stderr)

    def test_a_kill_loses_no_report_that_was_shown(self):
        first = self.follow("--demo", "--record", "tape")
        shown = [first(lambda report: True) for _ in range(3)]
        first.process.kill()
        self.assertEqual(self.reports("--replay", "tape", count=3), shown)


class References(Case):
    def test_a_failed_save_keeps_the_old_reference(self):
        self.call(PROGRAM, "--demo=back-to-back", "--save-reference", "ref")
        before = (self.directory / "ref").read_bytes()
        message = self.refusal("--demo", "--save-reference", "ref", preexec_fn=limit_files_to(4096))
        self.assertIn("File too large", message)
        self.assertEqual((self.directory / "ref").read_bytes(), before)
        self.assertEqual(os.listdir(self.directory), ["ref"])

    def test_a_damaged_cache_gives_a_message_and_no_crash_or_hang(self):
        self.call(PROGRAM, "--demo=fat-tree:2", "--save-reference", "ref")
        sound, pick = (self.directory / "ref").read_bytes(), random.Random(1)
        self.write("x", sound[:999])
        self.assertIn("damaged", self.refusal("--demo", "--reference", "x"))
        statuses = set()
        for _ in range(40):
            damaged = bytearray(sound)
            for _ in range(pick.choice((1, 3, 30))):
                damaged[pick.randrange(4, len(damaged))] = pick.randrange(256)
            statuses.add(self.call(PROGRAM, "--demo=fat-tree:2", "-n1", "-d.01", "--reference",
                                   self.write("x", damaged), status=None).returncode)
        self.assertEqual(statuses, {0, 3})
