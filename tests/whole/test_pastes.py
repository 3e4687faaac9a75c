"""What operators paste, made here by the real tools on the demo; plans, burn-ins and bundles."""

import csv
import json
import re

from harness import FIXTURES, PROGRAM, Case, alarms, demo_umad, discovered_links, found, links, port

CLUSTER, GPU = {**demo_umad("cluster"), "DEMO_UMAD_STILL": "1"}, demo_umad("gpu")


def in_mail(text):
    quoted = "".join(f"> > {line}\n" for line in text.splitlines()).replace("  ", " \u00a0")
    return f"Any idea?\r\n\r\n> > [root@mgmt ~]# run it\n{quoted}> Thanks\n"


def in_thread(text):
    """Coloured by grep, and then quoted by the reply."""
    return text.replace("Link", "\033[01;31m\033[KLink\033[m\033[K") + "\n" + in_mail(text)


class Pastes(Case):
    def pasted(self, *command, env=GPU):
        """The same must come of it plain, and quoted in mail on standard input."""
        return self.survives_mail(self.call(*command, env=env, status=None).stdout)

    def survives_mail(self, text):
        plain = self.report("--load", self.write("paste", text))
        for form in (in_mail, in_thread):
            mailed = self.report("--load", "-", input=form(text))
            self.assertEqual((mailed["ports"], alarms(mailed)), (plain["ports"], alarms(plain)))
        return plain

    def test_tables_survive_a_thread_too(self):
        for name in ("earlier.db_csv", "telemetry.csv", "ufm-1.csv", "portinfo.txt"):
            with self.subTest(name):
                self.assertTrue(self.survives_mail((FIXTURES / name).read_text())["ports"])

    def test_one_mail_with_several_tools_output_is_one_fabric(self):
        outputs = [self.call(*command, env=CLUSTER, status=None).stdout for command in (
            ["perfquery", 97, 12], ["iblinkinfo"], ["ibnetdiscover"], ["ibportstate", 97, 12])]
        whole = self.report("--load", self.write("topology", outputs[2]))["fabric"]["links"]
        apart = [word for i, text in enumerate(outputs)
                 for word in ("--load", self.write(f"output{i}", text))]
        for report in (self.survives_mail("\n$ next\n".join(outputs)), self.report(*apart)):
            row = port(report, "leaf01", 12)
            self.assertEqual((report["fabric"]["links"], row["total"]["PortRcvErrors"]),
                             (whole, 912))
            self.assertIn("4X", row["width"]["supported"])

    def test_two_runs_of_ibqueryerrors_in_one_paste_give_growth_and_its_cause(self):
        run = ('Errors for 0x5 "leaf"\n   GUID 0x5 port 3: [PortXmitDiscards == %d] '
               "[PortNeighborMTUDiscards == %d]\n")
        report = self.report("--load", "-", input=run % (10, 10) + run % (910, 910))
        self.assertEqual(port(report, "leaf", 3)["delta"]["PortXmitDiscards"], 900)
        self.assertIn("MTU", found(report, "discards")[0]["advice"])

    def test_iblinkinfo_in_both_forms(self):
        for form in ([], ["-l"]):
            report = self.pasted("iblinkinfo", *form)
            self.assertEqual((report["fabric"]["links"], alarms(report)), (160, ["degraded_width"]))
            self.assertEqual(port(report, "rail3", 5)["peer"]["node"], "gpu05 mlx5_3")

    def test_ibqueryerrors_and_perfquery_give_the_counters(self):
        for form in ([], ["-r", "--details"]):
            report = self.pasted("ibqueryerrors", "--skip-sl", *form, env=CLUSTER)
            self.assertEqual(port(report, "leaf01", 12)["total"]["PortRcvErrors"], 912)
        for form in ([], ["-x"]):
            (row,) = self.pasted("perfquery", *form, 97, 12, env=CLUSTER)["ports"]
            self.assertEqual((row["node"], row["port"], row["total"]["PortRcvErrors"]),
                             ("LID 97", 12, 912))

    def test_two_readings_give_growth_and_a_cut_number_is_reported(self):
        block = "# Port counters: Lid 2 port 3 (CapMask: 0x1300)\nSymbolErrorCounter:....%d"
        done = self.call(PROGRAM, "--load", "-", "--format=json",
                         input=block % 5 + "\n" + block % 905)
        self.assertEqual(json.loads(done.stdout)["ports"][0]["delta"]["SymbolErrorCounter"], 900)
        self.assertIn("may be cut short", done.stderr)

    def test_ibportstate_and_ibnetdiscover_show_the_narrow_link(self):
        self.assertEqual(alarms(self.pasted("ibportstate", 132, 5)), ["degraded_width"])
        (narrow,) = found(self.pasted("ibnetdiscover"), "degraded_width")
        self.assertRegex(narrow["text"], "gpu05 mlx5_3 runs at 1X, while most similar links")

    def test_ibstat_shows_no_manager_or_a_disabled_port(self):
        text = ("CA 'mlx5_0'\n\tNode GUID: 0x11\n\tPort 1:\n\t\tState: %s\n\t\tPhysical state: %s\n"
                "\t\tLink layer: %s\n")
        for values, expected in ((("Initializing", "LinkUp", "InfiniBand"), ["no_sm"]),
                                 (("Down", "Disabled", "InfiniBand"), ["port_disabled"])):
            self.assertEqual(alarms(self.report("--load", "-", input=text % values)), expected)
        self.assertIn("Ethernet",
                      self.refusal("--load", "-", input=text % ("Down", "Disabled", "Ethernet")))

    def test_ufm_telemetry_counts_bytes_and_names_what_is_not_understood(self):
        done = self.call(PROGRAM, "--load", "-", "--format=json", input=(
            "timestamp,node_guid,port_num,Infiniband_MBOut_u_Gb,Link_Down,hist0\n"
            "1760000000000000,0x5,1,4000,1,0\n1760000010000000,0x5,1,44000,4,0\n"))
        report = json.loads(done.stdout)
        self.assertEqual((report["ports"][0]["tx_bytes_per_second"], alarms(report)),
                         (4000, ["link_flap"]))
        self.assertIn("not understood: hist0", done.stderr)

    def test_ufm_telemetrys_device_ids_tell_switches_from_adapters(self):
        report = self.report("--load", "-", input=(
            "Node_GUID,Device_ID,lid,Port_Number,phy_state,Infiniband PortRcvErrors u err\n"
            "0x5,54002,7,1,5,0\n0x6,4129,8,1,5,0\n"))
        self.assertEqual(sorted((row["type"], row["lid"], row["physical_state"])
                                for row in report["ports"]),
                         [("ca", 8, "LinkUp"), ("switch", 7, "LinkUp")])

    def test_a_dump_with_no_lid_is_left_out_of_other_output_and_said_to_be(self):
        text = "".join(self.call(*command, env=GPU).stdout for command in (
            ["iblinkinfo"], ["smpquery", "-D", "portinfo", "0,1", 5]))
        self.assertIn("1 PortInfo dump left out",
                      self.call(PROGRAM, "--load", "-", input=text).stderr)

    def test_ibdiagnets_folder_and_its_own_warnings(self):
        (self.directory / "run").mkdir()
        database = (FIXTURES / "earlier.db_csv").read_text()
        guid = self.report("--load", FIXTURES / "earlier.db_csv")["ports"][0]["guid"]
        for name, event in (("WARNINGS_SYMBOL_BER_CHECK", "BER"), ("WARNINGS_FW_CHECK", "FW")):
            database += (f"\nSTART_{name}\nScope,NodeGUID,PortNumber,EventName,Summary\n"
                         f'PORT,{guid},1,{event},"of {event}"\nEND_{name}\n')
        self.write("run/ibdiagnet2.db_csv", database)
        self.assertEqual([(finding["severity"], finding["text"][-6:].strip())
                          for finding in found(self.report("--load", "run"), "ibdiagnet")],
                         [("warning", "of BER"), ("info", "of FW")])
        self.assertIn("db_csv", self.refusal("--load", self.write("run/ibdiagnet2.log", "-I- x\n")))


class Accepting(Case):
    PLAN = ("Row B\n\nFrom;Port;To;Port\ngpu01;mlx5_0;rail0;1\ngpu02;mlx5_0;rail0;3\n"
            "rail0;Port 2;gpu03;mlx5_0\nrail0;21;spine1;1\ngpu17;mlx5_0;rail0;17\n")

    def incidents(self, *arguments):
        return [finding for finding in self.report(*arguments, env=GPU)["findings"]
                if finding["severity"] != "info" and not finding["part_of"]
                and finding["kind"] != "degraded_width"]

    def test_a_plan_gives_one_incident_for_a_swap_and_one_for_a_missing_cable(self):
        missing, swap = self.incidents("--reference", self.write("plan", self.PLAN))
        self.assertIn("gpu17 mlx5_0 <-> rail0/17 is in the plan", missing["text"])
        self.assertRegex(swap["advice"], "exchange the plugs in rail0/[23] and rail0/[23]")

    def test_slurms_topology_need_not_use_the_switches_names(self):
        conf = "SwitchName=rail2 Nodes=gpu[01-08]\nswitchname=s1 nodes=gpu[09-17] # rest\n"
        (missing,) = self.incidents("--reference", self.write("topology.conf", conf))
        self.assertIn("gpu17", missing["text"])

    def test_slurms_topology_may_have_quotes_and_continued_lines(self):
        conf = 'SwitchName="rail2" \\ # first\n  Nodes="gpu[01-08],\\\n  gpu[09-17]" LinkSpeed=1\n'
        (missing,) = self.incidents("--reference", self.write("topology.conf", conf))
        self.assertIn("gpu17 <-> rail2 ", missing["text"])

    def test_two_adapters_on_each_others_rails_are_one_incident(self):
        text = self.call("ibnetdiscover", env=GPU).stdout
        self.assertEqual(self.incidents("--load", self.write("right", text)), [])
        for old, new in (("gpu07 mlx5_1", "?"), ("gpu07 mlx5_2", "gpu07 mlx5_1"),
                         ("?", "gpu07 mlx5_2")):
            text = text.replace(old, new)
        (wrong,) = self.incidents("--load", self.write("wrong", text))
        self.assertRegex(wrong["text"], "gpu07 mlx5_[12] is on the wrong rail")

    def test_the_burn_in_has_a_row_for_each_bad_cable(self):
        done = self.call(PROGRAM, "--reference", self.write("plan", self.PLAN), "--for=1s", "-d.2",
                         "--locations", self.write("racks", "gpu[01-16],B07\n"), "--format=cables",
                         env=GPU)
        rows = list(csv.DictReader(done.stdout.splitlines()))
        self.assertEqual(sorted(row["faults"] for row in rows),
                         ["changed_link", "changed_link", "degraded_width", "missing_link"])
        (narrow,) = (row for row in rows if row["faults"] == "degraded_width")
        self.assertEqual([narrow[cell] for cell in ("to", "to_rack", "expected", "found")],
                         ["gpu05 mlx5_3", "B07", "4X", "rail3/5 <-> gpu05 mlx5_3, 1X NDR"])

    def test_a_bundle_has_no_key_and_opens_again(self):
        key = "0x5ec4e75ec4e75ec4"
        topology = self.call("ibnetdiscover", env=GPU).stdout
        guid = "0x" + re.search(r"\[1\]\((\w+)\)", topology)[1]
        conf = self.write("conf", f"""Our key is {key}
            m_key 0x5ec4e7  # until May: {key}
            #sa_key 0x5ec4e7
            new_secret 0x5ec4e7
            {key}
            force_link_speed 15 # {key}
            sm_priority 1 {key}
            lmc {key}
            routing_engine=ftree,updn\r
            qos_vlarb_low 0:4,1:0""")
        partitions = self.write("partitions", f"""m_key 0x5ec4
            Default=0x7fff, ipoib, rate=3, Q_Key=0x5ec4 : # {key}
            mgid=ff12:401b::1,sl=1
            ALL=full, {guid}=limited, {key}; {key}=0x12,m_key=0x5ec4:SELF;""")
        self.call(PROGRAM, "--bundle", "case", "-d.1", "--opensm-conf", conf, "--partitions",
                  partitions, "--vs-keys", self.write("keys", f"{guid} {key}"),
                  "--ignore", self.write("ignore", f"gpu02 # {key}"), env=GPU)
        files = {path.name: path.read_bytes() for path in (self.directory / "case").iterdir()}
        self.assertEqual(files["opensm.conf"].decode().splitlines(), [
            "force_link_speed 15", "sm_priority 1", "routing_engine ftree,updn",
            "qos_vlarb_low 0:4,1:0", "# ibfabtop left out 5 other settings."])
        self.assertEqual(files["partitions.conf"].decode().splitlines(), [
            "", "Default=0x7fff, ipoib, rate=3, Q_Key=(removed) :", "mgid=ff12:401b::1,sl=1",
            f"ALL=full, {guid}=limited, (removed); (removed)=0x12,(removed)=(removed):SELF;"])
        files["replayed"] = json.dumps(self.reports("--load", "case", count=100)).encode()
        for name, content in files.items():
            self.assertNotIn(b"5ec4e7", content.lower(), name)
        self.assertIn(b"runs at 1X", files["findings.txt"])
        self.assertEqual(files["forwarding.txt"].count(b"Unicast lids"), 12)
        true_links = discovered_links(topology)
        self.assertEqual(discovered_links(files["topology.txt"].decode()), true_links)
        self.assertEqual(links(self.report("--load", "case")), true_links)
        self.assertIn("its own recording", self.refusal("--bundle", "new", "--record", "x"))
        self.assertIn("not empty", self.refusal("--bundle", "case", env=GPU))
        self.assertIn("no plain file",
                      self.refusal("--bundle", "new", "--opensm-conf", "-", input="lmc 0", env=GPU))
