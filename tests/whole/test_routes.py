"""--check-routes on tables that OpenSM made, beside dump_fts."""

import re
from collections import Counter

from harness import PROGRAM, Simulated, alarms, found

RING = [(f"h{n}", 1, f"s{n}", 1, "4xQDR") for n in range(1, 7)] + [
    (f"s{n}", 2, f"s{n % 6 + 1}", 3, "4xQDR") for n in range(1, 7)]


class Routes(Simulated):
    def dumped_routes(self):
        """How many hosts' LIDs leave by each switch port."""
        routes, switch = Counter(), None
        for line in self.call("dump_fts").stdout.splitlines():
            if heading := re.match(r"Unicast lids .* guid (0x\w+)", line):
                switch = heading[1]
            elif entry := re.match(r"0x\w+ (\d+) : \(Channel Adapter", line):
                routes[switch, int(entry[1])] += 1
        return routes

    def test_minhop_on_a_ring_has_a_credit_loop_and_the_tables_are_dump_fts_s(self):
        self.simulate(RING, manager_options=("-R", "minhop"))
        report = self.report("--check-routes")
        self.assertEqual(alarms(report), ["credit_loop"])
        loop = found(report, "credit_loop")[0]["text"].split(": ")[-1]
        self.assertEqual(len(re.findall(r"s\d/[23]", loop)), 6)
        ours = {(p["guid"], p["port"]): p["routes"] for p in report["ports"] if p.get("routes")}
        self.assertEqual(ours, dict(self.dumped_routes()))

    def test_updn_has_none_until_its_manager_stops_and_a_cable_is_pulled(self):
        roots = self.write("roots", "0x200000\n")
        self.simulate(RING, manager_options=("-R", "updn", "-a", roots))
        self.assertIn("6 switches", self.call(PROGRAM, "--check", "--check-routes", "-d.2").stdout)
        self.stop(self.manager)
        self.console('Unlink "s1"[2]')
        holes = found(self.report("--check-routes"), "no_route")
        self.assertEqual(sorted(re.search(r"s\d/\d", hole["text"])[0] for hole in holes),
                         ["s1/2", "s2/3"])
