"""Silences from a script, their ends, and rules that match nothing."""

import os
import signal
import subprocess
import time
import unittest

from harness import PROGRAM, Case, found, until

GPU017 = ("--demo", "--hosts", "gpu017", "--ignore", "ignore")


class Scripts(Case):
    def silence(self, *arguments, **options):
        return self.call(PROGRAM, "--ignore", "ignore", *arguments, **options).stdout

    def test_a_rule_is_added_and_lifted_through_a_link(self):
        real = self.directory / "real"
        before = "# ours\n0x02de300200000620/5 degraded_width # leaf02/5 <-> gpu017 mlx5_0: old\n"
        real.write_text(before)
        real.chmod(0o640)
        (self.directory / "ignore").symlink_to("real")
        self.silence("--silence", "gpu017", "--reason", "ticket 41\n* # all",
                     env={"SUDO_USER": "some one"})
        self.assertRegex(real.read_text()[len(before):],
                         r"\Agpu017 until=\S+ by=some_one at=\S+ # ticket 41 \* # all\n\Z")
        self.assertIn("1 silenced", self.call(PROGRAM, *GPU017, "--check", "-d.1").stdout)
        self.assertIn("An earlier rule", self.silence("--silence", "gpu017", "--for", "1h"))
        self.assertEqual(self.silence("--unsilence", "GPU017").count("Lifted"), 2)
        self.assertEqual(real.read_text(), before)
        self.silence("--unsilence", "leaf02/5")
        self.assertEqual((real.read_text(), real.stat().st_mode & 0o777), ("# ours\n", 0o640))

    def test_writers_at_once_lose_nothing(self):
        self.write("ignore", "".join(f"old{n}\n" for n in range(8)))
        writers = [self.start(PROGRAM, "--ignore", "ignore", *arguments) for n in range(8)
                   for arguments in (("--silence", f"new{n}"), ("--unsilence", f"old{n}"))]
        self.assertEqual([writer.wait() for writer in writers], [0] * 16)
        lines = (self.directory / "ignore").read_text().splitlines()
        self.assertEqual(sorted(line.split()[0] for line in lines), [f"new{n}" for n in range(8)])

    def test_what_cannot_be_done_is_refused(self):
        self.write("ignore", "")
        self.assertIn("--ignore FILE", self.refusal("--silence", "h1"))
        for arguments, cause in ((("--silence", "h1 bad cable"), "physical_errors."),
                                 (("--silence", "h1\n*"), "line break"),
                                 (("--silence", "h1", "-n1"), "nothing else"),
                                 (("--unsilence", "h1"), "no rule for h1"),
                                 (("--reason", "x"), "needs --silence"),
                                 (("--for", "never"), "needs --silence")):
            self.assertIn(cause, self.refusal("--ignore", "ignore", *arguments))
        self.assertEqual((self.directory / "ignore").read_text(), "")

    def test_the_settings_may_name_a_file_that_is_not_there_yet(self):
        settings = ("--settings", self.write("conf", "ignore = ignore\n"))
        self.assertIn("with no end",
                      self.call(PROGRAM, *settings, "--silence", "h1", "--for", "never").stdout)
        self.assertRegex((self.directory / "ignore").read_text(), r"\Ah1 by=")

    def test_a_rule_that_matches_nothing_is_named_and_leaves_the_verdict(self):
        self.write("ignore", "gpu017\nleaf4/4\nleaf03/1\ngone until=2001-01-01\n")
        sentence = "The ignore rule leaf4/4 matches nothing; the nearest is leaf04/4."
        done = self.call(PROGRAM, *GPU017, "--check", "-d.1", "--log", "log")
        self.assertIn(sentence, done.stdout)
        self.assertEqual(done.stdout.count("matches nothing"), 1)
        self.assertIn(sentence, (self.directory / "log").read_text())
        self.assertEqual(self.report(*GPU017)["unmatched_rules"],
                         [{"rule": "leaf4/4", "text": sentence}])

    def test_a_replay_is_judged_by_its_own_time(self):
        times = [r["time"] for r in self.reports("--demo", "--record", "r", count=8)]
        end = int(times[1]) + 1
        self.write("ignore", time.strftime("gpu017 until=%FT%TZ", time.gmtime(end)))
        for report in self.reports("--replay", "r", "--ignore", "ignore", "--hosts", "gpu017",
                                   count=8):
            self.assertEqual(found(report, "degraded_width")[0]["silenced"], report["time"] < end)

    def test_a_recorder_follows_the_file_as_it_comes_goes_bad_and_goes(self):
        recorder = self.start(PROGRAM, *GPU017, "--record-dir", "d", "--log", "log", "-d.3",
                              "-o", os.devnull, stderr=subprocess.DEVNULL)
        log = self.directory / "log"

        def logs(text):
            until(lambda: log.exists() and text in log.read_text(),
                  lambda: f"{text} in {log.read_text()}")

        logs("leaf02/5")
        self.silence("--silence", "gpu017")
        logs("silenced after")
        self.write("ignore", "gpu017 bad cable\n")
        logs("physical_errors. The rules stay as they were.")
        (self.directory / "ignore").unlink()
        logs("was removed")
        recorder.send_signal(signal.SIGTERM)
        recorder.wait()
        after = log.read_text().split("was removed")
        self.assertEqual(after[0].count("stay as they were"), 1)
        self.assertRegex(after[1], "finding_began.*gpu017")


if __name__ == "__main__":
    unittest.main()
