"""Subnets that turn up after the start, and the recordings of former ones."""

import json
import re
import subprocess
import time

from harness import BUILD, PROGRAM, Case, demo_umad, until

DAY = 86400
JANUARY = 1767225600


def label(report):
    return report["subnet"]["label"]


class Live(Case):
    """demo0 and demo2 lead to the compute subnet, and demo3 to storage."""

    env = demo_umad("gpu", "b200")
    host = ("--sysfs", "sys", "-d.1", "--top=1")

    def setUp(self):
        super().setUp()
        (self.directory / "sys/class/infiniband/bridge0/device").mkdir(parents=True)
        self.write("sys/class/infiniband/bridge0/device/vpd", "SMDL=SW_MNG")

    def run_on(self, *arguments):
        first = self.follow(*self.host, *arguments, env=self.env, stderr=subprocess.PIPE)
        first(lambda report: True)
        return first

    def remove(self, name):
        (self.directory / name).unlink()

    def start_recorder(self, adapters):
        return self.start(PROGRAM, *self.host, "-C", adapters, "--record-dir=kept", env=self.env,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)

    def verdict(self):
        return self.call(PROGRAM, "--follow=kept", "--check", status=None).stdout

    def test_all_picks_up_a_port_that_was_down_or_absent_and_records_it(self):
        for state in ("down", "absent"):
            self.write(f"{state}-demo3", "")
            first = self.run_on("-C", "all", "--record-dir", state)
            self.remove(f"{state}-demo3")
            late = first(lambda report: label(report) == "demo3/1")
            self.assertEqual(late["fabric"]["links"], 20)
            self.stop(first.process)
            self.assertEqual(label(self.report("--replay", f"{state}/subnet-demo3-1")), "demo3/1")

    def test_a_list_waits_for_an_absent_adapter_which_keeps_its_label(self):
        self.write("absent-demo3", "")
        options = ("-C", "demo3, demo0", "--label", "storage, compute")
        self.assertIn("no adapter is called 'demo3'",
                      self.refusal(*self.host, *options, "--check", env=self.env))
        first = self.run_on(*options)
        self.assertIn("not watched: no adapter is called 'demo3'", first.process.stderr.readline())
        self.remove("absent-demo3")
        self.assertEqual(first(lambda report: label(report) != "compute")["fabric"]["links"], 20)
        first(lambda report: label(report) == "storage")

    def test_the_screen_picks_up_a_port(self):
        self.write("down-demo3", "")
        screen = self.terminal(*self.host, "-C", "all", env=self.env, size=(120, 40))
        screen.sees("1 ERROR")
        self.remove("down-demo3")
        screen.sees("on demo3/1: oss2")

    def test_a_second_port_on_a_watched_subnet_is_opened_only_once(self):
        self.write("opened", "")
        first = self.run_on("-C", "all")
        began = time.time()
        first(lambda report: report["time"] > began + 2.5 or label(report) == "demo2/1")
        self.assertEqual(sorted((self.directory / "opened").read_text().split()),
                         ["demo0", "demo2", "demo3"])

    def test_two_ports_that_come_up_on_one_subnet_leave_one_set_of_metrics(self):
        metrics = self.directory / "metrics"

        def links():
            text = metrics.read_text() if metrics.exists() else ""
            return sorted(re.findall(r'^ibfabtop_links{subnet="(.*)"} (\d+)', text, re.M))

        for device in ("demo0", "demo2"):
            self.write(f"down-{device}", "")
        self.start(PROGRAM, *self.host, "-C", "demo0,demo2,demo3", "--format=prometheus", "-o",
                   metrics, env=self.env)
        until(lambda: links() == [("demo0/1", "0"), ("demo2/1", "0"), ("demo3/1", "20")], links)
        self.remove("down-demo2")
        until(lambda: ("demo2/1", "160") in links(), links)
        self.remove("down-demo0")
        until(lambda: links() == [("demo0/1", "160"), ("demo3/1", "20")], links)

    def test_a_follower_picks_up_a_new_subnet(self):
        self.write("down-demo3", "")
        self.start_recorder("all")
        until(lambda: "CRITICAL" in self.verdict(), self.verdict)
        first = self.follow("--follow=kept", "--top=1")
        first(lambda report: True)
        self.remove("down-demo3")
        first(lambda report: label(report) == "demo3/1")

    def test_a_follower_passes_over_a_former_subnet_but_not_over_a_lost_one(self):
        recorder = self.start_recorder("all")
        until(lambda: "on 2 subnets" in self.verdict(), self.verdict)
        self.write("unplugged", "")
        until(lambda: "subnet-demo3-1 stopped" in self.verdict(), self.verdict)
        self.stop(recorder)
        for adapters in ("demo0,demo2", "demo0"):
            recorder = self.start_recorder(adapters)
            until(lambda: "seen from demo0/1" in self.verdict(), self.verdict)
            self.assertNotIn("demo3", self.verdict())
            self.stop(recorder)


class Recorded(Case):
    """Each recording lasts 20 s, on a day of its own."""

    def record(self, folder, scenario, day):
        (self.directory / folder).mkdir(parents=True, exist_ok=True)
        self.call(BUILD / "tests/record_past", folder, scenario, JANUARY + day * DAY, 20)

    def days(self, *arguments):
        done = self.call(PROGRAM, "--replay", "run[1]", "--format=json", "--top=1", *arguments)
        return {int(json.loads(line)["time"] - JANUARY) // DAY for line in done.stdout.splitlines()}

    def setUp(self):
        super().setUp()
        self.record("run[1]", "back-to-back", 0)
        self.record("run[1]/subnet-a-1", "back-to-back", 1)
        self.record("run[1]/subnet-b-1", "back-to-back", 2)
        (self.directory / "run[1]/subnet-empty-1").mkdir()

    def replace_own_files(self, scenario, day):
        for path in (self.directory / "run[1]").glob("*.ibrec"):
            path.unlink()
        self.record("run[1]", scenario, day)

    def test_nothing_hides_anything_else(self):
        self.assertEqual(self.days(), {0, 1, 2})
        self.replace_own_files("back-to-back", 3)
        self.assertEqual(self.days(), {1, 2, 3})

    def test_at_finds_the_moment_in_whichever_holds_it(self):
        self.assertEqual(self.days(f"--at=@{JANUARY + DAY + 5}"), {1, 2})
        self.record("run[1]", "back-to-back", 3)
        for day in range(4):
            self.assertEqual(self.days(f"--at=@{JANUARY + day * DAY + 5}", "-n1"), {day})
        self.assertEqual(self.days("--at=-10s"), {3})
        self.assertEqual(self.days("--at=-86410s", "-n1"), {2})
        self.assertIn("after the end",
                      self.refusal("--replay", "run[1]", f"--at=@{JANUARY + 4 * DAY}"))

    def test_the_screen_opens_on_the_newest(self):
        self.replace_own_files("storage", 3)
        (self.directory / "run[1]").rename(self.directory / "run")
        self.terminal("--replay", "run", size=(120, 40)).sees("oss2")

    def test_a_follower_names_the_newest_when_nothing_is_recorded_any_more(self):
        self.assertIn("subnet-b-1 stopped", self.refusal("--follow", "run[1]", "--check"))


class LongPaths(Case):
    def test_a_recording_goes_to_the_file_that_was_named(self):
        folder = "/".join(["d" * 200] * 6)
        (self.directory / folder).mkdir(parents=True)
        live = self.report("--demo=back-to-back", "--record", f"{folder}/run")
        self.assertTrue((self.directory / folder / "run").exists())
        self.assertEqual(self.report("--replay", f"{folder}/run"), live)
