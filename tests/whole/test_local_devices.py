"""--local among SMI devices and virtual functions, in a container, and when names change."""

import shutil

from harness import PROGRAM, Case, alarms, found, port
from test_hosts import COUNTERS


class LocalDevices(Case):
    local = ("--local", "--sysfs", "sys")

    def path(self, name):
        return self.directory / "sys/class/infiniband" / name

    def device(self, name, card, function=0, ports=1, width="4X", mask=0xA751E848, state=4,
               counters=COUNTERS):
        """A function above 0 is a virtual one."""
        files = {"node_guid": f"0c42:a103:{function:04x}:{card:04x}", "node_desc": "gpu01"}
        for number in range(1, ports + 1):
            facts = {"rate": f"800 Gb/sec ({width} XDR)", "state": state, "lid": card,
                     "link_layer": "InfiniBand", "cap_mask": hex(mask),
                     **{f"counters/{counter}": 0 for counter in counters}}
            files.update({f"ports/{number}/{file}": value for file, value in facts.items()})
        for file, value in files.items():
            (self.path(name) / file).parent.mkdir(parents=True, exist_ok=True)
            (self.path(name) / file).write_text(f"{value}\n")
        physical, own = (self.directory / f"sys/devices/{card}.{n}" for n in (0, function))
        physical.mkdir(parents=True, exist_ok=True)
        (self.path(name) / "device").symlink_to(own)
        if function:
            own.mkdir()
            (own / "physfn").symlink_to(physical)

    def names(self, *options):
        return [row["node"].split()[1] for row in self.report(*self.local, *options)["ports"]]

    def check(self, links, status):
        return self.call(PROGRAM, *self.local, "--check", "-d.1", f"--expect-links={links}",
                         "--expect-width=4X", status=status).stdout

    def test_squeue_is_asked_for_the_one_job_and_otherwise_not_at_all(self):
        self.device("mlx5_0", 1)
        self.write("squeue", '#!/bin/sh\necho "$*" >>asked\necho "7|alice|$(uname -n),gpu01"\n')
        (self.directory / "squeue").chmod(0o755)
        env = {"PATH": f"{self.directory}:{self.environment['PATH']}"}
        self.report(*self.local, env=env)
        self.assertFalse((self.directory / "asked").exists())
        report = self.report(*self.local, "--job=7", env=env)
        self.assertRegex((self.directory / "asked").read_text(), r"\A.* --jobs=7\n\Z")
        self.assertEqual((report["job"]["id"], report["job"]["cause"]), ("7", "unknown"))
        self.assertIn("only this host's own ports were read", report["job"]["answer"])

    def test_an_smi_device_is_no_cable_whatever_it_is_called(self):
        for card, name in ((1, "a_planes"), (2, "smi2")):
            self.device(f"mlx5_{card}", card, mask=0xA751EC48)
            self.device(name, card, ports=4, width="1X", mask=0xA750E848)
        self.assertIn("on 2 ports", self.check(2, 0))
        self.assertEqual(self.names("-C", "a_planes"), ["mlx5_1"])

    def test_the_functions_of_one_port_are_one_cable(self):
        self.device("mlx5_0", 1, function=1)
        self.device("mlx5_1", 1, state=1)
        self.device("mlx5_2", 2, function=1, state=1)
        self.device("mlx5_3", 2, function=2)
        self.device("mlx5_4", 2, function=3)
        self.assertIn("mlx5_1 is down", self.check(2, 2))
        self.assertEqual(self.names(), ["mlx5_3"])
        self.assertEqual(self.names("-C", "mlx5_0"), ["mlx5_0"])

    def test_a_container_passes_on_state_and_rate(self):
        self.device("mlx5_1", 1, counters=[])
        self.assertRegex(self.check(1, 0), "(?s)^FABRIC OK.*no counters for 1 port")
        self.terminal(*self.local, "-d.1").sees(r"\A.* OK", "States and rates show no fault")
        self.device("mlx5_2", 2, width="2X", counters=[])
        self.assertIn("2X", self.check(2, 2))

    def test_a_stuck_counter_is_information_with_advice_that_works_here(self):
        self.device("mlx5_1", 1)
        self.path("mlx5_1/ports/1/counters/excessive_buffer_overrun_errors").write_text("15\n")
        self.assertNotIn("--clear-saturated", self.check(1, 0))
        (stuck,) = found(self.report(*self.local), "saturated")
        self.assertEqual(stuck["severity"], "info")

    def test_adapters_are_followed_by_guid(self):
        self.device("mlx5_1", 1)
        self.device("mlx5_2", 2)
        every, named = self.follow(*self.local), self.follow(*self.local, "-C", "mlx5_1")
        guid = port(every(lambda report: True), "gpu01 mlx5_1")["guid"]
        named(lambda report: True)
        self.path("mlx5_1").rename(self.directory / "away")
        self.path("mlx5_2").rename(self.path("mlx5_1"))
        report = named(lambda report: found(report, "adapter_missing"))
        self.assertEqual([row["state"] for row in report["ports"]], ["Down"])
        self.assertEqual(alarms(report), ["adapter_missing", "link_down"])
        shutil.move(self.directory / "away", self.path("ibp3s0"))
        for first in (every, named):
            report = first(lambda report: any("ibp3s0" in row["node"] and row["state"] == "Active"
                                              for row in report["ports"]))
            row = port(report, "gpu01 ibp3s0")
            self.assertEqual((row["guid"], row["lid"]), (guid, 1))
            self.assertEqual(found(report, "adapter_missing"), [])
