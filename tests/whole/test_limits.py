"""Input past a limit is refused, and wide input within it is cheap, under resource caps."""

import os
import resource
import subprocess
from pathlib import Path

from harness import FIXTURES, PROGRAM, Case, demo_umad, found

# A sanitizer reserves terabytes of address space, and takes several times as long.
IS_SANITIZED = b"__asan_init" in Path(PROGRAM).read_bytes()


def caps(megabytes=200, seconds=3):
    def apply():
        limit = seconds * (5 if IS_SANITIZED else 1)
        resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
        if not IS_SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))

    return {"preexec_fn": apply}


class Limits(Case):
    topology = ("--load", FIXTURES / "topology.txt")

    def endless(self, *arguments, **options):
        with subprocess.Popen(["yes", "some text"], stdout=subprocess.PIPE) as text:
            return self.refusal(*arguments, stdin=text.stdout, **options)

    def test_endless_text_is_refused_by_every_reader(self):
        for arguments in (("--load", "-"), ("--load", "/dev/stdin"),
                          ("--demo=back-to-back", "--check", "--reference", "/dev/stdin")):
            self.assertIn("limit of 256 MiB for a pipe", self.endless(*arguments, **caps(500)))
        for name in """node-name-map threshold-file config locations vs-keys opensm-conf partitions
                ignore""".split():
            self.assertIn("limit of 64 MiB",
                          self.endless(*self.topology, f"--{name}=/dev/stdin", **caps()))
        self.assertIn("/dev/stdin", self.endless("--replay", "/dev/stdin", **caps()))

    def test_a_regular_expression_that_would_explode_is_refused(self):
        for pattern, cause in (("(((a{1,200}){1,200}){1,200})x", "500 items"),
                               ("a{200}{200}{200}{0}", "500 items"),
                               ("(a{1\\0\\0}[)]){,200}", "500 items"),
                               ("a" + "+" * 40, "500 items"),
                               ("(a*|b*)*{30}", "match nothing"),
                               ("(\\<|\\>|^)" * 12, "match nothing"),
                               ("(\\<\\B\\<|\\>^)+*a", "repeat an anchor"),
                               ("(.*)(.*)\\1\\2x", "back-reference")):
            self.assertIn(cause, self.refusal(*self.topology, "--filter", pattern, **caps()))

    def test_usual_expressions_and_wide_lists_still_filter(self):
        wanted = self.report("--demo=gpu", "--filter", "gpu01 ")["ports"]
        self.assertTrue(wanted)
        for pattern in ("^(gpu|cpu)[^[:alpha:]1-9]{1}1 .{1,64}$", "\\bGPU0+1\\b",
                        "gpu01,n[1-199999]"):
            ports = self.report("--demo=gpu", "--filter", pattern, **caps())["ports"]
            self.assertEqual({(p["guid"], p["port"]) for p in ports},
                             {(p["guid"], p["port"]) for p in wanted})

    def test_the_screen_says_why_it_does_not_take_a_filter(self):
        screen = self.terminal(*self.topology, size=(120, 24))
        screen.sees("help")
        screen.type("/", "a{1,200}{1,200}", "Enter")
        screen.sees("limit of 500 items")

    def is_silenced(self, rules):
        """The fault is on the link of the host oss2."""
        reports = self.reports("--demo=gpu", "--ignore", self.write("ignore", rules), **caps())
        (finding,) = (each for report in reports for each in found(report, "degraded_speed"))
        return finding["silenced"]

    def test_wide_ignore_rules_are_matched_without_being_expanded(self):
        wide = "".join(f"h{number}-[1-199999]\n" for number in range(999))
        self.assertFalse(self.is_silenced(wide))
        self.assertTrue(self.is_silenced(wide + "OSS[2-199999]\n"))
        many = self.write("many", (",".join(["h[1-9]"] * 100) + "\n") * 501)
        self.assertIn("line 501: more than the limit of 50000 names and ranges",
                      self.refusal(*self.topology, "--ignore", many, **caps()))

    def test_a_long_list_in_an_ignore_rule_is_not_cut(self):
        self.assertTrue(self.is_silenced("".join(f"n{n}," for n in range(2000)) + "oss2\n"))

    def test_wide_locations_that_repeat_are_refused(self):
        racks = self.write("racks", "h[1-199999] B07\n" * 1000)
        self.assertIn("line 2: more than the limit of 250000 names",
                      self.refusal(*self.topology, "--locations", racks, **caps()))

    def test_wide_jobs_cost_little_and_displace_no_real_one(self):
        wide = "".join(f"{number}|eve|w{number}-[1-199999]\n" for number in range(1, 50))
        os.chmod(self.write("squeue", f"#!/bin/sh\necho '{wide}77|alice|gpu01'\n"), 0o755)
        env = {**demo_umad("gpu"), "PATH": f"{self.directory}:{self.environment['PATH']}"}
        report = self.report("--job", 77, "--log", "log", env=env, **caps())
        self.assertEqual((self.directory / "log").read_text().count("name too many hosts"), 1)
        self.assertIn("gpu01", {row["node"].split()[0] for row in report["ports"]})

    def test_a_converter_that_cannot_be_loaded_is_named(self):
        """With no descriptor to spare, the C library cannot open its module for UTF-16."""
        names = self.write("names", "0x1 one\n".encode("utf-16"))
        self.assertIn("converter for that cannot be loaded", self.refusal(
            *self.topology, "--node-name-map", names,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (4, 4))))
