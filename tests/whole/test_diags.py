"""The output of infiniband-diags as people paste it: filtered, cut, and with or without errors."""

import re

from harness import FIXTURES, PROGRAM, Case, alarms, demo_umad, found, port

GPU = demo_umad("gpu")
UP = "4X      25.78125 Gbps Active/  LinkUp"


def error_run(rows, nodes=9, ports=88, thresholds="", suppressed="", failures=0):
    """`rows` maps a switch's number and its port to the counters that are listed."""
    text = ""
    for (switch, number), counters in rows.items():
        items = "".join(f" [{name} == {value}]" for name, value in counters.items())
        text += (f'Errors for 0xa{switch}00 "sw{switch}"\n'
                 f"   GUID 0xa{switch}00 port {number}:{items}\n")
    text += (f"\n## Summary: {nodes} nodes checked, {len(rows)} bad nodes found\n"
             f"##          {ports} ports checked, {len(rows)} ports have errors beyond threshold\n"
             f"## Thresholds: {thresholds}\n")
    if failures:
        text += f"##          {failures} PMA query failures\n"
    return text + f"## Suppressed:{suppressed}\n"


def symbols(count, switch=1, number=7):
    return {(switch, number): {"SymbolErrorCounter": count}}


def switch_row(number, far, state=UP):
    return f"           3 {number:4}[  ] ==( {state})==>  {far}\n"


def host(number, remark=" "):
    return f'{10 + number:6}    1[  ] "n{number} mlx5_0" ({remark})'


SWITCH = "Switch: 0x000000000000a100 sw1:\n" + switch_row(1, host(1)) + switch_row(2, host(2))


def grep(pattern, text):
    return "".join(line for line in text.splitlines(True) if re.search(pattern, line))


class Loading(Case):
    def options(self, texts):
        return [word for number, text in enumerate(texts)
                for word in ("--load", self.write(f"paste{number}", text))]

    def load(self, *texts):
        return self.report(*self.options(texts))

    def verdict(self, status, *texts):
        return self.call(PROGRAM, "--check", *self.options(texts), status=status).stdout

    def growth(self, *texts):
        return port(self.load(*texts), "sw1", 7)["delta"].get("SymbolErrorCounter")


class QueryErrors(Loading):
    def test_a_whole_run_proves_the_zeros_that_it_leaves_out(self):
        later = error_run(symbols(6000))
        for rows in ({}, symbols(4, number=2), symbols(4, switch=2),
                     {(1, 7): {"PortXmitWait": 9}}):
            with self.subTest(rows):
                self.assertEqual(self.growth(error_run(rows), later), 6000)
                self.assertIn("SymbolErrorCounter +6", self.verdict(2, error_run(rows) + later))

    def test_growth_is_seen_up_to_a_stuck_counter(self):
        report = self.load(error_run(symbols(60000)), error_run(symbols(65535)))
        self.assertEqual(alarms(report), ["physical_errors", "saturated"])

    def test_a_threshold_gives_the_least_growth(self):
        limit = "[SymbolErrorCounter = 100]"
        runs = (error_run(rows, thresholds=limit) for rows in ({}, symbols(130)))
        self.assertEqual(self.growth(*runs), 30)

    def test_no_zero_is_made_up(self):
        later = error_run(symbols(6000))
        other = error_run(symbols(4, switch=2))
        for earlier in (other.split("##")[0], error_run({}, nodes=1, ports=40),
                        error_run({}, nodes=7, ports=7), error_run({}, failures=2),
                        other.replace("1 ports have", "5 ports have")):
            with self.subTest(earlier):
                self.assertIn("may be new", self.verdict(1, earlier, later))
        self.verdict(0, error_run({}, suppressed=" SymbolErrorCounter"), later)

    def test_cleared_counters(self):
        stuck = error_run(symbols(65535))
        self.verdict(1, stuck)
        self.verdict(0, stuck, error_run({}))
        self.assertEqual(self.growth("$ ibqueryerrors -k\n" + error_run(symbols(500)),
                                     error_run(symbols(600))), 600)

    def test_a_clean_run_is_ok_and_a_part_of_a_run_is_not(self):
        self.assertRegex(self.verdict(0, error_run({})), "FABRIC OK.* on 88 ports")
        self.assertIn("rows of 0", self.verdict(1, grep("##", error_run(symbols(9)))))
        self.verdict(1, error_run(symbols(9)).replace("9]", "9] [PortRcvErr"))

    def test_failed_queries(self):
        self.assertIn("2>&1", self.verdict(1, error_run({}, failures=2)))
        messages = "".join(f"ibwarn: [9] {where} query failed on n4 mlx5_0, Lid 14 port 1\n"
                           for where in ("query_cap_mask: classportinfo",
                                         "print_errors: IB_GSI_PORT_COUNTERS"))
        run = error_run(symbols(4100), failures=2)
        for at in (0, run.index("Counter"), run.index("00]"), run.index("checked")):
            report = self.load(run[:at] + messages + run[at:])
            self.assertEqual(alarms(report), ["no_counters"])
            self.assertRegex(found(report, "no_counters")[0]["text"], "n4 mlx5_0.* LID 14")
            self.assertEqual(port(report, "sw1", 7)["total"]["SymbolErrorCounter"], 4100)

    def test_a_node_that_failed_is_the_one_that_a_link_leads_to(self):
        text = (FIXTURES / "kinds/ibqueryerrors.txt").read_text()
        report = self.load(text.replace("n04 mlx5_0, Lid 14", "n02 mlx5_0, Lid 12"))
        self.assertEqual(report["fabric"]["adapters"], 2)
        self.assertIn("n02 mlx5_0/1 answers", found(report, "no_counters")[0]["text"])

    def test_causes_that_a_node_lacks_are_no_failure(self):
        message = ("ibwarn: [9] query_and_dump: PortRcvErrorDetails query failed on sw1, "
                   "Lid 3 port 7\n")
        self.verdict(0, message + error_run(symbols(2), failures=1))

    def test_a_sum_is_shown_only_without_its_ports(self):
        text = (FIXTURES / "kinds/ibqueryerrors.txt").read_text()
        self.assertEqual(alarms(self.load(text)), ["degraded_width", "no_counters"])
        self.assertRegex(self.verdict(1, grep("ALL", text)), "sum .*LinkDownedCounter 64")

    def test_old_names_and_the_names_of_data_counters(self):
        report = self.load(error_run({(1, 7): {"XmtDiscards": 8, "SymbolErrors": 3}}))
        self.assertEqual(port(report, "sw1", 7)["total"]["PortXmitDiscards"], 8)
        report = self.load('Data Counters for 0x110 "n1 HCA-1"\n'
                           "   GUID 0x110 port 1: [PortXmitData == 50 (200.000B)]\n")
        self.assertEqual(port(report, "n1 HCA-1")["total"], {"PortXmitData": 50})

    def test_link_downs_and_discards_on_record_are_noted(self):
        many = {(1, number): {"LinkDownedCounter": 90} for number in range(1, 7)}
        for text in (error_run(many), error_run(many).split("##")[0]):
            self.assertEqual(len(found(self.load(text), "link_flap")), 6)
        report = self.load(error_run({(1, 7): {"PortXmitDiscards": 900}}))
        self.assertIn("PortXmitDiscards 900", found(report, "discards")[0]["text"])
        self.assertEqual(alarms(report), [])

    def test_a_files_highest_total_is_noted_among_high_ones(self):
        rows = "".join(f"0x5,{number},{102 if number == 4 else 20}\n" for number in range(1, 9))
        (note,) = found(self.load("node_guid,port_num,LinkDownedCounter\n" + rows), "link_flap")
        self.assertRegex(note["text"], "/4 .*LinkDownedCounter 102")


class LinkInfo(Loading):
    def test_no_filter_invents_a_link_or_a_fault(self):
        def named(report):
            return {(row["lid"], row["port"], row["peer"]["node"], row["peer"]["port"])
                    for row in report["ports"] if row["peer"] and row["lid"]
                    and not row["peer"]["node"].startswith(("LID", "0x"))}

        for form in ([], ["-l", "-p"]):
            text = self.call("iblinkinfo", *form, env=GPU).stdout
            whole = named(self.load(text))
            lines = text.splitlines(True)
            parts = [grep(pattern, text) for pattern in (
                "Could", "gpu05", "rail3", "spine1", "Switch|Could", "CA:|Could", "LinkUp",
                "^(?!.*Down)", "gpu07|Could", "rail2|Could")]
            for part in parts + ["".join(lines[:45]), "".join(lines[-150:])]:
                with self.subTest(form=form, part=part[:300]):
                    report = self.load(part)
                    self.assertLessEqual(named(report), whole)
                    self.assertEqual(alarms(report), ["degraded_width"] * ("Could" in part))
                    self.assertEqual(found(report, "loopback"), [])

    def test_a_silent_peer_is_one_error_with_its_message_or_without(self):
        message = ("query_smp.c:186; umad (DR path slid 0; dlid 0; 0,1,4 Attr 0x11:0) "
                   "bad status 110; Connection timed out\n")
        for far in ('"Port not available"', '[  ] "" ( )', '0 1[  ] "" (Could be 1X )'):
            for before in ("", message):
                (silent,) = found(self.load(before + SWITCH + switch_row(4, far)), "unresponsive")
                self.assertIn("sw1/4: the node behind it", silent["text"])

    def test_the_edge_of_a_short_search_is_not_called_dead(self):
        text = SWITCH.splitlines(True)[0] + switch_row(1, '4 21[  ] "sw2" ( )') + "".join(
            switch_row(number, '"Port not available"') for number in range(2, 9))
        self.assertIn("were not asked", self.verdict(1, text))

    def test_down_ports_are_listed_if_they_are_what_was_asked_for(self):
        down = "".join(switch_row(number, '[  ] "" ( )', "Down/ Polling") for number in (2, 6))
        heading, first, _ = SWITCH.splitlines(True)
        listed = found(self.load(heading + down), "switch_port_down")
        self.assertEqual([row["text"] for row in listed],
                         ["sw1/2 is down (Polling).", "sw1/6 is down (Polling)."])
        self.verdict(3, heading + down)
        self.assertEqual(self.load(heading + first + down)["findings"], [])
        self.assertRegex(self.verdict(1, SWITCH, heading + down), "sw1/2 is down.* n2 mlx5_0")

    def test_a_report_spells_out_each_down_port_and_the_most_link_downs(self):
        down = "".join(switch_row(number, '[  ] "" ( )', "Down/ Polling") for number in range(1, 9))
        self.assertEqual(self.verdict(3, down).count("is down"), 8)
        many = {(1, number): {"LinkDownedCounter": 90 + number % 5} for number in range(1, 9)}
        self.assertIn("LinkDownedCounter 94", self.verdict(0, error_run(many)))

    def test_an_excerpt_lacks_a_link_only_where_it_shows_a_port_down(self):
        text = self.call("iblinkinfo", env=GPU).stdout
        reference = self.write("reference", self.call("ibnetdiscover", env=GPU).stdout)
        plan = self.write("plan", "From,Port,To,Port\ngpu05,mlx5_3,rail3,5\ngpu06,mlx5_3,rail3,6\n")
        start = text.index("rail3", re.search("Switch: .*rail3", text).start())
        heading, *rows = text[text.rindex("Switch", 0, start):].splitlines(True)
        down = heading + rows[5].split("==(")[0] + '==( Down/ Polling)==> [  ] "" ( )\n'
        report = self.report("--load", "-", "--reference", reference, input=down)
        (missing,) = found(report, "missing_link")
        self.assertIn("rail3/6", missing["text"])
        for against in (reference, plan):
            report = self.report("--load", "-", "--reference", against, input=heading + rows[5])
            self.assertIn("not_judged", alarms(report))
            self.assertEqual(found(report, "missing_link"), [])
        report = self.report("--load", "-", "--expect-links=8", input=grep("gpu06 mlx5_1", text))
        self.assertEqual(alarms(report), ["not_judged"])

    def test_one_link_in_initialize_is_no_lack_of_a_manager(self):
        row = switch_row(4, host(4), UP.replace("Active", "Initialize"))
        for text in (SWITCH + row, row):
            self.assertEqual(alarms(self.load(text)), ["not_active"])

    def test_without_lids_nodes_of_one_name_stay_apart(self):
        state = UP.replace("Active", "Initialize")
        text = "Switch: 0xa100 sw1:\n"
        for number in (1, 2, 3):
            text += f' 0 {number}[  ] ==( {state})==> 0 1[  ] "ConnectX" ( )\n'
        for number in (1, 2, 3):
            text += ("CA: ConnectX:\n"
                     f' 0x{number}10 0 1[  ] ==( {state})==> 0 {number}[  ] "sw1" ( )\n')
        report = self.load(text)
        self.assertEqual((report["fabric"]["links"], report["fabric"]["adapters"], alarms(report)),
                         (3, 3, ["no_sm"]))

    def test_labels_in_place_of_numbers(self):
        for label, number in (("1/4/1", 7), ("sw4p2", 8), ("1/2/1/2", 6)):
            report = self.load(
                f'CA: n1 mlx5_0:\n 0x110 11 B65D0F0/1/1[  ] ==( {UP})==> 3 {label}[  ] "sw1" ( )\n'
                "Switch: 0xa100 sw1:\n"
                f' 3 {label}[  ] ==( {UP})==> 11 B65D0F0/1/1[  ] "n1 mlx5_0" ( )\n')
            row = port(report, "sw1", number)
            self.assertEqual((row["label"], row["peer"]["node"], report["fabric"]["links"]),
                             (label, "n1 mlx5_0", 1))

    def test_remarks_and_rows_that_are_not_whole(self):
        remark = " Could be FDR10 (Found link at QDR but expected speed is FDR10)"
        slow = switch_row(4, host(4, remark), "4X 10.0 Gbps Active/  LinkUp")
        self.assertEqual(alarms(self.load(SWITCH + slow)), ["degraded_speed"])
        for row in (switch_row(4, host(4)[:-4]), switch_row(4, host(4)[:9]),
                    switch_row(4, host(4), "4X undefined (8) Active/  LinkUp")):
            self.assertEqual(alarms(self.load(SWITCH + row)), ["not_judged"])


class PerfQuery(Loading):
    BLOCK = "# Port counters: Lid 3 port %d (CapMask: 0x1300)\nSymbolErrorCounter:....%d\n"

    def test_a_sum_is_said_to_be_one(self):
        self.assertRegex(self.verdict(1, self.BLOCK % (255, 41)), "sum .*SymbolErrorCounter 41")
        self.verdict(0, self.BLOCK % (255, 0))
        self.verdict(0, "".join(self.BLOCK % (number, 2) for number in (255, 0, 1, 2)))

    def test_causes_stand_in_for_their_counter_only_where_it_is_absent(self):
        causes = (FIXTURES / "kinds/perfquery.2.txt").read_text()
        self.assertEqual(port(self.load(causes), "LID 3", 2)["total"], {"PortXmitDiscards": 314})
        self.assertIn("MTU", self.verdict(1, causes + causes.replace("310", "990")))
        self.verdict(0, self.BLOCK % (2, 0) + "PortXmitDiscards:....5\n", causes)

    def test_a_run_that_failed_is_no_ok(self):
        self.verdict(1, self.BLOCK % (1, 0) + "perfquery: iberror: failed: classportinfo query\n")

    def test_ibdiagnets_pm_file(self):
        text = (FIXTURES / "kinds/pm.txt").read_text()
        row = port(self.load(text), "sw1", 2)
        self.assertEqual((row["total"]["LinkDownedCounter"], row["total"]["PortXmitData"]),
                         (102, 2 ** 33))
        later = text.replace("10:00:00", "10:01:00").replace("0x00000010", "0x00000110")
        row = port(self.load(later, text), "n02 mlx5_0")
        self.assertEqual((row["delta"]["SymbolErrorCounter"], row["seconds"]), (256, 60))


class PortList(Loading):
    @staticmethod
    def rows(*hosts, lid=3):
        return "".join(f"CA {lid and 10 + number} 1 0x{number}10 {rate} - SW {lid} {number} 0xa100 "
                       f"( '{name}' - 'sw1' )\n" for number, (name, rate) in enumerate(hosts, 1))

    def severities(self, *others):
        fast = [(f"n{number} HCA-1", "4x EDR") for number in range(1, 13)]
        return [(row["kind"], row["severity"])
                for row in self.load(self.rows(*fast, *others))["findings"]]

    def test_a_link_is_compared_with_those_of_hosts_that_are_named_alike(self):
        self.assertEqual(self.severities(("n13 HCA-1", "4x FDR")), [("degraded_speed", "warning")])
        self.assertEqual(self.severities(("n13 HCA-1", "2x EDR")), [("degraded_width", "warning")])
        self.assertEqual(self.severities(("login HCA-1", "4x FDR")), [("degraded_speed", "info")])
        self.assertEqual(self.severities(*((f"old{n} HCA-1", "4x FDR") for n in range(3))), [])

    def test_a_lone_link_of_one_lane_and_a_lone_adapter_without_a_lid(self):
        self.assertEqual(alarms(self.load(self.rows(("n1 HCA-1", "1x SDR")))), ["degraded_width"])
        text = self.rows(("n1 HCA-1", "4x EDR"), ("n2 HCA-1", "4x EDR")).replace("CA 12", "CA 0")
        self.assertIn("No LID is given for 1 adapter port", self.verdict(1, text))

    def test_no_lid_at_all_means_no_manager(self):
        hosts = [("n1 HCA-1", "4x EDR"), ("n2 HCA-1", "4x EDR")]
        topology = (FIXTURES / "topology.txt").read_text()
        for text in (self.rows(*hosts, lid=0), re.sub(r"lid \d+", "lid 0", topology)):
            self.assertIn("no_sm", alarms(self.load(text)))
        for text in (self.rows(*hosts), re.sub(r"lid \d+", "", topology)):
            self.assertNotIn("no_sm", alarms(self.load(text)))
