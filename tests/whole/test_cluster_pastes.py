"""Many hosts' output in one paste, and what a paste leaves unjudged."""

import itertools
import json

from harness import FIXTURES, PROGRAM, Case, alarms, found, port

KINDS = FIXTURES / "kinds"


def ibstat(number):
    return [
        "CA 'mlx5_0'", "\tFirmware version: 28.39.1002", f"\tNode GUID: {0xa00 + number:#018x}",
        "\tPort 1:", "\t\tState: Active", "\t\tPhysical state: LinkUp", "\t\tRate: 400",
        f"\t\tBase lid: {number + 1}", "\t\tSM lid: 1", "\t\tLink layer: InfiniBand"]


def interleaved(outputs):
    """As pdsh prints them, a line of each host in turn."""
    columns = ([f"{label}: {line}\n" for line in lines] for label, lines in outputs.items())
    return "".join(itertools.chain(*itertools.zip_longest(*columns, fillvalue="")))


def block(hosts, lines, rule=15):
    return "\n".join(["-" * rule, hosts, "-" * rule, *lines, ""])


THREE = interleaved({f"gpu{n}": ibstat(n) for n in (1, 2, 3)})


class Pasted(Case):
    def check(self, text, *arguments, status):
        done = self.call(PROGRAM, "--load", "-", "--check", "--format=json", *arguments,
                         input=text, status=status)
        return json.loads(done.stdout)

    def unjudged(self, text, *arguments):
        return [f["text"] for f in found(self.check(text, *arguments, status=1), "not_judged")]

    def nodes(self, text):
        return sorted(row["node"] for row in self.check(text, status=0)["ports"])


class Hosts(Pasted):
    def test_every_form_of_a_parallel_shell_names_the_hosts(self):
        forms = {
            "pdsh": THREE,
            "in mail": "From: ann\nSubject: ibstat\n\nNote: all three.\n"
                       + "".join(f"> {line}\n" for line in THREE.splitlines()) + "Thanks\n",
            "clush -b": "".join(block(f"gpu{n}", ibstat(n)) for n in (1, 2, 3)),
            "dshbak": "".join(block(f"gpu{n}", ibstat(n), 16) for n in (1, 2, 3)),
            "blank rows": "".join(block(f"gpu{n}", ibstat(n)) for n in (1, 2, 3))
                          .replace("\n", "\n\n"),
            "srun": interleaved({f"{n + 8:2}": [f"gpu{n}", *ibstat(n)] for n in (1, 2, 3)}),
            "prompts": "".join("\n".join([f"[ann@gpu{n} ~]$ ibstat", *ibstat(n), ""])
                               for n in (1, 2, 3)),
        }
        for name, text in forms.items():
            with self.subTest(name):
                self.assertEqual(self.nodes(text), [f"gpu{n} mlx5_0" for n in (1, 2, 3)])
        self.assertEqual(self.nodes(interleaved({n: ibstat(n) for n in (0, 1)})),
                         ["task0 mlx5_0", "task1 mlx5_0"])

    def test_a_block_is_of_each_host_in_its_list(self):
        alike = [line for line in ibstat(1) if "GUID" not in line and "Base" not in line]
        for text in (block("gpu[08-09],io1 (3)", alike), interleaved({"gpu[08-09],io1": alike})):
            self.assertEqual(self.nodes(text), ["gpu08 mlx5_0", "gpu09 mlx5_0", "io1 mlx5_0"])
        self.assertIn("limit of 50000 hosts",
                      self.refusal("--load", "-", input=block("n[1-60000]", alike)))

    def test_every_kind_reads_the_same_behind_a_prefix(self):
        def facts(report):
            fields = ("port", "state", "width", "speed", "total")
            return alarms(report), sorted(str([row[f] for f in fields]) for row in report["ports"])

        for sample in sorted(set(KINDS.iterdir()) - set(KINDS.glob("cables.*"))):
            with self.subTest(sample.name):
                text = interleaved({"gpu1": sample.read_text().splitlines()})
                self.assertEqual(facts(self.report("--load", "-", input=text)),
                                 facts(self.report("--load", sample)))

    def test_each_hosts_second_reading_is_part_of_the_clusters_second(self):
        def run(errors):
            return interleaved({f"gpu{n}": [f"# Port counters: Lid {n} port 1",
                                            f"SymbolErrorCounter:....{errors * n}"]
                                for n in (1, 2)})

        report = self.check(run(5) + run(905), status=2)
        self.assertEqual([port(report, f"LID {n}")["delta"]["SymbolErrorCounter"] for n in (1, 2)],
                         [900, 1800])

    def test_a_host_that_gave_nothing_is_named(self):
        for lines, said in (
                ("gpu4: ssh: connect to host gpu4 port 22: No route to host\n"
                 "pdsh@admin: gpu4: ssh exited with exit code 255\n", "gpu4 could not be reached"),
                ("io: bash: ibstat: command not found\n", "io could not find the command"),
                ("clush: gpu[4-6] (3): exited with exit code 127\n", "3 hosts, gpu[4-6], could"),
                ("clush: gpu3: command timeout\n", "gpu3 did not finish"),
                ("gpu4: ibpanic: [71] main: stat of IB device failed\n", "gpu4 did not finish"),
                ("srun: error: gpu7: task 6: Exited with exit code 2\n", "gpu7 did not finish"),
                ("ssh: connect to host io port 22: No route to host\n", "io could not be reached"),
                ("gpu4: gpu4\n", "gpu4 printed nothing"),
                ("$ pdsh -w 'gpu[1-4]' ibstat\n", "gpu4 printed nothing"),
                ("gpu4: CA 'mlx5_0'\n", "gpu4 printed what could not be judged")):
            with self.subTest(said):
                (text,) = self.unjudged(lines + THREE)
                self.assertIn(said, text)
        (text,) = self.unjudged(block("gpu1", ibstat(1), 16)
                                + block("pdsh@admin", ["gpu2: command timeout"], 16))
        self.assertIn("gpu2 did not finish", text)
        self.check(THREE + "pdsh@admin: gpu3: ssh exited with exit code 1\n", status=0)
        self.assertIn("gpu1 could not be reached", self.refusal(
            "--load", "-", input="gpu1: ssh: Could not resolve hostname gpu1\n"))

    def test_thousands_of_hosts_in_more_than_a_mail_could_hold(self):
        text = interleaved({f"gpu{n:05}": ibstat(n) + ["\tHardware version: 0"] * 30
                            for n in range(4000)})
        self.assertGreater(len(text), 4 << 20)
        self.assertIn("0 warnings on 4000 ports",
                      self.call(PROGRAM, "--load", "-", "--check", input=text).stdout)


class NeverAPlainOk(Pasted):
    COUNTERS = "# Port counters: Lid 2 port 3\nSymbolErrorCounter:....%s\nLinkDownedCounter:....0\n"

    def test_a_lost_row_or_value_is_a_warning_in_every_form(self):
        self.check(self.COUNTERS % 0, status=0)
        path = self.write("paste", self.COUNTERS % "many")
        self.assertIn("paste: 1 value unreadable", self.call(PROGRAM, "--load", path, "-b").stdout)
        done = self.call(PROGRAM, "--load", path, "--check", status=1)
        self.assertIn("FABRIC WARNING", done.stdout)
        self.terminal("--load", path).sees("1 warning")

    def test_an_expectation_that_cannot_be_judged_is_a_warning(self):
        for option in ("--expect-width=4X", "--expect-speed=HDR", "--expect-speed=400",
                       "--expect-links=2", "--expect-firmware=28.39.1002"):
            (text,) = self.unjudged(self.COUNTERS % 0, option)
            self.assertIn(option.split("=")[0] + " could not be judged", text)
        errors = 'Errors for "gpu1 mlx5_0"\n   GUID 0x5 port 1: [PortXmitWait == 3]\n'
        self.assertEqual(alarms(self.check(errors, "--expect-links=2", status=1)), ["not_judged"])

    def test_traffic_alone_is_nothing_to_judge(self):
        (text,) = self.unjudged("# Port extended counters: Lid 2 port 3\nPortXmitData:....5\n")
        self.assertIn("no state, rate or error counter", text)

    def test_output_that_a_reply_quotes_is_no_second_reading(self):
        text = 'Errors for "h1 mlx5_0"\n GUID 0x18 port 1: [PortRcvErrors == 3]\n'
        report = self.report("--load", "-", input=text + "\n> " + text.replace("\n", "\n> "))
        self.assertEqual(report["scope"], "lifetime")

    def test_prose_between_two_parts_of_a_topology_is_no_lost_row(self):
        text = (KINDS / "topology.txt").read_text()
        talk = text.replace("\nvendid", "\n```\nAnd here, after 3 tries, is more:\n```\nvendid")
        self.assertEqual(found(self.report("--load", "-", input=talk), "not_judged"), [])
        broken = text.replace("\n[2]", "\n2]", 1)
        self.assertTrue(found(self.report("--load", "-", input=broken), "not_judged"))
