"""What a monitoring system reads: a check's first line, its verdict as JSON, and the log."""

import json
import re

from harness import PROGRAM, Case, demo_umad

# This is label=value;warning;critical;minimum, as the plugin guidelines have it.
ITEM = re.compile(r"(\w+)=(\d+);\d*;\d*;0")


class Nagios(Case):
    def check(self, *arguments, status, **options):
        return self.call(PROGRAM, "--check", "-d", 0.1, *arguments, status=status, **options).stdout

    def parsed(self, *arguments, **options):
        output = self.check(*arguments, **options)
        self.assertEqual(output.count("|"), 1, output)
        line, data = output.splitlines()[0].split(" | ")
        return line, {m[1]: int(m[2]) for m in map(ITEM.fullmatch, data.split(" "))}

    def objects(self, *arguments, **options):
        output = self.check(*arguments, "--format", "json", **options)
        return [json.loads(line) for line in output.splitlines()]

    def test_a_clean_check_has_figures_and_no_worst(self):
        line, figures = self.parsed("--demo", "--hosts=gpu020", status=0)
        self.assertRegex(line, "^FABRIC OK: 0 errors and 0 warnings on 2 ports; (?!worst)")
        self.assertEqual(figures, dict(errors=0, warnings=0, ports=2, unread=0, silenced=0))

    def test_the_worst_is_an_error_though_a_warning_is_there_too(self):
        line, figures = self.parsed("--demo", "--hosts", "gpu071", "--expect-links", 2, status=2)
        self.assertRegex(line, "^FABRIC CRITICAL: 1 error and 1 warning on 2 ports; worst: gpu071")
        self.assertNotIn("slow receiver", line)
        self.assertEqual((figures["errors"], figures["warnings"]), (1, 1))

    def test_a_bar_in_a_name_is_never_taken_for_performance_data(self):
        heading = "timestamp,node_guid,port_num,node_description,SymbolErrorCounter\n"
        loads = []
        for step in (0, 1):
            rows = "".join(f"{1700000000 + step},{n},1,a|b={n},{step * 900}\n" for n in (1, 2))
            loads += ["--load", self.write(f"{step}.csv", heading + rows)]
        line, figures = self.parsed(*loads, status=2)
        self.assertIn("worst: a?b=1", line)
        self.assertEqual(figures["errors"], 2)
        self.assertRegex(self.check("--load", "x|y", status=3), r"^FABRIC UNKNOWN: [^|]*x\?y[^|]*$")

    def test_several_subnets_have_one_line_of_figures_and_a_verdict_each(self):
        arguments = ("--demo=gpu", "--hosts", "gpu01", "--expect-links", 99)
        line, figures = self.parsed(*arguments, status=2)
        self.assertRegex(line, "^FABRIC CRITICAL: .* on 2 subnets; worst: gpu01")
        self.assertEqual((figures["errors"], figures["ports"]), (1, 18))
        reports = self.objects(*arguments, status=2)
        self.assertCountEqual([report["verdict"] for report in reports], ["critical", "ok"])

    def test_a_subnet_that_was_not_seen_leaves_no_verdict_of_ok(self):
        (report,) = self.objects("-C", "demo0,absent0", status=3, env=demo_umad("fat-tree:8"))
        self.assertEqual(report["verdict"], "unknown")
        self.assertIn("absent0", report["error"])

    def test_json_has_the_verdict_even_if_the_check_cannot_run(self):
        for arguments, status, verdict in (
                (["--demo", "--hosts=gpu020"], 0, "ok"),
                (["--demo", "--hosts=gpu071"], 1, "warning"),
                (["--load", "absent"], 3, "unknown"), (["--for", "soon"], 3, "unknown")):
            (report,) = self.objects(*arguments, status=status)
            self.assertEqual((report["verdict"], "error" in report), (verdict, status == 3))

    def test_the_log_gives_each_incident_its_severity(self):
        report = self.report("--demo", "--log", "log")
        lines = (self.directory / "log").read_text().splitlines()
        logged = {tuple(line.split(" ", 3)[1:]) for line in lines}
        for kind in ("degraded_width", "slow_receiver"):
            finding = next(f for f in report["findings"] if f["kind"] == kind)
            self.assertIn(("finding_began", finding["severity"], finding["text"]), logged)
