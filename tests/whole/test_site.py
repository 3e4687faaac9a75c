"""One site's settings file, and recordings that keep what their recorder judged by."""

import json
import re
import shlex
import shutil
import subprocess

from harness import FIXTURES, PROGRAM, ROOT, Case, demo_umad, found, until

FABRIC = demo_umad("fat-tree:32")


def judged(report):
    """What an operator is told, without the ages that run on."""
    findings = [(f["id"], f["severity"], f["silenced"], f["text"]) for f in report["findings"]]
    return findings, [row["node"] for row in report["ports"]], report["subnet"]


class Site(Case):
    def replayed(self, *arguments, recording="d"):
        done = self.call(PROGRAM, "--replay", recording, "--format", "json", *arguments)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def log(self):
        return (self.directory / "log").read_text()

    def settings(self, text):
        self.environment["IBFABTOP_SETTINGS"] = self.write("site.conf", text)
        (self.directory / "site.conf").chmod(0o644)

    def describe_site(self):
        """The fabric is slower than expected, and lacks half of its reference."""
        self.call(PROGRAM, "--demo=fat-tree:64", "--save-reference", "ref")
        row = self.report("--demo=fat-tree:32")["ports"][0]
        self.write("names", f'{row["guid"]} "renamed"\n')
        self.write("racks", "renamed rack9\n")
        self.write("ignore", "renamed degraded_speed # ticket 41\n")
        self.settings("label = compute\nexpect-speed = XDR\nreference = ref\nignore = ignore\n"
                      "node-name-map = names\nlocations = racks\nm_key = 0\n")

    def test_the_file_may_be_saved_in_any_form(self):
        text = "[site]\r\n\r\nExpect_Speed = XDR\r\n"
        for encoding in ("utf-8-sig", "utf-16"):
            self.settings(text.encode(encoding))
            self.call(PROGRAM, "--check", "-d.1", env=FABRIC, status=2)
        self.call(PROGRAM, "--check", "-d.1", "--no-expect-speed", env=FABRIC)
        self.call(PROGRAM, "--check", "-d.1", "--demo=fat-tree:32")
        self.assertIn("No such file", self.refusal("--demo", "--settings", "absent"))
        self.assertIn("both read and overwritten", self.refusal("--demo", "-o", "site.conf"))

    def test_one_of_several_subnets_can_be_chosen(self):
        host = demo_umad("gpu", "b200")
        self.settings("Ca = demo0, demo3\nlabel = compute, storage\nreference = ref\n")
        self.call(PROGRAM, "--save-reference", "ref", env=host)
        both = self.reports("--record", "d", env=host)
        self.assertCountEqual(map(judged, self.replayed()), map(judged, both))
        self.assertEqual({r["subnet"]["label"] for r in both}, {"compute", "storage"})
        one = self.report("-C", "demo3", env=host)
        self.assertEqual(found(one, "missing_link") + found(one, "new_link"), [])
        self.assertNotIn("compute", str(one["subnet"]))

    def test_the_unit_yields_to_the_file(self):
        unit = (ROOT / "packaging/ibfabtop.service").read_text()
        defaults = (ROOT / "packaging/ibfabtop.default").read_text()
        command = re.search(r"^ExecStart=ibfabtop (.*)", unit, re.M)[1].replace(
            "$OPTIONS", re.search(r'^OPTIONS="(.*)"', defaults, re.M)[1])
        for text, wanted in (("", ["metrics = lean"]),
                             ("metrics = full\nkeep = 30d\n", ["metrics = full", "keep = 30d"])):
            self.settings(text)
            shown = self.call(PROGRAM, *shlex.split(command), "--show-settings").stdout
            self.assertEqual(re.findall(r"^(\w\S* = \S+) +# [^,\n]*$", shown, re.M), wanted)

    def test_a_replay_says_what_the_recorder_said(self):
        self.describe_site()
        live = self.reports("--record-dir", "d", count=3, env=FABRIC)
        self.assertTrue(found(live[-1], "missing_link"))
        self.assertEqual({f["silenced"] for f in found(live[-1], "degraded_speed")}, {True, False})
        for name in ("ref", "names", "racks", "ignore"):
            (self.directory / name).unlink()
        self.settings("expect-links = 9\nlabel = other\n")
        self.assertEqual([r["findings"] for r in self.replayed()], [r["findings"] for r in live])
        self.assertEqual(judged(self.replayed("--at", "-0.1")[-1]), judged(live[-1]))
        sheet = self.call(PROGRAM, "--replay", "d", "--format", "cables", "--no-ignore").stdout
        self.assertIn("rack9", sheet)
        shown = self.call(PROGRAM, "--replay", "d", "--show-settings").stdout
        for line in ("expect-speed = XDR", "#expect-links =", r"#reference = \(\d+ links\)",
                     r"#ignore = \(1 silence\)"):
            self.assertRegex(shown, rf"(?m)^{line} +# recording$")

    def test_options_override_a_recording_item_by_item(self):
        self.describe_site()
        live = self.report("--record", "run", env=FABRIC)
        self.settings("")

        def last(*options):
            return self.replayed(*options, recording="run")[-1]

        slower = last("--expect-speed", "SDR")
        self.assertFalse(found(slower, "degraded_speed"))
        self.assertEqual(found(slower, "missing_link"), found(live, "missing_link"))
        self.assertFalse(found(last("--no-reference"), "missing_link"))
        self.call(PROGRAM, "--demo=fat-tree:32", "--save-reference", "ref")
        same = last("--reference", "ref")
        self.assertFalse(found(same, "missing_link"))
        # Only the site's reference has other cables at these ports, which adds to the advice.
        self.assertEqual(found(same, "degraded_speed"), [
            {**finding, "advice": finding["advice"].partition(" Also (changed link)")[0]}
            for finding in found(live, "degraded_speed")])
        self.assertFalse(any(f["silenced"] for f in last("--ignore", "/dev/null")["findings"]))
        self.assertNotIn("renamed", judged(last("--no-node-name-map"))[1])

    def test_a_restart_with_other_settings_ends_and_begins_incidents(self):
        self.describe_site()
        self.write("plan", "SwitchName=renamed Nodes=nobody\n")
        record = ("--record-dir", "d", "--log", "log")
        runs = [self.reports(*record, *options, count=2, env=FABRIC) for options in (
            (), ("--reference", "plan", "--no-expect-speed", "--no-node-name-map"),
            ("--no-reference", "--no-expect-speed"), ("--no-reference",))]
        self.assertEqual(runs[2][-1]["findings"], [])
        still_open = [f for f in runs[3][-1]["findings"] if not f["part_of"] and not f["silenced"]]
        self.assertEqual(self.log().count("finding_began") - self.log().count("finding_ended"),
                         len(still_open))
        self.assertEqual(list(map(judged, self.replayed())), list(map(judged, sum(runs, []))))
        for first, second in runs:
            at = self.replayed("--at", f"@{second['time'] - 0.01}", "-n1")
            self.assertEqual(judged(at[0]), judged(second))
        sheet = self.call(PROGRAM, "--replay", "d", "--format", "cables").stdout
        self.assertIn("nobody", sheet)
        screen = self.terminal("--replay", "d", "--at", f"@{runs[2][0]['time'] - 0.01}")
        screen.sees("paused")
        for run, words in ((1, "nobody"), (0, "switch gone"), (1, "nobody")):
            screen.type("T", f"@{runs[run][1]['time'] - 0.01}", "Enter")
            screen.sees(words)
        screen.type("n", "q")
        screen.sees("status 0")

    def test_a_follower_sees_the_silences_change(self):
        self.settings("expect-speed = XDR\nignore = ignore\nCa = demo0\nkeep = 1d\n")
        self.write("ignore", "")
        self.start(PROGRAM, "--record-dir", "d", "-d.2", "-o", "/dev/null", env=FABRIC)
        until(lambda: self.call(PROGRAM, "--follow", "d", "--check", status=None).returncode == 2,
              "the recorder")
        self.settings("Ca = absent0\nreference = absent\nignore = absent\nkeep = 1d\n")
        first = self.follow(env={"IBFABTOP_FOLDER": "d"}, stderr=subprocess.DEVNULL)
        first(lambda report: found(report, "degraded_speed"))
        self.write("ignore", "* degraded_speed\n")
        first(lambda report: all(f["silenced"] for f in found(report, "degraded_speed")))
        self.write("ignore", "")
        first(lambda report: not any(f["silenced"] for f in found(report, "degraded_speed")))

    def test_a_released_recording_is_judged_by_options_alone(self):
        (self.directory / "d").mkdir()
        old = self.directory / "d/ibfabtop-20200101T000000.000Z.ibrec"
        shutil.copy(FIXTURES / "version-2.ibrec", old)
        before = self.replayed()
        self.settings("expect-speed = XDR\n")
        self.report("--demo", "--record-dir", "d", "--expect-speed", "XDR")
        self.assertEqual(self.replayed()[:len(before)], before)
        self.assertNotEqual(self.replayed("--expect-speed", "XDR", recording=old), before)

    def test_damaged_settings_are_told(self):
        self.report("--demo=fat-tree:32", "--record", "run", "--expect-speed", "XDR")
        content = bytearray((self.directory / "run").read_bytes())
        content[60] ^= 0xFF
        done = self.call(PROGRAM, "--replay", self.write("run", content), "-b")
        self.assertIn("The recorder's settings are damaged", done.stderr + done.stdout)
