"""Other tools' files. The fixtures are made up, in the layouts of real ones."""

import random
import re

from harness import FIXTURES, PROGRAM, Case, alarms, found, links, port


def fixture(name):
    return (FIXTURES / name).read_text()


def loading(*names):
    return [word for name in names for word in ("--load", FIXTURES / name)]


def parted_by(separator):
    return lambda text: re.sub(r'("[^"]*")|,', lambda match: match[1] or separator, text)


SAVED_AS = {
    "CRLF with a byte-order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "blank rows": lambda text: text.replace("\n", "\n\n"),
    "a title and a prompt": lambda text: f"Ticket 12, site A\n[root@mgmt ~]# dump\n{text}\n$ ",
    "no last line ending": str.rstrip,
    "with a terminal's NUL": lambda text: text + "\0\n",
    "spaces for tabs": lambda text: text.expandtabs(),
}
CSV_SAVED_AS = {
    "semicolons": parted_by(";"),
    "tabs": parted_by("\t"),
    "padded by a spreadsheet": lambda text: text.replace("\n", ",,,\n"),
    "capital headings": lambda text: re.sub(r"(?m)^[^\d\"].*", lambda m: m[0].upper(), text),
}


class Files(Case):
    def report(self, *arguments, **options):
        """Without the label, which is the file's name."""
        return {**super().report(*arguments, **options), "subnet": None}


class Ibdiagnet(Files):
    def test_two_files_give_growth_in_the_order_of_their_dates(self):
        report = self.report(*loading("later.db_csv", "earlier.db_csv"))
        slow = port(report, "edge1", 2)
        self.assertEqual((slow["seconds"], slow["congestion_ratio"]), (100, 40))
        self.assertEqual((slow["tx_bytes_per_second"], slow["stall_percent"]), (4e9, 1.28))
        self.assertEqual(alarms(report), ["degraded_width", "physical_errors"])
        self.assertEqual(found(report, "congested")[0]["severity"], "info")  # it stalls for 1%
        self.assertEqual(port(report, "b, rack 2 HCA-1")["delta"]["SymbolErrorCounter"], 30)
        self.assertIsNone(port(report, "a HCA-1")["congestion_ratio"])
        self.assertEqual(port(report, "c HCA-1")["speed"]["active"], "FDR10")
        self.assertEqual(port(report, "edge1", 1)["total"]["PortRcvData"], 2**63 + 5)

    def test_firmware_and_chip_temperature_are_read(self):
        sections = """START_NODES_INFO
NodeGUID,FWInfo_PSID,FWInfo_Extended_Major,FWInfo_Extended_Minor,FWInfo_Extended_SubMinor
0x0002c90000000010,MT_1,0x0000001c,0x00000028,0x000003e8
0x0002c90000000020,MT_1,0x0000001c,0x00000024,0x000003f2
0x0002c90000000030,MT_1,0x0000001c,0x00000028,0x000003e8
END_NODES_INFO
START_TEMP_SENSING
NodeGUID,CurrentTemperature
0x0002c90000000100,53
END_TEMP_SENSING"""
        text = re.sub(r"(?s)START_NODES_INFO.*END_NODES_INFO", sections, fixture("later.db_csv"))
        path = self.write("firmware.db_csv", text)
        report = self.report("--load", path)
        self.assertEqual(port(report, "a HCA-1")["firmware"],
                         {"version": "28.40.1000", "psid": "MT_1"})
        self.assertIn("runs firmware 28.36.1010", found(report, "firmware_mismatch")[0]["text"])
        pane = self.call(PROGRAM, "-b", "--load", path, "--link", "edge1/1").stdout
        self.assertRegex(pane, "chip, C +53")

    def test_modules_are_read_from_a_cables_file_however_it_was_saved(self):
        for how, save in {"clean": str, **SAVED_AS}.items():
            with self.subTest(how):
                path = self.write("saved.cables", save(fixture("modules.cables")))
                report = self.report(*loading("later.db_csv"), "--load", path)
                optics, copper = port(report, "edge1", 1), port(report, "edge1", 2)
                self.assertEqual((optics["label"], copper["label"]), ("1/1/1", None))
                self.assertEqual(optics["cable"]["rx_power_dbm"], [0, -9, 2, None])
                self.assertEqual(
                    [copper["cable"][key] for key in ("type", "length_m", "temperature_c")],
                    ["copper", 2, None])
                (alarm,) = found(report, "cable_alarm")
                self.assertIn("lane 2 RX power -9 dBm (low limit -6)", alarm["text"])
                self.assertIn("SO0001", alarm["advice"])
        self.assertIn("also give --load the ibdiagnet2.db_csv",
                      self.refusal(*loading("modules.cables")))

    def test_light_below_0_dbm_may_be_printed_without_its_sign(self):
        text = fixture("modules.cables").replace("-9.000", "65535.000").replace("-40.0", "65496.0")
        report = self.report(*loading("later.db_csv"), "--load", self.write("signs.cables", text))
        self.assertEqual(port(report, "edge1", 1)["cable"]["rx_power_dbm"], [0, -1, 2, None])
        self.assertFalse(found(report, "cable_alarm"))

    def test_the_second_port_of_a_twin_cage_is_not_given_the_light_of_the_first(self):
        nodes = fixture("later.db_csv").replace('MQM8700/U1",41,', 'MQM9700/U1",65,')
        nodes = re.sub(r"(?m)^(NodeDesc,.*)", r"\1,DeviceID", nodes)
        nodes = re.sub(r'(?m)^(".*",65,2,.*)', r"\1,54002", nodes)
        nodes = re.sub(r'(?m)^(".*",1,1,.*)', r"\1,4129", nodes)
        first = fixture("modules.cables").split("Port=2 ")[0]
        second = first.replace("Port=1 ", "Port=2 ").replace("P1/1/1", "P1/1/2")
        report = self.report("--load", self.write("twin.cables", first + second),
                             "--load", self.write("twin.db_csv", nodes))
        self.assertEqual([alarm["port"] for alarm in found(report, "cable_alarm")], [1])
        cable = port(report, "edge1", 2)["cable"]
        self.assertEqual((cable["rx_power_dbm"], cable["temperature_c"]), (None, 58))

    def test_one_file_uses_its_own_delta_and_knows_no_rate(self):
        report = self.report(*loading("later.db_csv"))
        row = port(report, "edge1", 2)
        self.assertEqual((row["congestion_ratio"], row["tx_bytes_per_second"]), (12, None))
        self.assertEqual(len(found(report, "congested")), 1)

    def test_lifetime_totals_say_so_and_raise_no_congestion_alarm(self):
        report = self.report(*loading("earlier.db_csv"))
        self.assertEqual((report["scope"], found(report, "congested")), ("lifetime", []))
        self.assertEqual(port(report, "edge1", 1)["congestion_ratio"], 90)
        self.assertIn("lifetime totals", self.call(PROGRAM, *loading("earlier.db_csv")).stdout)

    def test_retransmissions_alarm_above_their_limit(self):
        for limit, wanted in ((599, True), (600, False)):
            report = self.report(*loading("earlier.db_csv"), "--max-retransmission", limit)
            self.assertEqual("physical_errors" in alarms(report), wanted)

    def test_one_bad_value_costs_that_value_and_bad_lines_are_counted(self):
        text = fixture("earlier.db_csv").replace(",9000000000,", ",9E+09,", 1)
        self.write("x", text.replace("END_LINKS", "?\nEND_LINKS"))
        done = self.call(PROGRAM, "--load", "x")
        self.assertRegex(done.stderr, r"x: 1 line skipped, the first on line \d+")
        self.assertRegex(done.stderr, r"x: 1 value unreadable")
        total = port(self.report("--load", "x"), "edge1", 1)["total"]
        self.assertEqual((total.get("PortXmitWait"), total["PortXmitPkts"]), (2**32 - 1, 10**8))


class Ufm(Files):
    def test_the_older_file_with_its_reset_policy(self):
        files = loading("ufm-1.csv", "ufm-2.csv")
        report = self.report(*files, "--reset-every-poll")
        row = port(report, "edge1", 2)
        self.assertEqual((row["guid"], row["congestion_ratio"]), ("0x0000000000000001", 25))
        self.assertEqual(len(found(report, "slow_receiver")), 1)
        self.assertIsNone(port(self.report(*files), "edge1", 2)["congestion_ratio"])
        self.assertIn("two polls", self.refusal(*files[:2], "--reset-every-poll"))

    def test_a_topology_lends_names_and_peers(self):
        for counters in (["telemetry.csv"], ["ufm-1.csv", "ufm-2.csv"]):
            row = port(self.report(*loading(*counters, "topology.txt")), "edge1", 2)
            self.assertEqual((row["guid"], row["lid"]), ("0x0002c90000000100", 1))
            self.assertEqual(row["peer"]["node"], "b, rack 2 HCA-1")

    def test_telemetry_has_many_polls_in_any_order(self):
        row = self.report(*loading("telemetry.csv"))["ports"][0]
        self.assertEqual((row["port"], row["seconds"], row["congestion_ratio"]), (2, 30, 50))

    def test_a_row_whose_time_is_lost_is_not_put_in_the_wrong_poll(self):
        text = fixture("telemetry.csv").replace("1741000060000000", "#VALUE!", 1)
        row = port(self.report("--load", self.write("x", text)), "0x0002c90000000100", 1)
        self.assertEqual((row["delta"]["PortXmitData"], row["reset"]), (1000, []))

    def test_numbers_as_spreadsheets_write_them(self):
        forms = {"1,234,567": 1234567, "1.234.567": 1234567, "1\u202f234": 1234, "12.0": 12,
                 " 0x1F ": 31, "1.234": None, "1,5": None, "1.2E+12": None, "-5": None}
        rows = "".join(f'1;{n + 1};"two\nlines";"{form}"\n' for n, form in enumerate(forms))
        report = self.report("--load", self.write("x", "GUID;Port;Name;XmitPkts\n" + rows))
        self.assertEqual([p["total"].get("PortXmitPkts") for p in report["ports"]],
                         list(forms.values()))

    def test_a_missing_column_is_named(self):
        text = fixture("telemetry.csv").replace("port_num", "lane")
        self.assertRegex(self.refusal("--load", self.write("x", text)), "line 1: .*port_num")


class Topologies(Files):
    def test_all_three_dialects_give_the_same_links(self):
        plain = self.report(*loading("topology.txt"))
        self.assertEqual(len(links(plain)), 8)
        labelled = re.sub(r"(\[(\d+)\])", r"\1(1/1/\2)", fixture("topology.txt"))
        labelled = re.sub(r"switchguid=\S+", "switchguid=0x1(1)", labelled)
        self.assertEqual(self.report("--load", self.write("x", labelled)), plain)
        self.assertEqual(links(self.report(*loading("ports.txt"))), links(plain))

    def test_a_timeout_line_is_an_unresponsive_path(self):
        report = self.report(*loading("topology.txt"))
        (finding,) = found(report, "unresponsive")
        self.assertEqual((finding["path"], finding["port"]), ("0,1,9", 9))
        self.assertIsNone(port(report, "edge1", 9)["peer"])

    def test_two_dumps_are_a_link_in_one_file_or_in_two(self):
        together = self.report(*loading("portinfo.txt"))
        self.assertEqual(together["ports"][0]["speed"], {
            "supported": ["SDR", "DDR", "QDR", "FDR", "EDR"],
            "enabled": ["SDR", "DDR", "QDR", "FDR", "EDR"], "active": "FDR"})
        self.assertEqual(alarms(together), ["degraded_speed"])
        halves = fixture("portinfo.txt").split("And the switch")
        self.assertEqual(self.report("--load", self.write("a", halves[0]),
                                     "--load", self.write("b", halves[1])), together)
        self.terminal(*loading("portinfo.txt")).sees("first end/1 <-> second end/7", "too low")


class AnyFile(Files):
    NAMES = ("later.db_csv", "telemetry.csv", "ufm-1.csv", "topology.txt", "ports.txt",
             "portinfo.txt")

    def test_it_reads_the_same_however_it_was_saved(self):
        for name in self.NAMES:
            clean = self.report(*loading(name))
            for how, save in {**SAVED_AS, **(CSV_SAVED_AS if "csv" in name else {})}.items():
                with self.subTest(name=name, how=how):
                    saved = self.report("--load", self.write("misnamed.txt", save(fixture(name))))
                    self.assertEqual({**saved, "events": []}, {**clean, "events": []})

    def test_a_cut_off_file_says_where(self):
        for name, words in zip(self.NAMES, ("0x0002c90000000100,3,", "c90000000100,2", "Switch,4x",
                                            '"H-0002c90000000020"\t', "0x0002c9000000002",
                                            "LinkSpeedActive")):
            text = fixture(name)
            message = self.refusal("--load", self.write("x", text[:text.rindex(words) + 4]))
            self.assertRegex(message, r"/x, line \d+: cut off")

    def test_strangers_are_told_so(self):
        other = self.write("other", fixture("later.db_csv").replace("0x0002c9", "0x0008f1"))
        self.assertRegex(self.refusal(*loading("earlier.db_csv"), "--load", other),
                         r"other, line \d+: a different fabric from that of .*earlier")
        self.assertIn("line 2: of no known kind", self.refusal("--load", self.write("x", "\nhi\n")))
        self.assertIn("empty", self.refusal("--load", self.write("x", "")))
        self.assertIn("ibdiagnet2.db_csv: No such file", self.refusal("--load", self.directory))
        with open(self.directory / "huge", "w") as huge:
            huge.truncate(3 << 30)
        self.assertIn("limit of 2048 MiB", self.refusal("--load", "huge"))

    def test_losing_or_doubling_any_line_gives_a_result_or_a_message(self):
        pick = random.Random(1)
        for name in self.NAMES * 8:
            lines = fixture(name).splitlines(keepends=True)
            at = pick.randrange(len(lines))
            lines[at:at + 1] = [lines[at]] * pick.choice((0, 2))
            done = self.call(PROGRAM, "--load", self.write("x", "".join(lines)), status=None)
            self.assertTrue((done.returncode, bool(done.stdout)) in ((0, True), (3, False)), done)
