"""--history, on folders that the recorder wrote."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing

from harness import PROGRAM, Case


class History(Case):
    def record(self, scenario="cluster"):
        self.call(PROGRAM, f"--demo={scenario}", "--record-dir", "d", "-n4", "-d.1", "-o", "out")

    def history(self, *arguments, **options):
        return self.call(PROGRAM, "--history", "d", *arguments, **options)

    def json(self, *arguments):
        return json.loads(self.history("--format=json", *arguments).stdout)

    def test_the_formats_agree_and_say_how_little_was_watched(self):
        self.record()
        report, text = self.json(), self.history().stdout
        self.assertLess(report["covered_seconds"], 600)
        self.assertIn("watched 0% of this period", " ".join(text.split()))
        actions = [row["action"] for row in report["links"]]
        self.assertEqual(actions[0], "repair")
        self.assertEqual(actions, sorted(actions, key=["repair", "watch", "none"].index))
        self.assertTrue(text.startswith(report["summary"]))
        self.assertEqual(report["commands"],
                         [line for line in text.splitlines() if line.startswith("scontrol")])

        warning = self.history("--format=csv", "-o", "sheet").stderr
        self.assertIn("The recorder watched", warning)
        rows = list(csv.DictReader((self.directory / "sheet").read_text().splitlines()))
        self.assertEqual(
            [(row["guid"], int(row["port"]), int(row["errors"]), row["action"])
             for row in rows if row["kind"] == "link"],
            [(row["guid"], row["port"], row["errors"], row["action"]) for row in report["links"]])
        self.assertEqual([(row["host"], row["action"]) for row in rows if row["kind"] == "host"],
                         [(row["host"], row["action"]) for row in report["hosts"]])

        host = report["hosts"][0]["host"]
        racks = self.write("racks", f"{host} B07\n")
        narrowed = self.json("--hosts", host, "--locations", racks)
        self.assertEqual([(row["host"], row["rack"]) for row in narrowed["hosts"]], [(host, "B07")])
        self.assertLess(len(narrowed["links"]), len(report["links"]))
        self.assertIn("knows nothing of nobody", self.refusal("--history", "d", "--hosts=nobody"))
        self.assertIn("knows nothing of nobody", self.history(f"--hosts={host},nobody").stderr)

    def test_all_subnets_are_read_and_one_that_cannot_be_is_an_error(self):
        self.record()
        links = self.json()["links"]
        (self.directory / "d").rename(self.directory / "one")
        for name in "ab":
            shutil.copytree(self.directory / "one", self.directory / f"d/subnet-{name}")
        self.assertEqual(sorted(row["subnet"] for row in self.json()["links"]),
                         ["a"] * len(links) + ["b"] * len(links))

        database = self.directory / "d/subnet-b/history.db"
        before = database.read_bytes()
        self.assertIn("read and overwritten", self.refusal("--history", "d", "-o", database))
        self.assertEqual(database.read_bytes(), before)
        with closing(sqlite3.connect(database)) as connection:
            connection.execute("pragma user_version = 99")
        self.assertRegex(self.refusal("--history", "d"), "subnet-b.*(later|newer)")

    def test_what_cannot_be_answered_is_refused(self):
        file = self.write("file", "")
        for arguments, message in [
            (["--history", "."], "has no history.db"),
            (["--history", "missing"], "cannot read missing"),
            (["--history", file], "needs the recorder's folder"),
            (["--history", ".", "--since", "monday"], "no length of time"),
            (["--history", ".", "--for", "1d"], "--since"),
            (["--history", ".", "--local"], "no other source"),
            (["--history", ".", "--filter", "leaf"], "only --hosts"),
            (["--history", ".", "--format", "cables"], "text, json, csv or html"),
            (["--demo", "--since", "1d"], "needs --history"),
            (["--demo", "--format", "html"], "needs --history"),
        ]:
            self.assertIn(message, self.refusal(*arguments))
