"""Cabling plans, held against small fabrics that are written here as ibnetdiscover's text."""

from harness import PROGRAM, Case, demo_umad, found

NAMELESS = "MT4123 ConnectX6 Mellanox Technologies"
HEADINGS = "From,Port,To,Port\n"


def guid(name):
    """Names that differ after a # are different nodes with one description."""
    return 0x0a0b000000000000 + int.from_bytes(name.encode(), "big") % 0xfffffffffb


def leaf(number):
    return f"MF0;leaf{number}:MQM8700/U1"


def topology(cables):
    """Each cable is (switch, port, node, port)."""
    def is_switch(name):
        return name.startswith("MF0;")

    def named(name):
        return f'"{"S" if is_switch(name) else "H"}-{guid(name):016x}"'

    ports = {}
    for a, a_port, b, b_port in cables:
        ports.setdefault(a, {})[a_port] = b, b_port
        ports.setdefault(b, {})[b_port] = a, a_port
    text = ""
    for lid, (name, own) in enumerate(ports.items(), 1):
        device, size = ("0xd2f2", 65) if "MQM9700" in name else ("0xd2f0", 41)
        head = f"devid={device}\nSwitch\t{size}" if is_switch(name) else "devid=0x101b\nCa\t1"
        tail = f" enhanced port 0 lid {lid} lmc 0" if is_switch(name) else ""
        text += f'\nvendid=0x2c9\n{head} {named(name)}\t\t# "{name.split("#")[0]}"{tail}\n'
        for number, (peer, far) in own.items():
            own_lid = "" if is_switch(name) else f"lid {lid} lmc 0 "
            text += (f'[{number}]\t{named(peer)}[{far}]\t\t# {own_lid}"{peer.split("#")[0]}" '
                     f"lid {list(ports).index(peer) + 1} 4xHDR\n")
    return text


def racks(host="n{} mlx5_0", count=3, size=4):
    """Hosts n1, n2, ... fill leaf1, and then leaf2."""
    return [(leaf(1 + i // size), 1 + i % size, host.format(i + 1), 1) for i in range(count * size)]


def swapped(cables, i, j):
    cables = list(cables)
    cables[i], cables[j] = cables[i][:2] + cables[j][2:], cables[j][:2] + cables[i][2:]
    return cables


def rows(host="n{},mlx5_0", count=3, size=4):
    return HEADINGS + "".join(f"{host.format(i + 1)},leaf{1 + i // size},{1 + i % size}\n"
                              for i in range(count * size))


class Plans(Case):
    def faults(self, cables, plan):
        report = self.report("--load", self.write("fabric", topology(cables)),
                             "--reference", self.write("plan", plan))
        return [f for kind in ("missing_link", "changed_link", "plan_mismatch")
                for f in found(report, kind)]

    def fits(self, cables, plan):
        self.assertEqual([fault["text"] for fault in self.faults(cables, plan)], [])

    def says(self, cables, plan, kind, pattern):
        (fault,) = (f for f in self.faults(cables, plan) if not f["part_of"])
        self.assertEqual(fault["kind"], kind)
        self.assertRegex(f"{fault['severity']}: {fault['text']} {fault['advice']}", pattern)

    def finds_faults(self, cables, plan, i=0, j=1):
        """The plan fits, and would show a swap or a missing cable."""
        self.fits(cables, plan)
        self.says(swapped(cables, i, j), plan, "changed_link", "exchange the plugs")
        self.says(cables[1:], plan, "missing_link", "is in the plan")

    def test_a_directors_blades_are_its_chips(self):
        cables = [(leaf(n), 21 + i, f"MF0;core-A:MCS8500/{chip}", n) for n in (1, 2)
                  for i, chip in enumerate(("L06/U2", "L06/U1", "L16/U2"))]
        for port in ("Blade {:02}_Port {}/{}", "L{}/U{}/P{}", "{}/{}/{}"):
            plan = "#StartDevice,StartPort,EndDevice,EndPort,LinkType\n"
            for n in (1, 2):
                for i, chip in enumerate(((6, 2), (6, 1), (16, 2))):
                    ends = f"LEAF{n},Port {21 + i}", f"CORE-A,{port.format(*chip, n)}"
                    plan += f"{ends[0]},{ends[1]},Data\n{ends[1]},{ends[0]}, Data\n"
            with self.subTest(port):
                self.finds_faults(cables, plan)
        self.fits(cables, HEADINGS + "leaf1/U1,21,core-A/L06/U2,1\n")

    def test_hosts_and_adapters_have_several_spellings(self):
        for fabric, plan in (("n{} HCA-1", "N{},mlx5_0"), ("n{}.hpc.example mlx5_0", "n{},mlx5_0"),
                             ("n{} mlx5_0", "n{0}.hpc,n{0}.hpc mlx5_0"), ("n{} ibp3s0", "n{},ib0"),
                             ("n{}", "n{},mlx5_0"), ("n{} mlx5_2", "n{},1")):
            with self.subTest(fabric=fabric, plan=plan):
                self.finds_faults(racks(fabric), rows(plan))

    def test_the_adapters_of_one_host_are_told_apart_or_said_not_to_be(self):
        cables = [(leaf(1), n, f"n1 HCA-{n}", 1) for n in (1, 2, 3)]
        plan = HEADINGS + "n1,{},leaf1,1\nn1,{},leaf1,2\nn1,{},leaf1,3\n"
        self.finds_faults(cables, plan.format("mlx5_0", "mlx5_1", "mlx5_2"))
        self.fits(cables, plan.format(1, 2, 3))
        self.says(swapped(cables, 0, 1), plan.format(1, 2, 3), "plan_mismatch", "2 cables")
        self.says(cables, plan.format("ibp1s0", "ibp2s0", "ibp3s0"), "plan_mismatch",
                  "warning: 3 cables .* n1 ibp1s0 <-> leaf1/1, .* n1 HCA-1 <-> leaf1/1")

    def test_labels_are_matched_to_ports(self):
        plan = HEADINGS + "n1,,leaf1,{}\nn2,,leaf1,{}\nn3,,leaf1,{}\n"
        ndr = [("MF0;leaf1:MQM9700/U1", 6 + n, f"n{n} mlx5_0", 1) for n in (1, 2, 3)]
        self.finds_faults(ndr, plan.format("1/4/1", "4/2", "IB1/5/1"))
        self.finds_faults(racks(), plan.format("1/1", "IB1/2", "3.0"))
        self.says(racks(), plan.format("7/1", "7/2", 3), "plan_mismatch", "2 cables")

    def test_nodes_may_be_named_by_guid_or_description(self):
        cables = racks(NAMELESS + "#{}")
        self.finds_faults(cables, HEADINGS + "".join(
            f"{a},{port},0x{guid(b):016x},1\n" for a, port, b, _ in cables))
        self.finds_faults(cables, "".join(
            f"SwitchName=S-{guid(a):016x} Nodes=H-{guid(b):016X}\n" for a, _, b, _ in cables), j=5)
        self.fits(cables, HEADINGS + "".join(
            f"{a},{port},{NAMELESS},1\n" for a, port, *_ in cables))

    def test_made_up_switches_are_known_by_their_hosts(self):
        plan = "".join(f"SwitchName=s{i} Nodes=n[{4 * i + 1}-{4 * i + 4}]\n" for i in range(3))
        self.finds_faults(racks(), plan + "SwitchName=top Switches=s[0-2]\n", j=5)
        self.says([(leaf(9), 1, "n1 mlx5_0", 1)] + racks()[1:], plan, "changed_link",
                  "n1 mlx5_0 leads to leaf9/1, .* Most hosts of s0 are on leaf1. "
                  "Move the cable to leaf1")
        self.fits(racks(), "SwitchName=all Nodes=n[1-12]\n")
        self.fits(racks(), "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[3-4]\n")
        mixed = "SwitchName=a Nodes=n[1,5,9]\nSwitchName=b Nodes=n[2,6,10]\n"
        self.says(racks(), mixed, "plan_mismatch", "6 cables .* spread among other hosts")
        self.fits(racks(), mixed.replace("Switch", "Block"))

    def test_hosts_without_names_are_one_message_and_are_counted(self):
        cables = racks(NAMELESS + "#{}")
        plan = "".join(f"SwitchName=S-{guid(leaf(i + 1)):016x} Nodes=n[{4 * i + 1}-{4 * i + 4}]\n"
                       for i in range(3))
        for each in (plan, rows()):
            self.says(cables, each, "plan_mismatch",
                      "warning: 12 cables .* n1.*ConnectX6.*name-map")
        self.assertRegex(self.faults(cables[1:], plan)[0]["text"], "S-.* lacks at least 1 host")
        self.assertEqual([f["kind"] for f in self.faults(cables[1:], rows())],
                         ["missing_link", "plan_mismatch"])

    def test_a_nameless_host_may_be_on_any_rail_of_its_group(self):
        cables = [(leaf(rail), n, f"n{n} mlx5_{rail}", 1) for rail in (1, 2) for n in (1, 2)]
        self.says(cables + [(leaf(2), 3, NAMELESS, 1)], "SwitchName=s0 Nodes=n[1-3]\n",
                  "plan_mismatch", "warning: 1 cable ")

    def test_the_sheet_of_cables_says_that_the_plan_does_not_fit(self):
        sheet = self.call(PROGRAM, "--load", self.write("fabric", topology(racks())), "--reference",
                          self.write("plan", rows("cn{},mlx5_0")), "--format=cables").stdout
        self.assertRegex(sheet.splitlines()[1], "plan_mismatch.*does not fit")

    def test_a_plan_that_fits_almost_nowhere_is_one_message(self):
        self.says(racks(), rows("cn{},mlx5_0"), "plan_mismatch",
                  "error: .* none of its 12 cables.* cn1 mlx5_0 <-> leaf1/1, "
                  ".* n1 mlx5_0 <-> leaf1/1")
        self.says(racks(), "SwitchName=s Nodes=cn[1-900]\n", "plan_mismatch", "cn1 <-> s, .* n1 ")
        renamed = rows().replace("leaf1", "sw1").replace("leaf2", "sw2")
        self.says(racks(), renamed, "plan_mismatch", "warning: 8 cables .* different names")

    def test_a_rack_that_is_off_is_missing_and_not_a_wrong_plan(self):
        cables = [(leaf(1), 40, leaf(2), 40), (leaf(2), 1, "admin mlx5_0", 1)]
        for plan in (rows(count=1, size=12), "SwitchName=leaf1 Nodes=n[1-12]\n"):
            self.assertEqual([f["kind"] for f in self.faults(cables, plan)], ["missing_link"] * 12)

    def test_a_row_that_is_not_understood_is_never_ok_and_a_recording_keeps_that(self):
        plan = self.write("plan", HEADINGS + "gpu01,mlx5_0,rail0,1\ngpu02,mlx5_0,rail0,02-Jan\n")
        live = self.report("--reference", plan, "--record", "run", "-d.1", env=demo_umad("gpu"))
        for report in (live, self.report("--replay", "run")):
            self.assertIn("1 row that could not be understood, on line 3",
                          found(report, "plan_mismatch")[0]["text"])
        self.call(PROGRAM, "--load", self.write("fabric", topology(racks())), "--check",
                  "--reference", self.write("plan", rows() + "n13,mlx5_0\n"), status=1)
