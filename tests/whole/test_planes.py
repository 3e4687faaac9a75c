"""An XDR fabric is shown and judged by its cables, live and from its files."""

import csv
import re

from harness import PROGRAM, Case, alarms, found, port

PLANES = (1, 2, 3, 4)
HOSTS = (1, 2, 3)


def topology(gone=()):
    """Gives ibnetdiscover's text for three hosts on a Q3400, without each (host, plane) gone."""
    links = [(host, plane) for host in HOSTS for plane in PLANES if (host, plane) not in gone]
    text = ""
    for chip in PLANES:
        text += (f'\nSwitch\t148 "S-{0xb00 + chip:016x}"\t\t# "MF0;leaf:Q3400_RA/U{chip}" '
                 f"enhanced port 0 lid {10 + chip} lmc 0\n")
        text += "".join(f'[{host}]\t"H-{0xa00 + host:016x}"[{plane}]({0xa00 + host:x}) \t\t'
                        f'# "gpu{host} mlx5_0" lid {host} 1xXDR\n'
                        for host, plane in links if plane == chip)
    for adapter in sorted({host for host, _ in links}):
        text += f'\nCa\t4 "H-{0xa00 + adapter:016x}"\t\t# "gpu{adapter} mlx5_0"\n'
        text += "".join(f'[{plane}]({0xa00 + host:x}) \t"S-{0xb00 + plane:016x}"[{host}]\t\t'
                        f'# lid {host} lmc 0 "MF0;leaf:Q3400_RA/U{plane}" lid {10 + plane} 1xXDR\n'
                        for host, plane in links if host == adapter)
    return text


class Planes(Case):
    def load(self, gone, *options):
        return self.report("--load", self.write("now", topology(gone)), *options)

    def sheet(self, gone, *options):
        done = self.call(PROGRAM, "--load", self.write("now", topology(gone)), "--format=cables",
                         *options, status=None)
        return [(row["from"], row["to"], row["faults"], row["found"])
                for row in csv.DictReader(done.stdout.splitlines())]

    def test_a_file_is_judged_by_its_cables(self):
        report = self.load((), "--expect-width=4X", "--expect-speed=XDR", "--expect-links=1")
        self.assertEqual(alarms(report), [])
        self.assertEqual((report["fabric"]["cables"], report["fabric"]["links"]), (3, 12))
        self.assertEqual([port(report, "gpu2 mlx5_0", n)["plane"] for n in PLANES], [1, 2, 3, 4])
        self.assertEqual(len(found(self.load((), "--expect-links=2"), "uneven_links")), 3)
        self.assertEqual(self.sheet([(2, 1)]), [
            ("leaf/2", "gpu2 mlx5_0", "degraded_width", "leaf/2 <-> gpu2 mlx5_0, 3X XDR")])

    def test_a_cable_of_the_reference_is_missing_once(self):
        reference = ("--reference", self.write("before", topology()))
        cable = [(2, plane) for plane in PLANES]
        self.assertEqual(self.sheet(cable, *reference),
                         [("leaf/2", "gpu2 mlx5_0", "missing_link", "no link")])
        for gone, words in ((cable, "all 4 planes"), ([(2, 3)], "plane 3")):
            (incident,) = (f for f in self.load(gone, *reference)["findings"] if not f["part_of"])
            self.assertIn(words, incident["text"])

    def test_a_check_tells_of_a_cable_once(self):
        now = self.write("now", topology([(2, plane) for plane in PLANES]))
        done = self.call(PROGRAM, "--load", now, "--check", "--reference",
                         self.write("before", topology()), status=2)
        self.assertEqual(done.stdout.count("leaf/2 <-> gpu2 mlx5_0"), 1, done.stdout)

    def test_a_list_of_links_that_gives_no_types_is_joined_too(self):
        lines = "".join(
            f'0x{0xb00 + n:016x} "MF0;leaf:Q3400_RA/U{n}" {10 + n} 1[  ] ==( 1X 212.5 Gbps Active/'
            f'  LinkUp)==>  0x0000000000000a01 1 {n}[  ] "gpu1 mlx5_0" ( )\n' for n in PLANES)
        report = self.report("--load", self.write("links", lines), "--expect-width=4X")
        self.assertEqual((alarms(report), report["fabric"]["cables"]), ([], 1))

    def test_a_plan_names_the_switch_and_its_cables(self):
        rows = "".join(f"leaf,{host},gpu{host} mlx5_0,1\n" for host in HOSTS)
        plan = ("--reference", self.write("plan.csv", "from,from_port,to,to_port\n" + rows))
        self.assertEqual(alarms(self.load((), *plan)), [])
        self.assertEqual(alarms(self.load([(2, 1)], *plan)), ["degraded_width"])
        report = self.load([(2, plane) for plane in PLANES], *plan)
        self.assertEqual(len(found(report, "missing_link")), 1)

    def test_one_silence_covers_every_plane(self):
        options = ("--reference", self.write("before", topology()),
                   "--ignore", self.write("ignore", "leaf/2\n"))
        now = self.write("now", topology([(2, plane) for plane in PLANES]))
        self.call(PROGRAM, "--load", now, "--check", *options)

    def test_the_screen_shows_cables_and_switches(self):
        screen = self.terminal("--demo=xdr", "-d", "0.3")
        screen.sees(r"6 switches  8 hosts  4\d cables", "plane 3: ")
        screen.type("4")
        screen.sees(r"leaf3/6 +gpu06 mlx5_2 +3X! +XDR +600 Active plane 2 is down",
                    r"leaf1/1 +gpu01 mlx5_0 +4X +XDR +800 Active *\n leaf1/2 ")
        screen.type("7")
        screen.sees(r"leaf1 +8 +4 ", "1 of 6")
        screen.type("5")
        leaves = screen.sees("── leaves", "── spines").split("── spines")[0]
        self.assertEqual(re.findall(r" (leaf\S+)", leaves), ["leaf1", "leaf2", "leaf3", "leaf4"])
