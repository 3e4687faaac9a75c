"""Reports on a period: a recording with restarts, and the sheet of a burn-in."""

import csv
import json

from harness import BUILD, PROGRAM, Case, demo_umad, found, port

NIGHT = 1798077600  # 2026-12-24 02:00 in UTC
DAY = 86400


class Nights(Case):
    """The demo's cluster is recorded for a minute on each of three nights."""

    def setUp(self):
        super().setUp()
        self.environment["TZ"] = "UTC0"
        for night in range(3):
            self.call(BUILD / "tests/record_past", "all", "cluster", NIGHT + night * DAY, 60)

    def summary(self, folder):
        done = self.call(PROGRAM, "--replay", folder, "--summary", "--format=json")
        return json.loads(done.stdout)

    def test_every_run_counts_and_the_report_says_how_much_was_watched(self):
        self.call(BUILD / "tests/record_past", "one", "cluster", NIGHT, 60)
        one, whole = self.summary("one"), self.summary("all")
        errors = [port(report, "leaf04", 5)["delta"]["SymbolErrorCounter"]
                  for report in (one, whole)]
        self.assertGreater(errors[0], 1000)
        self.assertAlmostEqual(errors[1] / errors[0], 3, delta=0.05)
        period = whole["period"]
        self.assertEqual(period["gaps"], 2)
        self.assertAlmostEqual(period["seconds"], 2 * DAY + 59, delta=2)
        self.assertAlmostEqual(period["covered_seconds"], 3 * 59, delta=3)
        drops = [next(link["drops"] for link in report["period"]["links"]
                      if (link["node"], link["port"]) == ("leaf05", 10))
                 for report in (one, whole)]
        self.assertGreater(drops[0], 1)
        self.assertEqual(drops[1], 3 * drops[0])
        (narrow,) = (f for f in found(whole, "degraded_width") if "gpu017" in f["text"])
        self.assertEqual((narrow["episodes"], narrow.get("ended")), (1, None))
        self.assertAlmostEqual(narrow["since"], NIGHT, delta=2)

    def test_text_has_dates_and_the_share_that_was_watched(self):
        check = self.call(PROGRAM, "--replay", "all", "--check", status=2).stdout
        self.assertRegex(check, r"in 2\.0 days, of which 0\.1% was watched \(2 gaps, ")
        self.assertRegex(check, r"leaf04/5 <-> gpu041 .* 2026-12-24 02:00:\d\d  2026-12-26 02:0")
        summary = self.call(PROGRAM, "--replay", "all", "--summary").stdout
        self.assertRegex(summary, r"Events.*\n 2026-12-2\d 02:0")
        self.assertIn("for 2.0 days", self.call(PROGRAM, "--compare", "all", "all").stdout)


class BurnIn(Case):
    def test_a_fault_at_both_ends_of_a_cable_is_named_once(self):
        self.call(BUILD / "tests/record_story", "story", "faults", 1798077600)
        sheet = self.call(PROGRAM, "--replay=story", "--check", "--for=1h", "--format=cables",
                          status=2).stdout
        (faults,) = (row["faults"] for row in csv.DictReader(sheet.splitlines())
                     if "rail1/9" in (row["from"], row["to"]))
        self.assertCountEqual(faults.split(), ["physical_errors", "degraded_width", "link_flap"])


class MissingCables(Case):
    def missing(self, reference):
        racks = self.write("racks", "gpu[01-17],B07\nrail0,A01\nspine1,A09\n")
        done = self.call(PROGRAM, "--reference", reference, "--locations", racks, "-d.2",
                         "--format=cables", env=demo_umad("gpu"))
        return [{row["from"]: row["from_rack"], row["to"]: row["to_rack"]}
                for row in csv.DictReader(done.stdout.splitlines())
                if "missing_link" in row["faults"]]

    def test_a_plan_gives_both_ends_and_their_racks(self):
        plan = "From,Port,To,Port\ngpu17,mlx5_0,rail0,17\nspine1,30,rail0,30\ngpu17,mlx5_1,new,1\n"
        self.assertCountEqual(self.missing(self.write("plan", plan)),
                              [{"gpu17 mlx5_0": "B07", "rail0/17": "A01"},
                               {"spine1/30": "A09", "rail0/30": "A01"},
                               {"gpu17 mlx5_1": "B07", "new/1": ""}])

    def test_a_reference_gives_both_ends_and_their_racks(self):
        text = self.call("ibnetdiscover", env=demo_umad("gpu")).stdout
        guid = next(line for line in text.splitlines()
                    if line.startswith("Switch") and "rail0" in line).split('"')[1]
        text += ('\nCa\t1 "H-00000000000abc00"\t\t# "gpu17 mlx5_0"\n'
                 f'[1](abc00) \t"{guid}"[17]\t\t# lid 999 lmc 0 "rail0" lid 1 4xNDR\n')
        self.assertEqual(self.missing(self.write("sound", text)),
                         [{"gpu17 mlx5_0": "B07", "rail0/17": "A01"}])
