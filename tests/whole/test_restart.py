"""A recorder that is stopped and started again, and --forget."""

import json
import shutil

from harness import FIXTURES, PROGRAM, Case, until


def incidents(report, *kinds):
    return {f["id"]: f["since"] for f in report["findings"]
            if f["severity"] != "info" and not f["part_of"] and f["kind"] in kinds}


class Restart(Case):
    LASTING = ("degraded_width", "degraded_speed")

    def record(self, scenario="cluster"):
        return self.report(f"--demo={scenario}", "--record-dir", "d", "--log", "log", count=2)

    def test_incidents_keep_their_id_and_since_and_are_logged_once(self):
        before = incidents(self.record(), *self.LASTING)
        self.assertTrue(before)
        after = self.record()
        self.assertEqual(incidents(after, *self.LASTING), before)
        replayed = self.call(PROGRAM, "--replay", "d", "--format", "json").stdout.splitlines()
        self.assertEqual(json.loads(replayed[-1])["findings"], after["findings"])
        log = (self.directory / "log").read_text()
        self.assertIn("Watching goes on after a gap", log)
        lasting = next(f for f in after["findings"] if f["id"] in before)
        self.assertEqual(log.count(lasting["text"]), 1)

    def test_a_replay_steps_back_across_a_restart(self):
        for delay, count in (("0.1", "3"), ("0.2", "1")):
            self.call(PROGRAM, "--demo=back-to-back", "--record-dir", "d", "-d", delay, "-n", count)
        screen = self.terminal("--replay", "d")
        screen.sees("REPLAY")
        screen.type("n")
        screen.sees("the end", "every 0.2 s")
        screen.type(",")
        screen.sees("REPLAY, paused", "every 0.1 s")

    def test_another_fabric_starts_afresh(self):
        self.record()
        fresh = self.report("--demo=back-to-back")
        self.assertEqual(len(self.record("back-to-back")["ports"]), len(fresh["ports"]))
        self.assertIn("another fabric", (self.directory / "log").read_text())

    def test_a_released_recording_is_resumed(self):
        (self.directory / "d").mkdir()
        shutil.copy(FIXTURES / "version-2.ibrec",
                    self.directory / "d/ibfabtop-20200101T000000.000Z.ibrec")
        old = self.call(PROGRAM, "--replay", "d", "--format", "json").stdout.splitlines()
        before = incidents(json.loads(old[-1]), *self.LASTING)
        self.assertTrue(before)
        self.assertEqual(incidents(self.record(), *self.LASTING), before)

    def test_forget_reaches_a_running_recorder(self):
        self.start(PROGRAM, "--demo=churn:32", "--record-dir", "d", "-d", "0.2", "--log", "log",
                   "-o", "/dev/null")
        command = (PROGRAM, "--forget", "all", "--record-dir", "d")
        until(lambda: "<->" in self.call(*command, status=None).stdout, "a link that has been down")
        until(lambda: "is forgotten" in (self.directory / "log").read_text(), "the recorder")

    def test_forget_says_why_it_does_nothing(self):
        self.assertIn("--record-dir", self.refusal("--forget", "all"))
        self.assertIn("No such file", self.refusal("--forget", "all", "--record-dir", "d"))
        self.assertIn("no recording", self.refusal("--forget", "all", "--record-dir", "."))
        host = self.record("back-to-back")["ports"][0]["node"].split()[0]
        self.assertIn("knows no host", self.refusal("--forget", "nobody", "--record-dir", "d"))
        self.assertIn("is missing", self.refusal("--forget", host.upper(), "--record-dir", "d"))
