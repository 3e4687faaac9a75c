"""Job 200 fills both trunks that job 100 needs, and every way of asking names it."""

import json

from harness import BUILD, PROGRAM, Case, alarms, found

NIGHT = 1798077600  # 2026-12-24 02:00 in UTC
HOUR = 3600
ANSWER = (r"ob 100 was held up by another job: job 200 \(bob\) sent about 75% of the traffic on "
          r"the full trunks leaf01/21 and leaf01/22 ")


class Trial(Case):
    def last_line(self, *arguments):
        return self.call(PROGRAM, *arguments).stdout.splitlines()[-1]

    def record(self, folder, scenario, hour, seconds=30):
        self.call(BUILD / "tests/record_past", folder, scenario, NIGHT + hour * HOUR, seconds)

    def test_every_live_report_ends_with_the_answer_and_no_check_fails(self):
        live = ("--demo=interference", "--job=100", "-d.1")
        self.assertRegex(self.last_line(*live, "-b", "-n3"), ANSWER + r"in this interval\.$")
        check = self.call(PROGRAM, *live, "--check", "-n6").stdout
        self.assertRegex(check, r"\AFABRIC OK")
        self.assertRegex(check, ANSWER + r"for \d+% of the run")
        self.assertRegex(self.last_line(*live, "--check"), ANSWER + r"in this interval\.$")
        report = json.loads(self.call(PROGRAM, *live, "--format=json", "--", "sleep", 0.6).stderr)
        self.assertEqual((report["job"]["cause"], report["job"]["other_job"], alarms(report)),
                         ("other_job", {"id": "200", "user": "bob"}, []))
        self.assertEqual(sorted(f["port"] for f in found(report, "interference")), [21, 22])
        self.assertEqual([share["id"] for share in report["job"]["full_trunks"][0]["shares"]],
                         ["200", "100"])

    def test_a_check_of_a_job_has_no_acceptance_tables_and_one_of_hosts_has_their_own(self):
        live = ("--demo=interference", "--check", "-d.1")
        self.assertNotRegex(self.call(PROGRAM, *live, "--job=100").stdout, "PSID|WORST RAW|VERDICT")
        self.assertRegex(self.call(PROGRAM, *live, "--hosts=node[01-02]").stdout,
                         r"rates +pass +2 of 2 links")

    def test_a_job_that_has_ended_is_found_in_the_recording(self):
        for hour, scenario in enumerate(("one-job", "interference", "interference", "one-job")):
            self.record("all", scenario, hour)
        self.assertRegex(self.last_line("--replay=all", "--job=100"),
                         ANSWER + r"for (9\d|100)% of the time that was watched\.$")
        period = json.loads(self.last_line("--replay=all", "--job=100", "--format=json"))["period"]
        self.assertAlmostEqual(period["began"], NIGHT + HOUR, delta=2)
        self.assertAlmostEqual(period["seconds"], HOUR + 29, delta=2)
        self.assertRegex(self.refusal("--replay=all", "--job=7"), "no such job; it runs from 2026")
        self.assertIn("$SLURM_JOB_ID", self.refusal("--replay=all", "--job=7_1"))

    def test_a_comparison_closes_with_the_other_job(self):
        for folder in ("good", "both"):
            self.record(folder, "one-job", 0)
        for folder in ("bad", "both"):
            self.record(folder, "interference", 1)
        loss = r"^What differs most: B's hosts sent 69% less than A's, and in B "
        for runs in (("good", "bad"), ("both", "both")):
            self.assertRegex(self.last_line("--compare", *runs, "--job=90,100"),
                             loss + "j" + ANSWER)
        self.assertRegex(self.last_line("--compare", "good", "bad", "--hosts=node[01-02,17-18]"),
                         loss + r"the job was held up by another job: job 200 \(bob\)")
        self.assertRegex(self.last_line("--compare", "good", "bad"), "leaf01/2. was full .*job 200")
        self.assertIn("nothing", self.last_line("--compare", "bad", "bad", "--job=100"))
        both = json.loads(self.last_line("--compare", "good", "bad", "--job=90,100",
                                         "--format=json"))
        self.assertEqual([run["job"]["cause"] for run in both["runs"]],
                         ["not_the_fabric", "other_job"])
        good, bad = both["hosts"][0]["stall_percent"]
        self.assertLess(good, 1)
        self.assertGreater(bad, 50)
        self.assertIn("--job 100,101", self.refusal("--compare", "good", "bad", "--job=100"))

    def test_a_comparison_warns_of_damage_in_each_recording(self):
        for folder in ("first", "second"):
            self.record(folder, "one-job", 0, 150)
            (file,) = (self.directory / folder).rglob("*.ibrec")
            (self.directory / f"{folder}.ibrec").write_bytes(file.read_bytes()[:-40])
        done = self.call(PROGRAM, "--compare", "first.ibrec", "second.ibrec")
        self.assertRegex(done.stderr, r"first\.ibrec.*second\.ibrec")

    def test_all_the_tabs_fit_80_columns_with_their_names(self):
        screen = self.terminal("--demo", "-d.2", "--record-dir=folder")
        screen.sees(r"^0 Overview 1Congestion!? 2Errors.* 6Events WHistory JJobs$")

    def test_the_screen_names_the_other_job_and_the_host_that_stopped_first(self):
        self.record("run", "interference", 0, 150)
        screen = self.terminal("--replay=run", "--job=100", "--at=-5s")
        screen.sees("Job 100 shares 2 full trunks with job 200", "J ?Jobs")
        screen.type("0")
        self.assertNotIn("All is well", screen.sees("Nothing is broken, but .* with job 200"))
        screen.type("J")
        screen.sees(r"100 +alice +4 .* shares 2 trunks with job 200", r"node\[01-02,17-18\]",
                    r"300 .* STOPPED 2 min ago, node11 first", r"400 +dave +4 [ 0.%]*$")
        screen.type("Enter")
        screen.sees("leaf01/21 .*job 200 about 75%, job 100 about 25%", "node17")
        screen.type("Escape")
        screen.sees("STOPPED")
