"""On ibsim with OpenSM, with infiniband-diags as the oracle."""

import re
import signal

from harness import (PROGRAM, Simulated, alarms, all_have, discovered_links, found, links, port,
                     until)

CABLES = [
    ("h1", 1, "s1", 1, "4xEDR"), ("h2", 1, "s1", 2, "4xHDR"), ("h2", 2, "s2", 2, "2xHDR"),
    ("h3", 1, "s2", 1, "4xFDR10"), ("h4", 1, "s2", 3, "4xSDR"), ("h5", 1, "s2", 4, "8xDDR"),
    ("h6", 1, "s2", 5, "1xFDR"), ("s1", 9, "s3", 1, "12xQDR"), ("s2", 9, "s3", 2, "4xFDR"),
    ("s1", 10, "s4", 1, "4xEDR"), ("s2", 10, "s4", 2, "4xEDR"), ("router", 1, "s2", 6, "4xSDR"),
]
BACK_TO_BACK = [("h1", 1, "h2", 1, "1xSDR")]


class Monitor(Simulated):
    def test_the_walk_finds_what_libibnetdisc_finds_from_a_host_or_a_switch(self):
        self.simulate(CABLES)
        truth = discovered_links(self.call("ibnetdiscover").stdout)
        self.assertEqual(len(truth), 2 * len(CABLES))
        for host in ("h1", "h4", "s2"):
            report = self.report(env={"SIM_HOST": host})
            self.assertEqual(links(report), truth)
            self.assertEqual(alarms(report), [])
            self.assertEqual(report["fabric"]["sm"]["node"], "h1")
            self.assertEqual(port(report, "router")["type"], "router")

    def test_counters_agree_with_perfquery(self):
        self.simulate(CABLES)
        planted = {"SymbolErrorCounter": 11, "LinkDownedCounter": 3, "PortXmitDiscards": 700,
                   "LocalLinkIntegrityErrors": 15, "VL15Dropped": 9, "PortXmitWait": 123456789}
        self.console(*(f'PerformanceSet "s2"[3] PortCounters.{name}={value}'
                       for name, value in planted.items()),
                     f'PerformanceSet "s2"[3] PortCountersExtended.PortXmitData={2**62}')
        row = port(self.report(), "s2", 3)
        narrow = self.fields("perfquery", row["lid"], 3)
        wide = self.fields("perfquery", "-x", row["lid"], 3)
        for name, value in planted.items():
            self.assertEqual((row["total"][name], int(narrow[name])), (value, value), name)
        for name in ("PortXmitData", "PortRcvData", "PortXmitPkts", "PortRcvPkts"):
            self.assertIn(int(wide[name]) - row["total"][name], range(1000), name)
        self.assertEqual(row["saturated"], ["LocalLinkIntegrityErrors"])

    def test_planted_faults_are_found_and_go_again(self):
        self.simulate(CABLES)
        first = self.follow()
        first(lambda report: True)
        self.console('PerformanceSet "s2"[1] PortCounters.PortXmitWait=50000000')
        report = first(lambda r: found(r, "slow_receiver"))
        self.assertIn("h3/1 is a slow receiver", found(report, "slow_receiver")[0]["text"])
        self.assertIsNone(port(report, "s2", 1)["stall_percent"])

        self.console('PerformanceSet "s1"[2] PortCounters.SymbolErrorCounter=400')
        first(lambda r: "SymbolErrorCounter +400" in str(found(r, "physical_errors")))
        self.console('Error "h4"[1] 100')
        (silent,) = found(first(lambda r: found(r, "unresponsive")), "unresponsive")
        self.assertEqual(silent["path"], "0,1,9,2,3")
        self.console('Error "h4"[1] 0')
        first(lambda r: not found(r, "unresponsive") and port(r, "h4")["seconds"])

        self.console('Unlink "s1"[9]')
        report = first(lambda r: found(r, "link_down") and port(r, "h4")["path"] == "0,1,10,2,3")
        self.assertEqual(found(report, "unresponsive"), [])
        self.console('ReLink "s1"[9]')
        first(lambda r: port(r, "s1", 9)["state"] == "Active" and all_have("seconds")(r))

    def test_the_subnet_manager_may_be_absent_die_and_return(self):
        self.simulate(CABLES, manager=None)
        first = self.follow()
        report = first(lambda report: True)
        self.assertEqual((alarms(report), len(links(report))), (["no_sm"], 2 * len(CABLES)))
        for host in ("h2", "h3"):
            self.start_manager(host)
            first(lambda r: not alarms(r) and all_have("seconds")(r)
                  and (r["fabric"]["sm"] or {}).get("node") == host)
            self.manager.kill()
            report = first(lambda r: found(r, "no_sm"))
            self.assertEqual(alarms(report), ["no_sm"])
            self.assertEqual(alarms(first(all_have("seconds"))), ["no_sm"])

    def test_looking_closely_at_the_managers_own_port_does_not_crash_it(self):
        self.simulate(CABLES, manager="s1")
        self.console('PerformanceSet "s1"[2] PortCounters.PortXmitWait=5',
                     'PerformanceSet "h2"[1] PortRcvErrorDetails.PortLocalPhysicalErrors=6')

        def has_details(report):
            row = port(report, "h2")
            return ("PortLocalPhysicalErrors" in row.get("details", {})
                    and all(row["round_trip_seconds"].values()))

        first = self.follow("--link", "s1/2")
        for _ in range(8):
            row = port(first(has_details), "h2")
            self.assertEqual(row["details"]["PortLocalPhysicalErrors"], 6)
        self.assertIsNone(self.manager.poll())


class Diagnosis(Simulated):
    def test_routes_agree_with_ibtracert(self):
        self.simulate(CABLES)
        for source, target in (("h1", "h3"), ("h1", "h4"), ("h5", "h1"), ("h3", "h4")):
            report = self.report("--route", f"{source},{target}")
            trace = self.call("ibtracert", port(report, source)["lid"], port(report, target)["lid"])
            theirs = re.findall(r'^\[(\d+)\] -> .*\[(\d+)\] lid \S+ "(\w+)"', trace.stdout, re.M)
            ours = [(str(hop["port"]), str(hop["peer"]["port"]), hop["peer"]["node"])
                    for hop in report["route"]["hops"]]
            self.assertEqual(ours, theirs)
            self.assertTrue(ours and report["route"]["arrives"])

    def test_references_go_both_ways(self):
        self.simulate(CABLES)
        live = self.call("ibnetdiscover", "--cache", "theirs").stdout
        self.write("text", live)
        self.write("ports", self.call("ibnetdiscover", "-p").stdout)
        self.call(PROGRAM, "--save-reference", "ours")
        loaded = self.call("ibnetdiscover", "--load-cache", "ours").stdout
        self.assertEqual(discovered_links(loaded), discovered_links(live.replace("FDR10", "QDR")))
        self.console('Unlink "s2"[4]', 'Error "h4"[1] 100 17')
        for reference in ("theirs", "ours", "text", "ports"):
            report = self.report("--reference", reference)
            self.assertEqual(alarms(report), ["missing_link", "unresponsive"], reference)
            self.assertEqual(found(report, "new_link"), [])
            self.assertIn("h5", found(report, "missing_link")[0]["text"])
            self.assertIn("h4 behind s2/3", found(report, "unresponsive")[0]["text"])

    def back_to_back(self, rule, *expected):
        options = ["--partitions", self.write("partitions.conf", rule)] if rule else []
        self.simulate(BACK_TO_BACK, manager_options=["-P", "partitions.conf"])
        terminal = self.terminal(*options)
        screen = terminal.sees("neither end enables 4X", "neither end enables QDR", "force_link_")
        terminal.type("Down")
        screen += terminal.sees("^ ?[ !].*\n>|All is well")
        for words in expected:
            self.assertIn(words, " ".join(screen.split()))
        return alarms(self.report(*options))

    def test_back_to_back_with_no_partitions_conf(self):
        self.assertEqual(
            self.back_to_back("", "at 2.5 Gb/s", "needs 10 Gb/s",
                              "Default=0x7fff,ipoib,rate=2:ALL=full;"),
            ["cannot_join"])

    def test_back_to_back_with_the_reserved_rate(self):
        self.assertEqual(
            self.back_to_back("Default=0x7fff,ipoib,rate=1:ALL=full;\n", "line 1 says rate=1",
                              "no IPoIB group", "Default=0x7fff,ipoib,rate=2:ALL=full;"),
            ["no_broadcast_group", "reserved_rate"])

    def test_back_to_back_with_a_rule_that_names_no_pkey(self):
        self.assertEqual(
            self.back_to_back("IP,ipoib,rate=2:ALL=full;\n", "without a P_Key",
                              "Default=0x7fff,ipoib,rate=2:ALL=full;"),
            ["ipoib_pkey", "no_broadcast_group"])

    def test_back_to_back_with_a_rule_that_names_the_default_partition_by_name_alone(self):
        self.assertEqual(self.back_to_back("Default,ipoib,rate=2:ALL=full;\n"), [])

    def test_back_to_back_with_the_fix(self):
        self.assertEqual(self.back_to_back("Default=0x7fff,ipoib,rate=2:ALL=full;\n"), [])

    def test_an_administrator_that_does_not_answer_proves_nothing(self):
        self.simulate(BACK_TO_BACK, manager="h2")
        self.manager.send_signal(signal.SIGSTOP)
        self.assertEqual(alarms(self.report()), ["no_sm"])
        self.manager.send_signal(signal.SIGCONT)


class Writes(Simulated):
    def setUp(self):
        super().setUp()
        self.simulate(CABLES)
        self.lid = port(self.report(), "s2", 2)["lid"]

    def test_a_narrow_link_is_fixed_by_one_action_with_no_alarm(self):
        self.call("ibportstate", self.lid, 4, "width", "1")
        screen = self.terminal("--allow-writes", "--link", "s2/4", size=(160, 50))
        screen.sees("active +1X")
        screen.type("a", "f", "y")
        screen.sees("Waiting for the link")
        screen.sees("Polling")  # where ibsim leaves it
        self.console('Unlink "s2"[4]', 'ReLink "s2"[4]')
        self.assertNotIn("went down", screen.sees("s2/4: back at .*not yet proven"))

    def test_actions_do_what_ibportstate_and_perfquery_then_see(self):
        self.console('PerformanceSet "s2"[4] PortCounters.SymbolErrorCounter=77',
                     'PerformanceSet "s2"[3] PortCounters.SymbolErrorCounter=88')
        self.stop(self.manager)  # or it would undo what we set
        before = self.fields("smpquery", "portinfo", self.lid, 4)
        screen = self.terminal("--allow-writes", "--link", "s2/4")
        screen.sees("WRITES ALLOWED", "s2/4 <-> h5")

        screen.type("a", "c")
        screen.sees(r"Clear the counters of s2/4\s+\(0x")
        screen.type("n")
        screen.sees("Nothing was changed")
        self.assertEqual(self.fields("perfquery", self.lid, 4)["SymbolErrorCounter"], "77")
        screen.type("a", "c", "y")
        screen.sees(r"s2/4: clear\s+counters:\s+accepted")
        self.assertEqual(self.fields("perfquery", self.lid, 4)["SymbolErrorCounter"], "0")
        self.assertEqual(self.fields("perfquery", self.lid, 3)["SymbolErrorCounter"], "88")

        screen.type("a", "w", "1x 8x", "Enter")
        screen.sees("OpenSM writes Enabled back")
        screen.type("y")
        screen.sees(r"it now reads 1X 8X\.")
        screen.type("a", "s", "sdr", "Enter", "y")
        screen.sees(r"it now reads SDR\.")
        after = self.fields("smpquery", "portinfo", self.lid, 4)
        self.assertEqual({name for name in before if before[name] != after[name]},
                         {"LinkWidthEnabled", "LinkSpeedEnabled", "LinkSpeedActive"})
        seen = self.fields("ibportstate", "-D", "0,1,9,2", 4)
        self.assertEqual(seen["LinkWidthEnabled"], "1X or 8X")

        for key, state in (("d", "Disabled"), ("e", "Polling")):
            screen.type("a", key, "y")
            screen.sees(f"it now reads Down, {state}")
            seen = self.call("ibportstate", self.lid, 4, status=None)  # it fails on the peer
            self.assertRegex(seen.stdout, rf"PhysLinkState:\.+{state}")
        screen.type("6")
        screen.sees("s2/4: disable: accepted", "s2/4: set Enabled width")

    def test_our_own_link_is_not_cut_and_a_rate_below_the_group_is_warned_of(self):
        screen = self.terminal("--allow-writes", "--link", "s1/1")
        screen.sees("s1/1 <-> h1")
        for key in "dr":
            screen.type("a", key)
            screen.sees("Refused: this is the link that we manage")
        screen.type("4", "/", "h6", "Enter", "Enter", "a", "s", "sdr", "Enter")
        screen.sees(r"At\s+2.5\s+Gb/s\s+the\s+link\s+is\s+below\s+the\s+IPoIB")
        self.assertEqual(self.fields("ibportstate", "-D", "0,1", 1)["PhysLinkState"], "LinkUp")

    def test_a_stuck_counter_is_cleared_only_when_asked(self):
        self.console('PerformanceSet "s2"[4] PortCounters.PortXmitWait=4294967295',
                     'PerformanceSet "s2"[4] PortCounters.PortXmitPkts=4294967295',
                     'PerformanceSet "s2"[4] PortCounters.SymbolErrorCounter=77')
        screen = self.terminal("--link", "s2/4")
        screen.sees("s2/4 <-> h5")
        screen.type("a", "c", "y", "1")
        screen.sees("PortXmitWait is stuck on 1 port.*--clear-saturated")
        self.assertEqual(self.fields("perfquery", self.lid, 4)["PortXmitWait"], "4294967295")
        screen.type("q")
        until(lambda: "status 0" in screen.text(), "the exit")

        first = self.follow("--allow-writes", "--clear-saturated")
        row = port(first(lambda r: port(r, "s2", 4)["congestion_ratio"] is not None), "s2", 4)
        self.assertEqual((row["saturated"], row["congestion_ratio"]), ([], 0))
        self.assertEqual(row["total"]["PortXmitWait"], 4294967295)
        after = self.fields("perfquery", self.lid, 4)
        self.assertEqual([after[n] for n in ("PortXmitWait", "PortXmitPkts", "SymbolErrorCounter")],
                         ["0", "4294967295", "77"])
