"""What a host's own tools print gets the judgement that --local gives for the same ports."""

from dataclasses import dataclass, replace

from harness import PROGRAM, Case, alarms, found, port

STATES = {"Down": (1, "DOWN"), "Initializing": (2, "INIT"), "Armed": (3, "ARMED"),
          "Active": (4, "ACTIVE")}
PHYSICAL = {"Polling": 2, "Disabled": 3, "LinkUp": 5}
SPEEDS = {"SDR": (2.5, 1), "EDR": (25, 32), "HDR": (50, 64), "NDR": (100, 128), "XDR": (200, 256)}


def grouped(guid):
    return ":".join(f"{guid:016x}"[at:at + 4] for at in range(0, 16, 4))


@dataclass
class Adapter:
    name: str
    guid: int
    card: int
    lid: int = 7
    state: str = "Active"
    physical: str = "LinkUp"
    lanes: int = 4
    speed: str = "NDR"
    model: int = 4129
    layer: str = "InfiniBand"
    mask: int = 0xa751e848
    ports: int = 1

    @property
    def gbps(self):
        return f"{self.lanes * SPEEDS[self.speed][0]:g}"

    def files(self):
        return {"gids/0": f"fe80:0000:0000:0000:{grouped(self.guid)}", "lid": hex(self.lid),
                "sm_lid": "0x1", "state": "%d: %s" % STATES[self.state],
                "phys_state": f"{PHYSICAL[self.physical]}: {self.physical}",
                "rate": f"{self.gbps} Gb/sec ({self.lanes}X {self.speed})",
                "link_layer": self.layer, "cap_mask": hex(self.mask)}

    def ibstat(self):
        return (f"CA '{self.name}'\n\tCA type: MT{self.model}\n\tNumber of ports: {self.ports}\n"
                f"\tFirmware version: 28.40.1000\n\tNode GUID: {self.guid:#018x}\n"
                f"\tSystem image GUID: {self.card:#018x}\n") + "".join(
            f"\tPort {number + 1}:\n\t\tState: {self.state}\n\t\tPhysical state: {self.physical}\n"
            f"\t\tRate: {self.gbps}\n\t\tBase lid: {self.lid}\n\t\tLMC: 0\n\t\tSM lid: 1\n"
            f"\t\tCapability mask: {self.mask:#010x}\n\t\tPort GUID: {self.guid:#018x}\n"
            f"\t\tLink layer: {self.layer}\n" for number in range(self.ports))

    def ibstatus(self):
        labels = ("default gid", "base lid", "sm lid", "state", "phys state", "rate", "link_layer")
        lines = "".join(f"\t{label}:\t {text}\n"
                        for label, text in zip(labels, self.files().values()))
        return "".join(f"Infiniband device '{self.name}' port {number + 1} status:\n{lines}\n"
                       for number in range(self.ports))

    def devinfo(self, verbose=True):
        code, state = STATES[self.state]
        more = (f"\t\t\tport_cap_flags:\t\t{self.mask:#010x}\n"
                f"\t\t\tactive_width:\t\t{self.lanes}X ({({1: 1, 2: 16, 4: 2})[self.lanes]})\n"
                f"\t\t\tactive_speed:\t\tinvalid speed ({SPEEDS[self.speed][1]})\n"
                f"\t\t\tphys_state:\t\t{self.physical.upper()} ({PHYSICAL[self.physical]})\n")
        return (f"hca_id:\t{self.name}\n\ttransport:\t\t\tInfiniBand (0)\n\tfw_ver:\t\t28.40.1000\n"
                f"\tnode_guid:\t\t{grouped(self.guid)}\n\tsys_image_guid:\t\t{grouped(self.card)}\n"
                f"\tvendor_id:\t\t0x02c9\n\tvendor_part_id:\t\t{self.model}\n"
                f"\tphys_port_cnt:\t\t{self.ports}\n") + "".join(
            f"\t\tport:\t{number + 1}\n\t\t\tstate:\t\t\tPORT_{state} ({code})\n\t\t\tsm_lid:\t1\n"
            f"\t\t\tport_lid:\t\t{self.lid}\n\t\t\tlink_layer:\t\t{self.layer}\n{more * verbose}\n"
            for number in range(self.ports))


DOWN = {"state": "Down", "physical": "Polling", "speed": "SDR", "lid": 65535}
ROCE = {"layer": "Ethernet", "lid": 0, "mask": 0x10000}
TOOLS = (Adapter.ibstat, Adapter.ibstatus, Adapter.devinfo)


def card(number, host=0, functions=1, **facts):
    guid = 0x0c42a10300000000 + (host << 12) + (number << 4)
    return [Adapter(f"mlx5_{number + i}", guid + i, guid, **facts) for i in range(functions)]


def rails(count=8, host=0, **last):
    """The facts are those of the last adapter."""
    return [card(i, host, **(last if i == count - 1 else {}))[0] for i in range(count)]


def printed(adapters, tool=Adapter.ibstat, host=""):
    lines = "".join(map(tool, adapters)).splitlines(keepends=True)
    return "".join(f"{host}: {line}" if host else line for line in lines)


def grep(text, *words):
    return "".join(line for line in text.splitlines(True) if any(word in line for word in words))


class HostCase(Case):
    def sysfs(self, adapters):
        root = self.directory / f"sys{len(list(self.directory.iterdir()))}"
        root.mkdir()
        for adapter in adapters:
            files = {"node_guid": grouped(adapter.guid), "sys_image_guid": grouped(adapter.card),
                     "node_desc": "host", "device/vendor": "0x15b3",
                     "device/device": hex(adapter.model),
                     **{f"ports/{number + 1}/{name}": text for number in range(adapter.ports)
                        for name, text in adapter.files().items()}}
            for name, text in files.items():
                path = root / "class/infiniband" / adapter.name / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(f"{text}\n")
        return "--local", "--sysfs", root, "-d", 0.05

    def check(self, text, status, *options):
        done = self.call(PROGRAM, "--load", "-", "--check", *options, input=text, status=status)
        return " ".join((done.stdout + done.stderr).split())

    def judge(self, adapters, status, words, *options, tools=TOOLS):
        """Each tool's output, and --local, must give this verdict."""
        for tool in tools:
            with self.subTest(tool.__name__):
                self.assertRegex(self.check(printed(adapters, tool), status, *options), words)
        done = self.call(PROGRAM, *self.sysfs(adapters), "--check", *options, status=status)
        self.assertRegex(" ".join((done.stdout + done.stderr).split()), words)


class OneHost(HostCase):
    def test_a_slow_link_among_its_like_is_a_warning(self):
        self.judge(rails(), 0, "OK.* 8 ports")
        self.judge(rails(lanes=2), 1, r"mlx5_7 runs at .*200 Gb/s\)?, while 7 similar ports")
        self.judge(rails(speed="HDR"), 0, "OK", "--expect-speed=200")
        self.judge(rails(1, speed="SDR"), 1, "10 Gb/s.*falls back")

    def test_a_rate_alone_is_never_taken_for_a_width_or_a_speed(self):
        text = printed(rails(lanes=1))
        row = port(self.report("--load", "-", input=text), "host mlx5_7")
        self.assertEqual((row["width"]["active"], row["speed"]["active"],
                          row["details"]["rate_gbps"]), (None, None, 100))
        both = ("--expect-width=4X", "--expect-speed=NDR")
        self.assertIn("100 Gb/s, not the expected 400", self.check(text, 2, *both))
        self.check(printed(rails()), 0, *both)
        self.check(printed(rails()), 1, "--expect-width=4X")

    def test_storage_adapters_may_be_slower(self):
        self.judge(rails() + card(8, functions=2, speed="HDR"), 0, "OK.* 10 ports")
        self.judge(rails() + card(8, speed="HDR", model=4123), 0, "OK", tools=TOOLS[::2])

    def test_a_port_that_is_down_is_a_fault_unless_it_seems_unused(self):
        self.judge(rails(**DOWN), 1, r"mlx5_7 is down \(Polling\), while 7 similar.*cable")
        self.judge(rails(2, **{**DOWN, "lid": 9}), 1, "mlx5_1 is down.*has had a link")
        self.judge(rails(**DOWN), 0, "mlx5_7 is down.*unused", "--expect-links=7")
        self.judge(rails(**DOWN), 2, "7 links up.*mlx5_7 is down", "--expect-links=8")
        first, second = card(8, functions=2)
        self.judge(rails() + [first, replace(second, **{**DOWN, "physical": "Disabled"})], 0,
                   r"mlx5_9 is down \(Disabled\), and seems to be unused")

    def test_a_host_without_a_link_is_one_incident(self):
        report = self.report("--load", "-", input=printed(card(0, functions=2, **DOWN)))
        self.assertEqual([bool(row["part_of"]) for row in found(report, "link_down")],
                         [False, True])

    def test_a_port_that_is_not_active_is_an_error(self):
        for state in ("Initializing", "Armed"):
            self.judge(rails(state=state), 2, f"mlx5_7 has a link but stays in {state[:4]}")
        for tool in TOOLS:
            text = printed(rails(1, state="Initializing", lid=65535), tool)
            self.assertEqual(alarms(self.report("--load", "-", input=text)), ["no_sm"])

    def test_ethernet_mode_is_named_and_raises_no_alarm(self):
        self.judge(card(0, functions=2, **ROCE), 3, r"Ethernet \(RoCE\) mode: mlx5_0, mlx5_1.*mlxc")
        self.judge(rails(**ROCE), 0, "OK.* 7 ports.*mlx5_7 is in Ethernet")
        self.judge(rails(**ROCE), 2, "7 links up.*Ethernet mode do not count: mlx5_7",
                   "--expect-links=8")
        self.check(grep(printed(rails(1, **ROCE)), "CA", "State", "lid"), 3)

    def test_a_host_without_infiniband_has_too_few_links_if_any_are_expected(self):
        for adapters, words in (([], "0 of 8 links"), (card(0, **ROCE), "mode: mlx5_0")):
            local = self.sysfs(adapters)
            self.call(PROGRAM, *local, "--check", status=3)
            done = self.call(PROGRAM, *local, "--check", "--expect-links=8", status=2)
            self.assertIn(words, done.stdout + done.stderr)
            self.assertEqual(alarms(self.report(*local[:3], "--expect-links=8")), ["uneven_links"])

    def test_devices_without_a_cable_of_their_own_do_not_count(self):
        bridge = card(8, functions=4, speed="EDR")
        bridge[2].mask = bridge[3].mask = 0xa740ec48
        self.judge(rails() + bridge, 0, "OK.* 8 ports", "--expect-speed=400")
        (parent,) = card(0, speed="XDR", mask=0xa751ec48)
        planes = replace(parent, name="planes0", lanes=1, ports=4, mask=0xa750e848)
        self.judge([parent, planes], 0, "OK.* 1 port", "--expect-speed=800")
        physical, virtual = card(0, functions=2)
        self.assertIn("has 1 link", self.check(printed([physical, replace(virtual, model=4126)]), 2,
                                               "--expect-links=2"))

    def test_the_outputs_of_several_tools_are_one_host(self):
        adapters = rails(2)
        text = "".join(printed(adapters, tool) for tool in reversed(TOOLS))
        report = self.report("--load", "-", input=text)
        self.assertEqual([(row["node"], row["speed"]["active"], row["firmware"]["version"])
                          for row in report["ports"]],
                         [(f"host mlx5_{i}", "NDR", "28.40.1000") for i in range(2)])

    def test_what_grep_leaves_is_judged(self):
        text = printed(rails(speed="HDR"))
        self.assertIn("mlx5_7 runs at 200", self.check(grep(text, "CA", "State", "Rate"), 1))
        self.assertIn("adapter8 runs at 200", self.check(grep(text, "State", "Rate"), 1))
        self.assertIn("2 ports", self.check(grep(printed(rails(1, ports=2)), "CA", "State"), 0))
        one = "CA: 'mlx4_0'\nPort 2:\nState: Active\nRate: 40 (FDR10)\n"
        self.assertEqual(port(self.report("--load", "-", input=one), "host mlx4_0", 2)
                         ["speed"]["active"], "FDR10")

    def test_what_cannot_be_judged_is_no_plain_ok(self):
        text = printed(rails(2))
        self.assertIn("state of host mlx5_1", self.check(text[:text.rindex("\t\tState")], 1))
        self.assertIn("rate of host mlx5_1", self.check(text[:text.rindex("\t\tRate")], 1))
        self.assertIn("failed at mlx5_2", self.check(
            text + "ibpanic: [7] main: stat of IB device 'mlx5_2' failed: No such file\n", 1))
        self.assertIn("is Down on line", self.check(printed(rails(2, **DOWN)) + text, 1))
        self.assertIn("without -s", self.check(grep(text, "CA", "Node GUID"), 3))
        self.assertIn("network interfaces", self.check("mlx5_0 port 1 ==> ib0 (Down)\n", 3))
        self.assertIn("No rate is shown", self.check(rails(1)[0].devinfo(verbose=False), 0))

    def test_a_host_without_infiniband_does_not_spoil_the_rest_of_a_mail(self):
        link = "CA 7 1 0x0000000000000005 4x NDR - SW 2 1 0x0000000000000009 ( 'a HCA-1' - 'b' )\n"
        for text, words in ((printed(card(0, **ROCE)), "Ethernet"),
                            ("mlx5_0 port 1 ==> ib0 (Up)\n", "network interfaces")):
            for mail in (text + link, link + text):
                self.assertIn(words, self.check(mail, 0))

    def test_prose_and_remarks_change_nothing(self):
        text = printed(rails(2))
        self.assertIn("2 ports", self.check(text + "Yesterday it said\nState: Down\n", 0))
        self.check(printed(rails(2, state="Armed")).replace("Armed", "Armed  <- not Active"), 2)


class ManyHosts(HostCase):
    def cluster(self, hosts):
        return "".join(printed(adapters, host=f"gpu{i}") for i, adapters in enumerate(hosts))

    def test_a_host_is_compared_with_the_others(self):
        hosts = [rails(2, host) for host in range(5)]
        self.check(self.cluster(hosts), 0)
        self.assertIn("gpu5 mlx5_1 runs at 200 Gb/s, while the same port of 5 other hosts",
                      self.check(self.cluster(hosts + [rails(2, 5, lanes=2)]), 1))
        self.assertIn("gpu5 has 1 link, while 5 similar hosts",
                      self.check(self.cluster(hosts + [rails(1, 5)]), 1))
        self.assertIn("0 errors and 1 warning",
                      self.check(self.cluster(hosts + [rails(2, 5, **{**DOWN, "lid": 9})]), 1))
        self.assertIn("Ethernet", self.check(self.cluster(hosts + [card(0, 5, **ROCE)]), 1))

    def test_what_all_hosts_have_alike_is_one_remark(self):
        for last, words in (({"speed": "HDR"}, "same on 3 more hosts"),
                            (DOWN, "as on 3 more hosts"), (ROCE, "gpu0 and 3 more hosts")):
            text = self.cluster([rails(5, host, **last) for host in range(4)])
            self.assertEqual(self.check(text, 0).count(words), 1)

    def test_hosts_without_names_stay_apart(self):
        texts = [printed(rails(2, 0)), printed(rails(1, 1))]
        self.assertIn("host#2 has 1 link", self.check("".join(texts), 2, "--expect-links=2"))
        files = [word for i, text in enumerate(texts)
                 for word in ("--load", self.write(f"{i}", text))]
        self.assertEqual(self.report(*files)["hosts"]["count"], 2)

    def test_guids_that_were_blanked_out_join_nothing(self):
        hosts = [[replace(adapter, guid=1, card=1) for adapter in rails(2)]] * 2
        self.assertIn("4 ports", self.check(self.cluster(hosts), 0))

    def test_beside_a_topology_a_host_has_the_name_that_the_fabric_knows(self):
        first, second = card(0, functions=2)
        topology = (f"CA 7 1 {first.guid:#018x} 4x NDR - SW 2 1 0x0000000000000009 "
                    "( 'calc1 HCA-1' - 'edge1' )\n")
        report = self.report("--load", self.write("topology", topology), "--load", "-",
                             input=printed([first, replace(second, **DOWN)]))
        self.assertEqual((alarms(report), port(report, "calc1 HCA-1")["state"]), ([], "Active"))
        self.assertIn("calc1 mlx5_1", found(report, "unused_port")[0]["text"])
