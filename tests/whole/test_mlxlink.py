"""mlxlink's output, as text and as JSON, under the rules that judge a live port's health."""

import json
import re

from harness import FIXTURES, PROGRAM, Case, alarms, found, port

TEXT = (FIXTURES / "kinds/mlxlink.txt").read_text()
JSON = (FIXTURES / "kinds/mlxlink.json").read_text()
PCIE = (FIXTURES / "kinds/mlxlink.2.txt").read_text()

DOWN = {"State": "Polling", "Physical state": "N/A", "Speed": "N/A", "Width": "N/A",
        "Symbol BER": "N/A", "Effective Physical BER": "N/A", "Status Opcode": "2",
        "Recommendation": "Negotiation failure"}
ETHERNET = {"Speed": "100G", "Physical state": "ETH_AN_FSM_ENABLE"}
EFFECTIVE = {"Effective Physical Errors": "34560", "Effective Physical BER": "1E-12"}


def as_text(changes):
    text = TEXT
    for name, value in changes.items():
        text, count = re.subn(rf"^({re.escape(name)} +: ).*", rf"\g<1>{value}", text, flags=re.M)
        assert count == 1, name
    return text


def as_json(changes):
    document = json.loads(JSON)
    for section in document["result"]["output"].values():
        section.update({name: value for name, value in changes.items() if name in section})
    return json.dumps(document) + "\n"


def in_colour(changes):
    return re.sub(r" : (.*)\n", " : \033[32m\\1\n\033[0m", as_text(changes))


def cable_alarms(report):
    names = {row["guid"]: row["node"] for row in report["ports"]}
    return [(names[f["guid"]], f["port"]) for f in found(report, "cable_alarm")]


class Mlxlink(Case):
    def load(self, text):
        return self.report("--load", self.write("paste", text))

    def check(self, text, status):
        return self.call(PROGRAM, "--check", "--load", self.write("paste", text), status=status)

    def test_each_form_gets_the_verdict_of_the_health_rules(self):
        for changes, status, words in (
            ({}, 0, "FABRIC OK.* on 1 port"),
            ({"Raw Physical BER": "2E-5"}, 0, "FABRIC OK"),
            ({"Symbol Errors": "2", "Symbol BER": "8E-14"}, 0, "FABRIC OK"),
            ({"Symbol Errors": "900", "Symbol BER": "3E-14"}, 2, "symbol BER 3e-14 .* in the 24 h"),
            (EFFECTIVE, 2, "effective BER 1e-12"),
            ({**EFFECTIVE, "FEC": "RS-FEC - (544,514) + PLR"}, 0, "FABRIC OK"),
            ({**EFFECTIVE, "FEC": "LL-FEC - (271,257) + PLR", "Effective Physical BER": "4E-10"},
             1, "still corrects these errors"),
            ({"Rx Power Current [dBm]": "1,-9.2,1,1 [-6..4]"}, 1, "lane 2 RX power -9.2 dBm"),
            ({"Rx Power Current [dBm]": "-40,-40,-40,-40 [-6..4]"}, 0, "FABRIC OK"),
            ({"Temperature [C]": "84 [-5..80]"}, 1, r"temperature 84 C \(high limit 80\)"),
            ({"Voltage [mV]": "2900 [2970..3630]"}, 1, r"2.9 V \(low limit"),
            ({"Temperature [C]": "0 [0..0]", "Tx Power Current [dBm]": "N/A"}, 0, "FABRIC OK"),
            ({"Temperature [C]": "84 [-5.."}, 1, "unreadable"),
            ({"Status Opcode": "15", "Recommendation": "Bad signal integrity."}, 1,
             r"Bad signal integrity \(status 15\)"),
            ({"Status Opcode": "1023", "Recommendation": "Info not available"}, 0, "FABRIC OK"),
            (DOWN, 1, r"is down.*Negotiation failure \(status 2\)"),
            ({"Speed": "IB-SDR"}, 1, "SDR"),
            ({"Width": "1x"}, 1, "1X"),
        ):
            for form in (as_text, as_json, in_colour):
                with self.subTest(changes=changes, form=form.__name__):
                    self.assertRegex(self.check(form(changes), status).stdout, words)

    def test_text_and_json_give_the_same_port(self):
        (row,) = self.load(TEXT)["ports"]
        self.assertEqual([row], self.load(JSON)["ports"])
        self.assertEqual((row["width"]["active"], row["speed"]["active"]), ("4X", "NDR"))
        self.assertIn("EX2400017", json.dumps(row))

    def test_a_link_below_what_its_port_and_cable_enable_is_slow(self):
        slow = {"Speed": "IB-HDR"}
        self.assertRegex(self.check(as_text(slow), 1).stdout, "HDR.*NDR")
        self.check(as_text({**slow, "Supported Cable Speed": "0x00000041 (HDR,SDR)"}), 0)

    def test_ports_are_named_by_command_title_or_host(self):
        hot = {"Temperature [C]": "84 [-5..80]"}
        prefixed = "".join(f"{host}: {line}\n" for host, form in (("gpu1", {}), ("gpu2", hot))
                           for line in as_text(form).splitlines())
        for text, name in (
            (f"[root@gpu1 ~]# mlxlink -d mlx5_0 -m -c\n{TEXT}"
             f"[root@gpu1 ~]# mstlink -d 3b:00.0 --json\n{as_json(hot)}", "gpu1 3b:00.0"),
            (f"== mlx5_0 ==\n{TEXT}== mlx5_4 ==\n{as_text(hot)}", "host mlx5_4"),
            (f'{{"mlx5_0": {JSON}, "mlx5_4": {as_json(hot)}}}', "host mlx5_4"),
            (TEXT + as_text(hot), "device2"),
            (f"$ mlxlink -d mlx5_0\n{as_text(hot)}$ mlxlink -d mlx5_0\n{TEXT}", "host mlx5_0"),
            (prefixed, "gpu2 device1"),
        ):
            with self.subTest(name):
                report = self.load(text)
                self.assertEqual(len(report["ports"]), 2)
                self.assertEqual(cable_alarms(report), [(name, 1)])

    def test_a_quotation_counts_once(self):
        prompted = f"[root@gpu1 ~]# mlxlink -d $device\n{TEXT}[root@gpu1 ~]# cat notes\n"
        for text in (TEXT, JSON, prompted):
            for between in ("\n", "Am Montag schrieb Ann:\n"):
                with self.subTest(text[:20], between=between):
                    thread = text + between + re.sub("(?m)^", "> ", text)
                    self.assertIn(" on 1 port ", self.check(thread, 0).stdout)
        self.assertIn(" on 2 ports ", self.check(TEXT + TEXT, 0).stdout)

    def test_a_link_that_is_down_is_not_said_to_have_no_issue(self):
        text = "$ mlxlink -d lid-3 -p 2\n" + as_text({"State": "Polling"})
        self.assertNotIn("No issue", self.check(text, 1).stdout)

    def test_a_sound_file_does_not_hide_a_bad_one(self):
        report = self.report("--load", self.write("a", as_text({"Temperature [C]": "84 [-5..80]"})),
                             "--load", self.write("b", TEXT))
        self.assertEqual(cable_alarms(report), [("device1", 1)])

    def test_a_host_s_ports_are_compared_and_counted(self):
        def host(last):
            return "".join(f"mlx5_{n}\n{TEXT}" for n in range(3)) + f"mlx5_3\n{as_text(last)}"

        self.assertIn("mlx5_3 runs at 2X", self.check(host({"Width": "2x"}), 1).stdout)
        self.call(PROGRAM, "--check", "--expect-links=4", "--load", "-", input=host({}))
        self.call(PROGRAM, "--check", "--expect-links=4", "--load", "-", input=host(DOWN), status=2)

    def test_a_switch_s_port_is_found_in_a_topology(self):
        topology = self.write("topology", (
            'devid=0xd2f2\nSwitch 65 "S-0002c90300000010" # "leaf1" enhanced port 0 lid 71 lmc 0\n'
            '[22] "H-0002c90300000100"[1] # "calc1 mlx5_0" lid 5 4xNDR\n\n'
            'Ca 1 "H-0002c90300000100" # "calc1 mlx5_0"\n'
            '[1] "S-0002c90300000010"[22] # lid 5 lmc 0 "leaf1" lid 71 4xNDR\n'))
        paste = self.write("paste", "[root@mgmt ~]# mlxlink -d lid-71 -p 11/2 -m\n" + as_text(
            {"Firmware Version": "31.2012.1024", "Rx Power Current [dBm]": "1,-9.2,1,1 [-6..4]"}))
        for files in ((topology, paste), (paste, topology)):
            report = self.report("--load", files[0], "--load", files[1])
            self.assertEqual(cable_alarms(report), [("leaf1", 22)])
            self.assertEqual(port(report, "leaf1", 22)["peer"]["node"], "calc1 mlx5_0")

    def test_lines_picked_by_grep_are_judged(self):
        lines = re.findall(r"^(?:State|Speed|Recommendation) .*\n", TEXT + as_text(DOWN), re.M)
        self.assertRegex(self.check("".join(lines), 1).stdout, "device2 is down.*Negotiation")

    def test_a_wrapped_line_keeps_its_value_and_limits(self):
        dim = as_text({"Rx Power Current [dBm]": "1,-9.2,1,1\n[-6..4]"})
        self.assertIn("lane 2 RX power", self.check(dim, 1).stdout)
        self.check(as_text({**EFFECTIVE, "FEC": "\nRS-FEC - (544,514)\n+ PLR"}), 0)

    def test_ethernet_is_named_and_not_judged(self):
        self.assertIn("Ethernet", self.refusal("--load", self.write("paste", as_text(ETHERNET))))
        self.assertIn("1 port in Ethernet mode", self.check(TEXT + as_text(ETHERNET), 0).stderr)

    def test_the_pcie_form(self):
        self.assertIn("x8 of x16", self.check(PCIE, 1).stdout)
        self.check(PCIE.replace("8X (", "16X ("), 0)
        self.assertEqual(alarms(self.load(TEXT + PCIE)), ["pcie_degraded"])
        self.assertEqual(alarms(self.load(as_text({"Width": "2x"}) + PCIE)), [])

    def test_a_failed_or_cut_run_is_no_ok(self):
        failure = '{"result": null, "status": {"code": 1, "message": "No such device"}}\n'
        for more in (failure, "-E- Failed to open device: mlx5_9\n", JSON[:900], TEXT[:40]):
            with self.subTest(more[:20]):
                self.assertEqual(alarms(self.load(TEXT + more)), ["not_judged"])
