"""The recorder's history.db: how it begins, who can read it, and what it survives."""

import csv
import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

from harness import BUILD, FIXTURES, PROGRAM, ROOT, Case, until

DROPS = "SELECT coalesce(sum(count), 0) FROM outages"
WATCHED = "SELECT max(until) FROM watched"


class HistoryDatabase(Case):
    def setUp(self):
        super().setUp()
        self.folder = self.directory / "a folder?%41"
        self.file = self.folder / "history.db"

    def connect(self):
        return closing(sqlite3.connect(f"{self.file.as_uri()}?mode=ro", uri=True))

    def rows(self, sql):
        with self.connect() as database:
            return database.execute(sql).fetchall()

    def value(self, sql):
        """It is None while the recorder has not made the tables."""
        with suppress(sqlite3.OperationalError):
            return self.rows(sql)[0][0]
        return None

    def record(self, *arguments):
        return self.call(PROGRAM, "--demo=back-to-back", "--record-dir", self.folder, "-n2",
                         "-d.05", *arguments).stderr

    def service(self):
        process = self.start(*self.wrapper, PROGRAM, "--demo=back-to-back", "--record-dir",
                             self.folder, "-d.05", "--format=json", "--top=1", "-o", "reports",
                             stderr=subprocess.PIPE)
        until(lambda: self.value(WATCHED), "the first entries")
        return process

    def record_past(self, scenario="churn:32", seconds=120):
        self.call(BUILD / "tests/record_past", self.folder, scenario, int(time.time()) - 3600,
                  seconds)

    def history(self, **options):
        done = self.call(PROGRAM, "--history", self.folder, "--format=json", **options)
        return json.loads(done.stdout)

    @staticmethod
    def writer_of(service):
        return int(Path(f"/proc/{service.pid}/task/{service.pid}/children").read_text())

    def test_it_is_built_once_from_the_recordings_which_may_then_go(self):
        self.record_past()
        sheet = self.call(PROGRAM, "--replay", self.folder, "--format=cables").stdout
        drops = sum(int(row["drops"] or 0) for row in csv.DictReader(sheet.splitlines()))
        self.assertGreater(drops, 5)
        self.assertEqual(self.record("--keep=1kB"), "")
        self.assertEqual(self.value(DROPS), drops)
        self.assertFalse(list(self.folder.glob(".history*")))
        self.record("--keep=1kB")
        self.assertEqual(len(list(self.folder.glob("*.ibrec"))), 1)
        self.assertEqual(self.value(DROPS), drops)

    def test_it_is_built_from_recordings_of_earlier_versions(self):
        for version in (1, 2):
            self.folder.mkdir()
            old = shutil.copy(FIXTURES / f"version-{version}.ibrec",
                              self.folder / "ibfabtop-20200101T000000.000Z.ibrec")
            report = self.call(PROGRAM, "--replay", old, "--format=json").stdout.splitlines()[-1]
            degraded = [f for f in json.loads(report)["findings"]
                        if f["kind"] == "degraded_speed" and f["severity"] != "info"]
            self.record()
            known = self.rows("SELECT guid, port FROM episodes JOIN ends USING (link)"
                              " WHERE kind = 'degraded_speed' AND until IS NOT NULL")
            self.assertTrue(degraded)
            for finding in degraded:
                self.assertIn((finding["guid"], finding["port"]), known)
            shutil.rmtree(self.folder)

    def test_a_damaged_one_is_set_aside_and_said(self):
        self.record_past()
        self.record()
        drops = self.value(DROPS)
        for number, place in enumerate((0, 8192), 1):
            damaged = bytearray(self.file.read_bytes())
            damaged[place:place + 16384] = b"\xff" * 16384
            self.file.write_bytes(damaged)
            self.assertIn("history.db is damaged", self.refusal("--history", self.folder))
            self.assertIn(f"set aside as history.db.damaged-{number}", self.record())
            self.assertEqual((self.folder / f"history.db.damaged-{number}").read_bytes(), damaged)
            self.assertEqual(self.value(DROPS), drops)

    def test_a_later_version_is_left_alone(self):
        self.record()
        with closing(sqlite3.connect(self.file)) as database:
            database.execute("PRAGMA user_version = 2")
        before = self.file.read_bytes()
        self.assertRegex(self.record(), "^ibfabtop: No history is kept.*a later ibfabtop[^\n]*\n$")
        self.assertIn("a later ibfabtop", self.refusal("--history", self.folder))
        self.assertEqual(self.file.read_bytes(), before)

    def read_without_write_access(self):
        modes = {path: path.stat().st_mode for path in (self.folder, *self.folder.glob("history*"))}
        for path, mode in modes.items():
            path.chmod(mode & ~0o222)
        if not os.geteuid():
            self.wrapper = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
        try:
            self.call("touch", self.folder / "proof", status=1)
            self.assertEqual(len(self.history()["links"]), 1)
        finally:
            self.wrapper = []
            for path, mode in modes.items():
                path.chmod(mode)

    def test_a_reader_needs_no_write_access_whatever_became_of_the_recorder(self):
        self.record()
        self.read_without_write_access()
        stopped = self.value(WATCHED)
        service = self.service()
        until(lambda: self.value(WATCHED) > stopped, "new entries")
        self.read_without_write_access()
        service.kill()
        # Its children share this pipe, so the pipe ends only when none has the database open.
        service.communicate()
        self.read_without_write_access()
        with closing(sqlite3.connect(self.file)) as database:
            self.assertEqual(database.execute("PRAGMA integrity_check").fetchall(), [("ok",)])
        self.assertEqual(list(self.folder.glob("history*")), [self.file])
        self.read_without_write_access()
        self.history()
        self.assertEqual(list(self.folder.glob("history*")), [self.file])

    def test_neither_a_reader_nor_a_stuck_writer_holds_up_the_sweeps(self):
        service = self.service()
        first = self.value(WATCHED)
        with self.connect() as reader:
            reader.execute("BEGIN")
            reader.execute(WATCHED).fetchall()
            writer = self.writer_of(service)
            os.kill(writer, signal.SIGSTOP)
            reports = self.directory / "reports"
            wanted = reports.read_text().count("\n") + 5
            until(lambda: reports.read_text().count("\n") > wanted, "more sweeps")
            os.kill(writer, signal.SIGCONT)
            service.terminate()
            self.assertEqual((service.wait(), service.stderr.read()), (0, ""))
            self.assertGreater(self.value(WATCHED), first + 200000)

    def test_a_writer_that_dies_is_started_again(self):
        service = self.service()
        os.kill(self.writer_of(service), signal.SIGKILL)
        until(lambda: self.value("SELECT count(*) FROM watched") == 2, "another stretch")

    def test_the_writer_gives_way_to_a_recorder_that_was_started_with_nice(self):
        self.wrapper = ["nice", "-n", "12"]
        self.assertEqual(os.getpriority(os.PRIO_PROCESS, self.writer_of(self.service())), 19)

    def test_a_deleted_one_is_built_again(self):
        self.record_past()
        service = self.service()
        until(lambda: not list(self.folder.glob(".history*")), "the recordings to be taken in")
        drops = self.value(DROPS)
        self.file.unlink()
        self.assertIn("history.db was removed", service.stderr.readline())
        until(lambda: self.value(DROPS) == drops, "the same drops")

    def test_replays_and_followers_do_not_write(self):
        self.record_past("back-to-back", 5)
        self.call(PROGRAM, "--replay", self.folder, "-b")
        self.call(PROGRAM, "--follow", self.folder, "-b", "-n1", status=None)
        self.assertFalse(list(self.folder.glob("*history*")))

    def test_the_docs_have_every_column_and_examples_that_work(self):
        self.record_past("churn:32")
        self.record()
        page = (ROOT / "docs/history-database.md").read_text()
        for (table,) in self.rows("SELECT name FROM sqlite_master WHERE type = 'table'"):
            self.assertIn(f"\n| `{table}` |", page)
            for column in self.rows(f"PRAGMA table_info({table})"):
                self.assertIn(f"`{column[1]}`", page)
        with closing(sqlite3.connect(self.file)) as database:
            database.executescript("""
                INSERT INTO errors VALUES (1, 1, 0, 1, 7);
                INSERT INTO cables VALUES (1, 0, 1, 'OLD'), (1, 0, 2, 'NEW');
                INSERT INTO daily (day, link, side, rx1, rx2) VALUES (99999, 1, 0, 100, -250);
                UPDATE ends SET rx_low = -6""")
        drops, errors, cables, light = map(self.rows, re.findall(r"```sql\n(.*?)```", page, re.S))
        self.assertIn(" <-> ", drops[0][0])
        self.assertIn(("1970-01", 7), [row[1:] for row in errors])
        self.assertIn("OLD, NEW", cables[0][1])
        self.assertEqual([row[1] for row in light], [3.5])
