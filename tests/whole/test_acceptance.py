"""Expected rates and firmware, and the lines with which a check ends."""

import json
import re

from harness import FIXTURES, PROGRAM, Case

IBSTAT = ("CA 'mlx5_0'\n\tFirmware version: 28.39.1002\n\tNode GUID: 0x11\n\tPort 1:\n"
          "\t\tState: Active\n\t\tPhysical state: LinkUp\n\t\tRate: 200\n"
          "\t\tLink layer: InfiniBand\n")
TESTS = ["cabling", "rates", "firmware", "PCIe", "optics", "bit errors", "routing"]


class OwnHost(Case):
    def adapter(self, number, rate="400 Gb/sec (4X NDR)", firmware="28.39.1002", state=4):
        files = {"node_guid": f"0c42:a103:0000:{number + 1:04x}", "node_desc": "gpu01",
                 "fw_ver": firmware, "board_id": "MT_0000000838", "ports/1/rate": rate,
                 "ports/1/state": state, "ports/1/lid": number + 1, "ports/1/sm_lid": 1,
                 "ports/1/link_layer": "InfiniBand"}
        for name, value in files.items():
            path = self.directory / f"sys/class/infiniband/mlx5_{number}" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{value}\n")


class Acceptance(OwnHost):
    local = ("--local", "--sysfs", "sys")

    def check(self, *options, status, **more):
        return self.call(PROGRAM, "--check", "-d.1", *options, status=status, **more).stdout

    def rows(self, text):
        rows = [re.split(" {2,}", line) for line in text.splitlines()[-len(TESTS):]]
        self.assertEqual([row[0] for row in rows], TESTS)
        return {row[0]: row[1:] for row in rows}

    def test_a_number_is_the_rate_that_sysfs_prints(self):
        self.adapter(0, "200 Gb/sec (2X NDR)")
        self.adapter(1, "200 Gb/sec (4X HDR)")
        self.assertEqual(self.rows(self.check(*self.local, status=0))["rates"][0], "not tested")
        rows = self.rows(self.check(*self.local, "--expect-speed=200", status=0))
        self.assertEqual(rows["rates"], ["pass", "2 of 2 links", "1 at 2X NDR, 1 at 4X HDR"])
        text = self.check(*self.local, "--expect-speed=400G", status=2)
        self.assertIn("mlx5_0 runs at 2X (200 Gb/s), not the expected 400 Gb/s", text)
        self.assertIn("mlx5_1 runs at HDR (200 Gb/s), not the expected 400 Gb/s", text)
        self.check(*self.local, "--expect-speed=400", "--expect-speed=HDR", status=0)
        self.assertIn("Gb/s", self.refusal("--expect-speed=4"))

    def test_pasted_ibstat_is_judged_by_its_rate_and_version(self):
        options = ("--load", "-", "--expect-firmware=28.39.1002")
        rows = self.rows(self.check(*options, "--expect-speed=200", status=0, input=IBSTAT))
        self.assertEqual((rows["rates"][0], rows["firmware"][0]), ("pass", "pass"))
        self.assertIn("runs at 200 Gb/s, not the expected 400 Gb/s",
                      self.check(*options, "--expect-speed=400", status=2, input=IBSTAT))

    def test_firmware_that_is_wrong_is_an_error_and_unread_a_warning(self):
        self.adapter(0)
        self.adapter(1, firmware="28.39.0900")
        self.check(*self.local, "--expect-firmware=28.39.1002,28.39.900", status=0)
        text = self.check(*self.local, "--expect-firmware=28.39.1002", status=2)
        self.assertRegex(text, r"MT_0000000838 +28.39.0900 \(not expected\) +1 adapter: .*mlx5_1")
        self.adapter(1, firmware="")
        text = self.check(*self.local, "--expect-firmware=28.39.1002", status=1)
        self.assertIn("firmware not read on 1 node", text.splitlines()[0])
        self.assertEqual(self.rows(text)["firmware"][:2], ["incomplete", "1 of 2 nodes"])
        self.assertIn("'28.39' is no version", self.refusal("--expect-firmware=28.39"))

    def test_a_topology_alone_passes_nothing_that_it_lacks(self):
        report = json.loads(self.check("--load", FIXTURES / "topology.txt", "--format=json",
                                       status=None))
        verdicts = {test["name"]: test["verdict"] for test in report["acceptance"]["tests"]}
        for name in ("firmware", "pcie", "optics", "bit_errors", "routing"):
            self.assertEqual(verdicts[name], "not_tested")

    def test_mlxlink_tests_the_ends_that_it_was_run_on(self):
        paste = (FIXTURES / "kinds/mlxlink.txt").read_text()
        rows = self.rows(self.check("--load", "-", status=0, input=paste))
        for name in ("bit errors", "optics"):
            self.assertEqual(rows[name][:2], ["incomplete", "1 of 1 link at one end"])

        topology = self.write("topology", (
            'devid=0xd2f2\nSwitch 65 "S-0002c90300000010" # "leaf1" enhanced port 0 lid 71 lmc 0\n'
            '[22] "H-0002c90300000100"[1] # "calc1 mlx5_0" lid 5 4xNDR\n\n'
            'Ca 1 "H-0002c90300000100" # "calc1 mlx5_0"\n'
            '[1] "S-0002c90300000010"[22] # lid 5 lmc 0 "leaf1" lid 71 4xNDR\n'))
        both = (f"[root@calc1 ~]# mlxlink -d mlx5_0 -c -m\n{paste}"
                f"[root@calc1 ~]# mlxlink -d lid-71 -p 11/2 -c -m\n"
                + paste.replace("28.39.2048", "31.2012.1024"))
        rows = self.rows(self.check("--load", topology, "--load", "-", status=0, input=both))
        self.assertEqual(rows["bit errors"],
                         ["pass", "1 of 1 link", "since the counters were cleared"])

    def test_only_a_burn_in_reads_every_module_unasked(self):
        def optics(*options):
            text = self.check("--demo", "--hosts=gpu002", *options, status=None)
            return self.rows(text)["optics"]

        self.assertEqual(optics(), ["not tested", "add --health cables"])
        self.assertEqual(optics("--health=cables"), ["pass", "1 of 1 link"])
        self.assertEqual(optics("-n5"), ["pass", "1 of 1 link"])
        self.assertEqual(optics("-n5", "--health=links")[0], "not tested")
