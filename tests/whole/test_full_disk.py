"""The service on a small file system of its own, which really fills."""

import errno
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

from harness import BUILD, PROGRAM, Case, until

SIZE = 8 << 20


class FullDisk(Case):
    def setUp(self):
        """It is mounted in a namespace, and is seen through the process that holds that."""
        super().setUp()
        (self.directory / "disk").mkdir()
        holder = self.start("unshare", "--map-root-user", "--mount", "sh", "-c",
                            f"mount -t tmpfs -o size={SIZE} disk disk && echo ready && exec cat",
                            stdin=subprocess.PIPE)
        if not holder.stdout.readline():
            self.skipTest("this host allows no mount namespace")
        self.disk = Path(f"/proc/{holder.pid}/root{self.directory}/disk")
        self.folder = self.disk / "kept"
        # SQLite resolves symbolic links, and so cannot reach the disk from outside.
        self.inside = ("nsenter", f"--target={holder.pid}", "--user", "--mount", "--wd",
                       "--preserve-credentials")

    def fill(self):
        with open(self.disk / "other", "ab", buffering=0) as other:
            try:
                while True:
                    other.write(bytes(65536))
            except OSError as error:
                self.assertEqual(error.errno, errno.ENOSPC)

    def service(self, *arguments, scenario="back-to-back"):
        return self.start(*self.inside, PROGRAM, f"--demo={scenario}", "-d.05", "--record-dir",
                          "disk/kept", "--format=prometheus", "--metrics=lean",
                          "--metrics-every=.1", "--output", "disk/kept/ibfabtop.prom", *arguments,
                          stderr=subprocess.PIPE)

    def test_each_file_is_said_once_and_goes_on_when_there_is_room(self):
        self.fill()
        service = self.service("--log", "disk/log")
        told = [service.stderr.readline() for _ in range(3)]
        for part in ("Recording has paused", "ibfabtop.prom: No space", "Events wait until"):
            self.assertIn(part, "".join(told))
        time.sleep(0.5)  # several more tries fail
        (self.disk / "other").unlink()
        self.assertIn("ibfabtop.prom is being written again", service.stderr.readline())
        self.assertIn("Recording goes on", service.stderr.readline())
        until(lambda: "Recording goes on" in (self.disk / "log").read_text(), "the log")
        self.assertIn(" finding_began ", (self.disk / "log").read_text())
        self.assertIn("ibfabtop_links 1", (self.folder / "ibfabtop.prom").read_text())
        service.terminate()
        self.assertEqual((service.wait(), service.stderr.read()), (0, ""))

    def test_the_history_waits_for_room_and_loses_nothing(self):
        service = self.service(scenario="churn:32")
        until((self.folder / "ibfabtop.prom").exists, "the first sweeps")
        self.fill()
        self.assertTrue(any("The history cannot be written" in line for line in service.stderr))
        refused = time.time()
        (self.disk / "other").unlink()
        self.assertTrue(any("history is being written again" in line for line in service.stderr))
        service.terminate()
        self.assertEqual(service.wait(), 0)
        copy = shutil.copy(self.folder / "history.db", self.directory)
        with closing(sqlite3.connect(copy)) as database:
            self.assertEqual(database.execute("PRAGMA integrity_check").fetchall(), [("ok",)])
            ((watched,),) = database.execute("SELECT max(until) / 1e6 FROM watched")
        self.assertGreater(watched, refused - 1)

    def test_restarts_on_a_disk_that_is_kept_full_leave_half_of_the_hours(self):
        self.call(BUILD / "tests/record_past", self.folder, "back-to-back",
                  int(time.time()) - 86400, 14 * 3600 - 10)
        hours = set(self.folder.glob("*.ibrec"))
        self.assertEqual(len(hours), 14)
        for _ in range(12):
            self.fill()
            self.assertEqual(self.service("-n3").wait(), 0)
        self.assertIn(len(hours & set(self.folder.glob("*.ibrec"))), (7, 8))

    def test_a_one_off_report_still_fails(self):
        self.fill()
        for form in ("json", "prometheus"):
            self.assertIn("No space", self.refusal("--demo", "-n1", "-d.1", "--format", form, "-o",
                                                   self.disk / "report"))
