"""The shape of the program, as the symbols of its object files show it."""

import collections
import functools
import re
import subprocess
from pathlib import Path

from harness import BUILD, PROGRAM, ROOT, Case

SOURCE = ROOT / "src"
GETOPT = r"getopt\w*|opt(arg|ind|opt|err)"
SPAWNS = r"v?fork|clone3?|posix_spawnp?|exec[lv]\w*|popen|system"
# The compiler adds these for the sanitizers, for coverage, and for wide arithmetic.
COMPILER_SUPPORT = (r"__(asan|ubsan|sanitizer|sancov|gcov|llvm|start_|stop_)\w*"
                    r"|__u?(div|mod)\w+[34]|__stack_chk_\w+"
                    r"|__(popcount|float|fix)\w+|__aarch64_\w+|_GLOBAL_OFFSET_TABLE_")

Symbols = collections.namedtuple("Symbols", "functions data needed")


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@functools.cache
def objects():
    """Maps each source file to its symbols. A build may keep objects of files that are gone."""
    names = {}
    for path in SOURCE.rglob("*.c"):
        name = path.relative_to(SOURCE)
        target = name.parts[0] if len(name.parts) > 1 else "ibfabtop"
        names[str(BUILD / f"CMakeFiles/{target}.dir/src/{name}.o")] = str(name)
    found = {name: Symbols(set(), set(), set()) for name in names.values()}
    listing = run("nm", "--extern-only", "--portability", "--print-file-name", *names)
    for path, symbol, kind in re.findall(r"^(.+): (\S+) (\w)", listing, re.M):
        symbols = found[names[path]]
        {"T": symbols.functions, "U": symbols.needed}.get(kind, symbols.data).add(symbol)
    return found


def users_of(pattern):
    return sorted(name for name, symbols in objects().items()
                  if any(re.fullmatch(pattern, symbol) for symbol in symbols.needed))


def is_table(symbol, home):
    """A table is data with a plural name. It names its rows, and they may look things up in it."""
    return symbol in objects()[home].data and symbol.endswith("s")


def uses():
    """Maps each file to the files that it needs, and those to what it takes, tables aside."""
    homes = {symbol: name for name, symbols in objects().items()
             for symbol in symbols.functions | symbols.data}
    graph = {name: collections.defaultdict(set) for name in objects()}
    for name, symbols in objects().items():
        for symbol in symbols.needed & homes.keys():
            if not is_table(symbol, homes[symbol]):
                graph[name][homes[symbol]].add(symbol)
    return graph


def reachable(graph, start):
    seen, todo = set(), [start]
    while todo:
        fresh = graph[todo.pop()].keys() - seen
        seen |= fresh
        todo += fresh
    return seen


def edges_in_circles(graph):
    reach = {name: reachable(graph, name) for name in graph}
    return [f"{user} -> {used}: {' '.join(sorted(graph[user][used]))}"
            for user in sorted(graph) for used in sorted(graph[user]) if user in reach[used]]


def symbols_of_libc_and_libm():
    libc = Path(re.search(r"libc\.so\S* => (\S+)", run("ldd", PROGRAM))[1])
    listing = run("nm", "--dynamic", "--defined-only", "--portability", libc,
                  libc.with_name("libm.so.6"))
    return set(re.findall(r"^(\w+)[@ ]", listing, re.M))


class Structure(Case):
    def test_a_circle_would_be_found(self):
        graph = {"a": {"b": {"f"}}, "b": {"a": {"g"}, "c": {"h"}}, "c": {}}
        self.assertEqual(edges_in_circles(graph), ["a -> b: f", "b -> a: g"])

    def test_no_object_files_need_each_other_in_a_circle(self):
        self.assertIn("core/apply.c", reachable(uses(), "main.c"))
        edges = edges_in_circles(uses())
        self.assertEqual(edges, [])

    def test_the_ui_spawns_no_process(self):
        self.assertIn("probe/slurm/squeue.c", users_of(SPAWNS))
        self.assertEqual([name for name in users_of(SPAWNS) if name.startswith("ui/")], [])

    def test_only_the_store_uses_zstd(self):
        self.assertEqual({name.split("/")[0] for name in users_of(r"ZSTD_\w+")}, {"store"})
        for path in (SOURCE / "probe").rglob("*.[ch]"):
            self.assertNotIn("zstd.h", path.read_text(), path)

    def test_the_core_needs_only_libc_and_libm(self):
        core = [symbols for name, symbols in objects().items() if name.startswith("core/")]
        needed = set().union(*(symbols.needed for symbols in core))
        allowed = symbols_of_libc_and_libm()
        self.assertTrue(needed & allowed)
        needed -= allowed.union(*(each.functions | each.data for each in core))
        self.assertEqual([name for name in needed if not re.fullmatch(COMPILER_SUPPORT, name)], [])

    def test_one_function_uses_getopt(self):
        users = users_of(GETOPT)
        self.assertEqual(len(users), 1, users)
        code = re.sub(r'/\*.*?\*/|#include \S+', "", (SOURCE / users[0]).read_text(), flags=re.S)
        bodies = re.findall(r"^\{$.*?^\}$", code, re.M | re.S)
        self.assertEqual(sum(bool(re.search(rf"\b({GETOPT})\b", body)) for body in bodies), 1)

    def test_main_is_under_80_lines(self):
        self.assertLess(len((SOURCE / "main.c").read_text().splitlines()), 80)
