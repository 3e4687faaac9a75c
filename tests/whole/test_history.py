"""Left running: logs, folders of recordings, followers, and the way back to a moment."""

import json
import os
import re
import resource
import signal
import subprocess
import time

from harness import BUILD, PROGRAM, Case, alarms, until

NIGHT = 1798077600  # 2026-12-24 02:00 in UTC


class History(Case):
    def setUp(self):
        super().setUp()
        self.environment["TZ"] = "UTC0"
        self.folder = self.directory / "kept"

    def files(self, pattern="*.ibrec"):
        return sorted(self.folder.glob(pattern))

    def record_past(self, scenario, began, seconds):
        self.call(BUILD / "tests/record_past", "kept", scenario, began, seconds)

    def recorder(self, *arguments, scenario="back-to-back", **options):
        process = self.start(PROGRAM, f"--demo={scenario}", "-d.1", "--format=json", "-o", "live",
                             "--record-dir", "kept", *arguments, **options)
        self.await_recording()
        return process

    def await_recording(self):
        until(lambda: self.call(PROGRAM, "--follow", "kept", "-n1", status=None).returncode == 0,
              "a recording to follow")

    def live_reports(self):
        """The last line may be half written."""
        return [json.loads(line) for line in (self.directory / "live").read_text().split("\n")[:-1]]

    def replayed(self, *arguments):
        done = self.call(PROGRAM, "--replay", "kept", "--format=json", *arguments)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def test_a_log_is_appended_to_and_reopened(self):
        log = self.directory / "events"
        log.write_text("earlier\n")
        recorder = self.recorder("--log", log)
        until(lambda: "finding_began" in log.read_text(), "an event")
        self.assertRegex(log.read_text(), r"^earlier\n20\d\d-\d\d-\d\dT[\d:]{8}\+0000 \w+ \S")
        log.rename(self.directory / "events.1")
        recorder.send_signal(signal.SIGHUP)
        until(lambda: log.exists() and len(self.files()) == 2, "new files")
        self.assertIsNone(recorder.poll())

    def test_events_go_to_the_journal_only_if_it_listens(self):
        for listens in (True, False):
            with open(self.directory / "stream", "w+") as stream:
                status = os.fstat(stream.fileno())
                journal = {"JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino * listens}"}
                self.start(PROGRAM, "--demo", "-n1", "-d.1", stdout=subprocess.DEVNULL,
                           stderr=stream, env=journal).wait()
                stream.seek(0)
                self.assertEqual(set(re.findall(r"<(\d)>finding_began ", stream.read())),
                                 {"3", "4"} if listens else set())

    def test_a_kill_loses_no_report_and_a_restart_goes_on(self):
        reported = []
        for _ in range(2):
            self.write("live", "")
            recorder = self.recorder()
            until(lambda: len(self.live_reports()) > 1, "reports of this run")
            self.assertIn("another ibfabtop", self.refusal("--demo", "--record-dir", "kept"))
            recorder.kill()
            recorder.wait()
            reported += self.live_reports()
        self.assertGreater(len(reported), 2)
        self.assertLessEqual({report["time"] for report in reported},
                             {report["time"] for report in self.replayed()})

    def test_recording_pauses_while_nothing_can_be_written_and_then_goes_on(self):
        recorder = self.recorder("-o", "/dev/null", stderr=subprocess.PIPE)
        resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (1, -1))
        self.assertIn("Recording has paused", recorder.stderr.readline())
        resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (-1, -1))
        self.assertIn("Recording goes on", recorder.stderr.readline())
        self.await_recording()

    def test_old_files_are_thinned_and_still_replay(self):
        self.record_past("back-to-back", int(time.time()) - 2 * 86400, 3700)
        whole = self.files()[0].stat().st_size
        for hours_ago in range(20, 47):  # a file's age is what has been recorded since
            began = time.gmtime(time.time() - hours_ago * 3600)
            (self.folder / time.strftime("ibfabtop-%Y%m%dT%H%M%S.000Z.ibrec", began)).touch()
        self.recorder()
        thin = until(lambda: self.files("*.thin.ibrec"), "thinning")[0]
        self.assertLess(thin.stat().st_size, whole / 5)
        self.assertIn("degraded_width", alarms(self.replayed("-n1", "--at=-47.5h")[0]))

    def test_a_follower_lives_through_rotation_and_is_told_of_the_end(self):
        recorder = self.recorder("--keep", "20kB")
        follower = self.follow("--follow", "kept", stderr=subprocess.PIPE)
        times, first = [], self.files()[0]
        follower(lambda report: times.append(report["time"]) or
                 (len(times) > 30 and not first.exists()))
        recorder.terminate()
        follower.process.stdout.read()
        self.assertEqual(follower.process.wait(), 3)
        self.assertIn("stopped at", follower.process.stderr.read())
        with open(self.directory / "live") as reports:
            live = [json.loads(line)["time"] for line in reports]
        self.assertEqual(times, live[live.index(times[0]):][:len(times)])
        check = self.call(PROGRAM, "--follow", "kept", "--check", status=3)
        self.assertIn("stopped at", check.stderr)

    def test_a_dead_recorder_whose_clock_was_ahead_passes_no_check(self):
        self.record_past("fat-tree:8", int(time.time()) + 7200, 5)
        check = self.call(PROGRAM, "--follow", "kept", "--check", status=3)
        self.assertIn("clock has not reached", check.stderr)

    def test_at_finds_a_moment_after_the_clock_was_set_back(self):
        self.record_past("back-to-back", NIGHT + 7200, 100)
        self.record_past("back-to-back", NIGHT, 100)
        for moment in (NIGHT + 50, NIGHT + 7250):
            (report,) = self.replayed("-n1", f"--at=@{moment}")
            self.assertAlmostEqual(report["time"], moment + 0.5, delta=0.5)

    def test_a_long_path_is_not_cut(self):
        folder = self.directory.joinpath(*["d" * 200] * 6)
        folder.mkdir(parents=True)
        for option, name in (("--record", "run"), ("--record-dir", "kept"), ("--bundle", "case")):
            self.call(PROGRAM, "--demo=back-to-back", "-n1", "-d.1", option, folder / name)
            self.call(PROGRAM, "--load" if option == "--bundle" else "--replay", folder / name)
        self.assertEqual(len(list(self.directory.glob("d*/d*/d*/d*/*"))), 1)
        self.assertIn("name too long", self.refusal("--demo", "--record-dir", "d/" * 2100))

    def test_the_service_writes_metrics_every_15_s_and_when_it_ends(self):
        metrics = self.directory / "metrics"
        service = self.start(PROGRAM, "--demo=back-to-back", "-d.05", "--record-dir=kept",
                             "--format=prometheus", "-o", metrics)
        until(metrics.exists, "the first metrics")
        first, written = metrics.read_text(), time.monotonic()
        self.call(PROGRAM, "--follow=kept", "-n5")
        self.assertTrue(metrics.read_text() == first or time.monotonic() - written > 10)
        service.terminate()
        self.assertEqual(service.wait(), 0)
        self.assertNotEqual(metrics.read_text(), first)

    def test_without_an_adapter_it_follows_the_service_while_that_is_fresh(self):
        if os.path.exists("/sys/class/infiniband_mad"):
            self.skipTest("this host has an adapter")
        self.record_past("back-to-back", NIGHT, 5)
        service = {"IBFABTOP_FOLDER": "kept"}
        self.refusal("-n1", env=service)
        self.recorder()
        self.assertIn("kept", self.call(PROGRAM, "-n1", env=service).stderr)

    def test_without_an_adapter_it_follows_a_service_of_several_subnets(self):
        if os.path.exists("/sys/class/infiniband_mad"):
            self.skipTest("this host has an adapter")
        self.recorder(scenario="gpu")
        until(lambda: len({report["subnet"]["label"] for report in self.live_reports()}) == 2,
              "both subnets' reports")
        done = self.call(PROGRAM, "--check", env={"IBFABTOP_FOLDER": "kept"}, status=None)
        self.assertRegex(done.stdout, r"\AFABRIC \w+: .* on 2 subnets")
        self.assertIn("follows the recording in kept", done.stderr)

    def test_at_gives_the_reports_that_a_whole_replay_does(self):
        self.record_past("cluster", NIGHT, 125)
        whole = self.replayed("--top=5")
        sought = self.replayed("--top=5", "--at", "02:02")
        self.assertEqual(sought, [report for report in whole if report["time"] >= NIGHT + 120])
        self.assertEqual(len(sought), 5)
        self.assertIn("after the end", self.refusal("--replay", "kept", "--at", "2026-12-25"))

    def test_the_screen_goes_to_a_time_and_to_an_event(self):
        self.record_past("cluster", NIGHT, 700)
        screen = self.terminal("--replay", "kept", "--at", "02:10")
        screen.sees("REPLAY, paused", "02:10:00", "slow receiver")
        screen.type(",")
        screen.sees("02:09:59")
        screen.type(*"," * 12, ".")
        screen.sees(r"\A.*02:09:48", "REPLAY, paused")
        screen.type("T", "02:05", "Enter")
        screen.sees("02:05:00", "paused")
        screen.type("6", "/", "gpu009", "Enter")
        screen.sees("02:11:10  gpu009")
        screen.type("j", "j", "Enter")
        screen.sees(r"\A.*02:11:1[01]", "gpu009", "width supported")

    def test_the_screen_opens_a_folder_at_its_end_and_plays_a_file_from_its_start(self):
        self.record_past("back-to-back", NIGHT - 7200, 600)
        self.record_past("back-to-back", NIGHT, 600)
        screen = self.terminal("--replay", "kept")
        screen.sees("REPLAY, the end", r"\A.*02:09:59")
        screen.type(",")
        screen.sees("REPLAY, paused", r"\A.*02:09:58")
        screen.type("q")
        self.terminal("--replay", self.files()[0]).sees("REPLAY", r"\A.*00:00:\d\d")
        self.assertLess(self.replayed("-n1")[0]["time"], NIGHT - 7190)

    def test_a_follower_steps_into_the_past_and_returns(self):
        recorder = self.recorder()
        screen = self.terminal("--follow", "kept")
        screen.sees("FOLLOWING")
        screen.type(",")
        screen.sees("THE PAST")
        screen.type("n")
        screen.sees("FOLLOWING")
        recorder.terminate()
        screen.sees("stopped at")
