"""Mail threads whose output has changed, and pastes that only look as if they could be judged."""

import re

from harness import PROGRAM, Case


def counters(errors):
    return f"# Port counters: Lid 2 port 2\nSymbolErrorCounter:......{errors}\n"


def link(width, remark=""):
    return ("Switch: 0x0002c90300000010 leaf1:\n"
            f'  2 1[  ] ==( {width} 25.78125 Gbps Active/  LinkUp)==>  7 1[  ] "n1 mlx5_0" '
            f"({remark} )\n")


def quoted(text):
    return re.sub("(?m)^(?=.|\n)", "> ", text)


def threads(old, new):
    yield f"Now:\n{new}\nOn Monday, Ann wrote:\n{quoted(old)}"
    yield f"{new}Am Montag schrieb Ann:\n{quoted(old)}"
    yield f"On Monday, Ann wrote:\n{quoted(old)}\nNow:\n{new}"
    yield f"{new}\nFrom: Ann\nSent: Monday\nSubject: slow\n\n{old}"
    yield f"See below.\n\nBob wrote:\n{quoted(new)}>\n> Ann wrote:\n{quoted(quoted(old))}"
    yield f"Before:\n\n{old}\nAfter:\n\n{quoted(new)}"
    yield f"{new}\nLe 4 mars, 10:20, Ann a dit :\n\n{quoted(old)}"
    yield f"{old}\n$ for n in 1; do\n> run it\n> done\n{new}"


class Threads(Case):
    def check(self, text, status):
        return self.call(PROGRAM, "--check", "--load", "-", input=text, status=status).stdout

    def test_counters_grow_from_the_earlier_mail_to_the_later(self):
        for thread in threads(counters(10), counters(9010)):
            with self.subTest(thread):
                self.assertIn("SymbolErrorCounter +9000", self.check(thread, 2))

    def test_the_newest_list_of_links_is_judged(self):
        sound, narrow = link("4X"), link("1X", "Could be 4X")
        for broken, mended in zip(threads(sound, narrow), threads(narrow, sound)):
            with self.subTest(broken):
                self.assertIn("1X", self.check(broken, 1))
                self.check(mended, 0)

    def test_output_with_nothing_to_judge_is_told_what_to_load(self):
        for text, advice in (
            ("$ ibstat -l\nmlx5_0\nmlx5_1\n", "plain ibstat"),
            ("0x0002c90300000101\n", "plain ibstat"),
            ('Ca\t: 0x0002c90300000100 ports 1 "n1 mlx5_0"\n', "not their links"),
            ("sminfo: sm lid 1 sm guid 0x2c9, activity count 5\n", "only the subnet manager"),
            ("ibwarn: [7] mad_rpc_open_port: can't open UMAD port ((null):0)\n", "as root"),
            ("SwitchName=leaf1 Nodes=n[1-4]\n", "--reference"),
        ):
            with self.subTest(text):
                self.assertIn(advice, self.refusal("--load", "-", input=text))

    def test_a_block_or_a_state_that_is_lost_is_no_ok(self):
        self.assertIn("LID 3/2", self.check(counters(0) + "# Port counters: Lid 3 port 2\n", 1))
        dump = "".join(f"Link{name}{field}:....{value}\n"
                       for field in ("Supported", "Enabled", "Active")
                       for name, value in (("Width", "4X"), ("Speed", "10.0 Gbps")))
        self.check(dump + "LinkState:....Active\n", 0)
        self.assertIn("unreadable", self.check(dump + "LinkState:....Ac\n", 3))

    def test_a_word_of_a_script_is_no_section_of_ibdiagnet(self):
        self.assertIn("1X", self.check("start_opensm\n" + link("1X", "Could be 4X"), 1))

    def test_an_inactive_port_of_ufm_is_not_active(self):
        table = "node_guid,port_num,Status,PortXmitWait\n0x11,1,Inactive,0\n0x12,1,Active,0\n"
        self.assertIn(" on 1 port ", self.check(table, 0))

    def test_too_many_nodes_are_refused_at_their_line(self):
        rows = "".join(f"GUID 0x{guid:x} port 1: [VL15Dropped == 1]\n"
                       for guid in range(1, 250_003))
        self.assertIn("line 250001: more than the limit of 250000 nodes",
                      self.refusal("--load", self.write("errors", rows)))
