"""The shape of the source, and the size of the help."""

import graphlib
import re

from harness import PROGRAM, ROOT, Case

LIBC = r"<(assert|errno|iconv|inttypes|limits|math|regex|std\w+|strings?|ctype|wchar)\.h>"
CORE_ORDER = "base ib metrics model shares findings key_frame period history query".split()
CORE_PRIVATE = r'"core/(model/update|findings/rules/rules)\.h'
MAY_NOT_INCLUDE = {
    "core": rf'(?!"core/|{LIBC})',
    "base": rf'"(probe|store|ui|app)/|<(curses|json|zstd|infiniband/|ev\.h)|{CORE_PRIVATE}',
    "probe": rf'"(store|ui|app)/|<(curses|json|zstd)|{CORE_PRIVATE}',
    "store": rf'"(probe|ui|app)/|<(curses|json|infiniband/|ev\.h)|{CORE_PRIVATE}',
    "ui": rf'"(probe|store|app)/|<(infiniband/|zstd|spawn)|{CORE_PRIVATE}',
}
# mlxlink prints JSON, and this is the one file outside ui that meets it.
MAY_INCLUDE = {("probe/import/mlxlink/mlxlink_fields.c", "<json.h>")}


def sources(folder):
    return sorted((ROOT / "src" / folder).rglob("*.[ch]"))


class Project(Case):
    def test_each_layer_includes_only_what_it_may(self):
        for layer, forbidden in MAY_NOT_INCLUDE.items():
            for path in sources(layer):
                for header in re.findall(r"^#include (\S+)", path.read_text(), re.M):
                    if (str(path.relative_to(ROOT / "src")), header) not in MAY_INCLUDE:
                        self.assertIsNone(re.match(forbidden, header), f"{path} includes {header}")

    def test_the_top_of_the_source_holds_only_main(self):
        self.assertEqual([path.name for path in (ROOT / "src").glob("*.[ch]")], ["main.c"])

    def test_the_core_has_no_clock_and_no_files(self):
        for path in sources("core"):
            self.assertNotRegex(path.read_text(), r"\b(time|clock_gettime|f?open|getenv)\(", path)

    def test_one_file_sends_sets(self):
        senders = [path.name for path in sources("") if ".is_set = " in path.read_text()]
        self.assertEqual(senders, ["writes.c"])

    def test_the_screen_knows_no_view_by_name(self):
        for path in [*sources("ui/screen"), ROOT / "src/ui/ui_state.c"]:
            self.assertNotRegex(path.read_text(), r"&\w+_view\b", path)

    def test_the_folders_of_the_core_have_an_order(self):
        for rank, folder in enumerate(CORE_ORDER):
            for path in sources(f"core/{folder}"):
                for used in re.findall(r'^#include "core/(\w+)/', path.read_text(), re.M):
                    self.assertLessEqual(CORE_ORDER.index(used), rank, f"{path} uses {used}")

    def test_no_modules_include_each_other_in_a_circle(self):
        uses = {}
        for path in sources(""):
            module = str(path.relative_to(ROOT / "src").with_suffix(""))
            headers = re.findall(r'^#include "(\S+)\.h"', path.read_text(), re.M)
            uses.setdefault(module, set()).update(set(headers) - {module})
        self.assertIn("main", list(graphlib.TopologicalSorter(uses).static_order()))

    def test_the_help_fits_a_terminal(self):
        help_text = self.call(PROGRAM, "--help").stdout
        self.assertLessEqual(len(help_text.splitlines()), 48)
        self.assertLessEqual(max(map(len, help_text.splitlines())), 80)
        whole_help = self.call(PROGRAM, "--help-all").stdout
        self.assertLessEqual(max(map(len, whole_help.splitlines())), 80)
