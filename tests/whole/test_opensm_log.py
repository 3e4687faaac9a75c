"""The subnet manager's log: what it counts, what it excuses, and how a topology names it."""

import re

from harness import FIXTURES, PROGRAM, Case, Simulated, alarms, found, until

LOG = (FIXTURES / "kinds/opensm_log.txt").read_text()
START = "".join(LOG.splitlines(keepends=True)[:4])
BASE = 0x0002C90300000000


def topology(made_on):
    """calc1 and calc2 are on leaf1, calc3 and calc4 on leaf2, and port 5 joins the leaves."""
    text = f"# Initiated from node {BASE + 0x100 * made_on:016x}\n"
    for leaf in (1, 2):
        switch = f'"S-{BASE + 0x10 * leaf:016x}"'
        text += (f'\nSwitch 8 {switch} # "leaf{leaf}" enhanced port 0 lid {leaf + 1} lmc 0\n'
                 f'[5] "S-{BASE + 0x10 * (3 - leaf):016x}"[5] # "leaf" lid 0 4xHDR\n')
        hosts = [(number, 2 * leaf - 2 + number) for number in (1, 2)]
        text += "".join(f'[{number}] "H-{BASE + 0x100 * host:016x}"[1] # "calc" lid 0 4xHDR\n'
                        for number, host in hosts)
        for number, host in hosts:
            guid = BASE + 0x100 * host
            text += (f'\nCa 1 "H-{guid:016x}" # "calc{host} mlx5_0"\n'
                     f'[1]({guid + 1:x}) {switch}[{number}] # lid {host + 3} lmc 0 "leaf" 4xHDR\n')
    return text


def line(message, time="Mar 04 12:00:00"):
    return f"{time} 000001 [5A7FC700] 0x01 -> {message}\n"


def trap(number, source="3", **time):
    return line(f"log_trap_info: Received Generic Notice type:1 num:{number} (x) Producer:2 "
                f"(Switch) from LID:{source} TID:0x01", **time)


def new_port(name="calc4 mlx5_0", guid=BASE + 0x401):
    return line(f"state_mgr_report_new_ports: Discovered new port with GUID:{guid:#018x} "
                f"LID range [7,7] of node: {name}")


def absent_group(mgid):
    return line("mcmr_rcv_join_mgrp: ERR 1B11: Port 0x0002c90300000201 (calc2 mlx5_0) failed to "
                f"join non-existing multicast group with MGID {mgid}, insufficient components "
                "specified for implicit create (comp_mask 0x10083)")


class Log(Case):
    def check(self, *texts, status):
        files = [word for n, text in enumerate(texts)
                 for word in ("--load", self.write(f"file{n}", text))]
        return self.call(PROGRAM, "--check", *files, status=status).stdout

    def test_what_is_ordinary_raises_no_alarm(self):
        version, *rest = START.splitlines(keepends=True)
        for text in (
            START,
            START + line("Exiting SM"),
            START + trap(144) + trap(128) + new_port(),
            START + absent_group("ff12:601b:ffff::2"),
            START + line("osm_spst_rcv_process: Switch 0x20 leaf2 port 2 changed state from DOWN "
                         "to INIT"),
            START + new_port("x ERR 1B12: port 5 changed state from ACTIVE to DOWN"),
            version + line("SM port is down") + trap(128) + line("Errors during initialization")
            + "".join(rest).replace("08:00:0", "12:01:0"),
        ):
            with self.subTest(text[-90:]):
                self.assertRegex(self.check(text, status=0), "^FABRIC OK.*log from Mar 4 08:00:01")

    def test_trouble_is_counted_by_place_with_its_times(self):
        later = {"time": "Mar 05 01:02:03"}
        for more, status, words in (
            (trap(128) + trap(128, **later), 1,
             "LID 3 .*trap 128.* 2 times, from Mar 4 12:00:00 to Mar 5 01:02:03"),
            (trap(128) * 9 + new_port(), 1, "no cause for 7 of them"),
            (trap(128, "2") + line("SUBNET UP") + trap(128) + new_port() * 2, 1, "warning .*LID 2"),
            (trap(129, "3 Port 7") * 3 + trap(129, "3 Port 8"), 2, r"LID 3/7 .*129\) 3 times"),
            (trap(130, "3 Port 7"), 2, "buffer overruns"),
            (absent_group("ff12:401b:ffff::ffff:ffff"), 1, "calc2 mlx5_0 .*does not exist"),
            (line("x_cb: ERR 3113: MAD completed in error (IB_TIMEOUT)") * 2, 1, "out 2 times"),
            (line("log_send_error: ERR 5410: Send completed with error -- dropping\n"
                  "\t\t\tClass 0x3, Method 0x6, Attr 0x2, TID 0x1, LID 12"), 1, "LID 12 timed out"),
            (line("x_rcv: ERR 1F07: Dead end on path"), 1, r"ERR 1F07 \(Dead end on path\) once"),
            (line("SM port is down"), 2, "own port down.*no recovery"),
            (line("SM port is down") + line("SM port is up"), 1, "It recovered"),
            (line("Errors during initialization"), 2, "failed to set up"),
            (line("osm_pi_rcv_process: Switch 0x20 leaf2 port 2 (1/1/2) changed state from ACTIVE "
                  "to INIT"), 1, "leaf2/2 .*went down once.*It recovered"),
            (line("log_trap_info: Received Generic Notice type:1 num:129 (Local"), 1, "skipped"),
        ):
            with self.subTest(more[-90:]):
                self.assertRegex(self.check(START + more, status=status), words)

    def test_a_topology_names_lids_guids_and_paths_in_either_order(self):
        for files in ((LOG, topology(made_on=4)), (topology(made_on=4), LOG)):
            report = self.check(*files, status=1)
            for words in ("leaf2/2 <-> calc4 mlx5_0 went down once, at Mar 4 09:10:01",
                          "leaf2/1 <-> calc3 mlx5_0 reported a flow control timeout",
                          r"calc3 mlx5_0 behind leaf2/1 \(direct path 0,1,5,1\) timed out",
                          r"calc2 mlx5_0 <-> leaf1/2 failed to join .*ff12:401b:ffff::ffff:ffff"):
                self.assertRegex(report, words)

    def test_a_path_from_an_unknown_start_is_named_only_as_a_guess(self):
        report = self.check(LOG[len(START):], topology(made_on=4), status=1)
        self.assertRegex(report, "The node at direct path 0,1,5,1 .* If the subnet manager runs on "
                                 "calc4 mlx5_0.* leaf1/1 <-> calc1")

    def test_another_fabric_s_topology_names_nothing(self):
        report = self.check(START + trap(131, "3 Port 1"), topology(1).replace("2c903", "2c904"),
                            status=1)
        self.assertRegex(report, "(?s)LID 3/1 reported.*another fabric")

    def test_a_lid_that_changes_hands_is_two_places(self):
        text = (START + new_port() + trap(129, "7 Port 1") + new_port("calc9 mlx5_0", BASE + 0x901)
                + trap(129, "7 Port 1") * 2)
        self.assertRegex(self.check(text, status=2), "(?s)calc9 .* 2 times.*calc4 .* once")

    def test_other_forms_give_the_same_findings(self):
        def findings(text):
            report = self.report("--load", "-", input=text)
            return sorted(f["text"] for f in found(report, "sm_log"))

        wrapped = re.sub(r"(.{50,71}) (?=.)", "\\1\n", LOG)
        quoted = "".join(f"> {row}\n" for row in LOG.splitlines())
        for text in (wrapped, f"{LOG}\nOn Tuesday, the operator wrote:\n{quoted}",
                     re.sub(r"^Mar", "/var/log/opensm.log.1:Mar", LOG, flags=re.M),
                     re.sub(r"^(Mar 04 \S+)", r"\1 mgmt1 opensm[9]: \1", LOG, flags=re.M)):
            with self.subTest(text[:60]):
                self.assertEqual(findings(text), findings(LOG))

    def test_a_terminal_may_break_a_lone_message_within_a_word_or_a_number(self):
        def findings(row, width):
            pieces = re.findall(f".{{1,{width}}}", row)
            report = self.report("--load", "-", input=line("SUBNET UP") + "\n".join(pieces) + "\n")
            return [f["text"] for f in report["findings"]]

        change = line("osm_spst_rcv_process: Switch 0x0002c90300000020 2b port 21 changed state "
                      "from ACTIVE to DOWN")
        path = line("Received SMP on a 3 hop path: Initial path = 0,1,15,21, Return path = 0,0,0,0")
        for row, ends in ((trap(131, "1234 Port 25"), ("num:1", "LID:12", "1234 Po", "Port 2")),
                          (change, ("Swi", "0x0002c", "port 2", "chan", "to DO")),
                          (path, ("= 0", "0,1,1", "0,1,15,")),
                          (absent_group("ff12:601b:ffff::16"), ("ERR 1B", "0x0", "MG", "ff12:6"))):
            whole = findings(row, len(row))
            for end in ends:
                with self.subTest(end):
                    self.assertEqual(findings(row, row.index(end, 44) + len(end)), whole)
        by_words = change.replace("20 2b", "20\n2b")
        self.assertEqual(findings(by_words, len(change)), findings(change, len(change)))

    def test_rotated_logs_add_up_in_any_order_across_a_new_year(self):
        old, new = (trap(131, "3 Port 1", time=f"{day} 10:00:00") for day in ("Dec 30", "Jan 02"))
        for files in ((old, new), (new, old), (new + old,)):
            self.assertIn("2 times, from Dec 30 10:00:00 to Jan 2 10:00:00",
                          self.check(*files, status=1))

    def test_a_log_that_shows_no_subnet_is_no_ok(self):
        standby = START.replace("MASTER", "STANDBY").replace("SUBNET UP", "osm_vendor_init: x")
        self.assertIn("standby", self.check(standby, status=1))

    def test_a_key_in_a_message_is_not_shown(self):
        text = START + line("x_rcv: ERR 2F18: Got SM with sm_key 0x00000000feedbeef that differs")
        self.assertNotIn("feedbeef", self.check(text, status=1))

    def test_a_long_log_is_read_from_a_pipe(self):
        text = START + trap(131, "3 Port 1") * 50_000
        done = self.call(PROGRAM, "--check", "--load", "-", input=text, status=1)
        self.assertIn("50,000 times", done.stdout)

    def test_a_recording_keeps_the_log_and_what_was_not_judged(self):
        recording = self.directory / "log.ibrec"
        log = self.write("log", LOG + line("Removed port with"))
        loaded = self.report("--load", log, "--record", recording)
        self.assertEqual(alarms(loaded), ["not_judged", "sm_log"])
        self.assertEqual(self.report("--replay", recording)["findings"], loaded["findings"])


class RealLog(Simulated):
    def test_opensm_s_own_log_is_clean_until_a_host_drops_out(self):
        self.simulate([("h1", 1, "s1", 1, "4xQDR"), ("h2", 1, "s1", 2, "4xQDR")])
        log, self.wrapper = self.directory / "opensm.log", []
        self.assertEqual(alarms(self.report("--load", log)), [])
        self.console('Unlink "h2"[1]')
        until(lambda: re.search("(?s)Removed port.*SUBNET UP\n", log.read_text()), "the sweep")
        texts = [f["text"] for f in found(self.report("--load", log), "sm_log")]
        self.assertRegex("\n".join(texts), "h2 .* dropped out of the subnet once")
