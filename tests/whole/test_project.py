"""The shape of the source, and the docs against the program."""

import re

from harness import PROGRAM, ROOT, Case

LIBC = r"<(assert|errno|iconv|inttypes|math|std\w+|strings?|ctype|wchar)\.h>"
MAY_NOT_INCLUDE = {
    "core": rf'(?!"core/|{LIBC})',
    "probe": r'"ui/|<curses|<json|"core/(model/update|findings/rules/rules)\.h',
    "ui": r'"probe/|<infiniband/|<zstd|"core/(model/update|findings/rules/rules)\.h',
}


def sources(folder):
    return sorted((ROOT / "src" / folder).rglob("*.[ch]"))


class Project(Case):
    def test_each_layer_includes_only_what_it_may(self):
        for layer, forbidden in MAY_NOT_INCLUDE.items():
            for path in sources(layer):
                for header in re.findall(r"^#include (\S+)", path.read_text(), re.M):
                    self.assertIsNone(re.match(forbidden, header), f"{path} includes {header}")

    def test_the_core_has_no_clock_and_no_files(self):
        for path in sources("core"):
            self.assertNotRegex(path.read_text(), r"\b(time|clock_gettime|f?open|getenv)\(", path)

    def test_one_file_sends_sets(self):
        senders = [path.name for path in sources("") if ".is_set = " in path.read_text()]
        self.assertEqual(senders, ["writes.c"])

    def test_every_option_is_in_the_man_page(self):
        help_text = self.call(PROGRAM, "--help").stdout
        manual = (ROOT / "packaging/ibfabtop.1").read_text().replace("\\-", "-")
        self.assertLessEqual(len(help_text.splitlines()), 52)
        self.assertLessEqual(max(map(len, help_text.splitlines())), 80)
        for option in re.findall(r"--\w[\w-]+", help_text):
            self.assertIn(option, manual)

    def test_every_finding_has_its_rule_in_the_docs(self):
        metrics = self.call(PROGRAM, "--demo", "-n1", "-d.1", "--format=prometheus").stdout
        guide = (ROOT / "docs/troubleshooting.md").read_text()
        for kind in set(re.findall(r'^ibfabtop_findings{kind="(\w+)"', metrics, re.M)):
            self.assertIn(f"`{kind}`", guide)
