"""The manual against the program: its links, options and findings, and every command in it.

With ONLY=jobs.md in the environment, only that page's commands are run.
"""

import os
import re
import shutil
import time
from typing import NamedTuple

import manual
from harness import BUILD, FIXTURES, PROGRAM, ROOT, Case, Terminal, demo_umad, until
from test_hosts import Host

LONGEST_CELL = 200
OTHER_PROGRAMS_OPTIONS = set("""--cache --collector --details --json --port_type --now --until
    --counters --skip-sl --topology --small --against --build --install --parallel
    --ignore-missing""".split())


class Pages(Case):
    def test_every_link_leads_somewhere(self):
        for page in manual.PAGES:
            for path, anchor in manual.links(page):
                with self.subTest(page=page.name, link=f"{path.name}#{anchor}"):
                    self.assertTrue(path.exists())
                    self.assertTrue(not anchor or anchor in manual.anchors(path))

    def test_the_readme_leads_to_every_page(self):
        readme, *others = manual.PAGES
        self.assertEqual(set(others) - {path for path, _ in manual.links(readme)}, set())

    def test_every_file_that_is_named_exists(self):
        sources = "\n".join(map(str, ROOT.glob("src/**/*"))) + "\n"
        architecture = manual.prose(ROOT / "docs/architecture.md")
        names = re.findall(r"`(\w+\.[ch]|(?:app|core|probe|store|ui|model)/[\w/.]+)`", architecture)
        self.assertGreater(len(names), 50)
        missing = [name for name in names if not re.search(rf"/{name}(\.c)?\n", sources)]
        self.assertEqual(missing, [])
        for path in (*ROOT.glob("src/**/*.[ch]"), *filter(os.path.isfile, ROOT.glob("scripts/*"))):
            for name in re.findall(r"docs/[\w-]+\.md", path.read_text()):
                self.assertTrue((ROOT / name).exists(), f"{path} names {name}")

    def test_every_name_in_the_architecture_is_in_the_source(self):
        code = "".join(path.read_text() for path in ROOT.glob("src/**/*.[ch]"))
        architecture = manual.prose(ROOT / "docs/architecture.md")
        names = re.findall(r"`(?:struct )?(\w+_\w\w+)`", architecture)
        self.assertGreater(len(names), 10)
        self.assertEqual([name for name in names if name not in code], [])

    def test_every_field_of_the_json_is_described(self):
        described = set(re.findall(r"\w+", " ".join(
            re.findall(r"`[^`]*`", manual.prose(ROOT / "docs/json.md")))))
        fields = set()
        for options in ("--demo --check -n2 --check-routes", "--demo=interference --job=100 -n2",
                        "--demo --route=gpu001,gpu071 -n1", "--demo --verify=leaf06/24"):
            done = self.call(PROGRAM, *options.split(), "-d.1", "--format=json", status=None)
            fields |= set(re.findall(r'"([a-z][a-z_]*)":', done.stdout))
        self.assertGreater(len(fields), 100)
        self.assertEqual(fields - described, set())

    def test_the_output_that_is_quoted_is_what_the_demos_print(self):
        for page, options in (("troubleshooting.md", "--demo"), ("repairs.md", "--demo"),
                              ("jobs.md", "--demo=interference --job=100"),
                              ("scripting.md", "--demo=back-to-back")):
            quoted = manual.fenced(ROOT / "docs" / page, "text")[0]
            printed = self.call(PROGRAM, *options.split(), "--check", "-d.1", status=None).stdout
            self.assertIn(" ".join(quoted.split()), " ".join(printed.split()), page)

    def test_no_table_cell_is_a_paragraph(self):
        cells = [cell for page in manual.PAGES for cell in manual.table_cells(page)]
        self.assertGreater(len(cells), 500)
        self.assertEqual([cell for cell in cells if len(cell) > LONGEST_CELL], [])

    def options(self):
        help_text = self.call(PROGRAM, "--help-all").stdout
        return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", help_text, re.M))

    def test_every_option_that_is_named_exists(self):
        known = self.options() | OTHER_PROGRAMS_OPTIONS
        texts = [" ".join(re.findall(r"`[^`]*`", manual.prose(page))) for page in manual.PAGES
                 if page.name != "installing.md"]
        named = set(re.findall(r"--\w[\w-]*\w(?![\w-])", " ".join([manual.man_page(), *texts])))
        self.assertEqual({name for name in named
                          if not known & {name, name.replace("--no-", "--")}}, set())

    def test_the_man_page_has_an_entry_for_every_option(self):
        entries = " ".join(re.findall(r"^\.TP\n(.*)", manual.man_page(), re.M))
        self.assertEqual(self.options() - set(re.findall(r"--\w[\w-]+", entries)), set())

    def entry(self, option):
        return re.search(rf"^\.TP\n\S+ {option} .*?(?=^\.TP)", manual.man_page(), re.M | re.S)[0]

    def test_the_man_page_names_every_demo_and_every_kind_of_file(self):
        demos = re.sub(r"\[.*?\]", "", self.refusal("--demo=none").partition("there are ")[2])
        self.assertIn("cluster", demos)
        for demo in demos.strip().split(", "):
            self.assertRegex(self.entry("--demo"), rf"(?m)^\.BR? {demo}\b")
        table = (ROOT / "src/probe/import/kinds.h").read_text()
        kinds = ", ".join(re.findall(r'^ROW\(\w+, +"(.*)"', table, re.M)).split(", ")
        self.assertGreater(len(kinds), 10)
        self.assertEqual([kind for kind in kinds if kind not in self.entry("--load")], [])

    def test_every_finding_has_its_rule_in_the_docs_and_its_line_in_the_man_page(self):
        table = (ROOT / "src/core/findings/kinds.h").read_text()
        worst = dict(re.findall(r'^ROW\(\w+, +(\w+), +".*", +(ERROR|WARNING|INFO),', table, re.M))
        metrics = self.call(PROGRAM, "--demo", "-n1", "-d.1", "--format=prometheus").stdout
        self.assertGreater(len(worst), 40)
        self.assertEqual(set(re.findall(r'^ibfabtop_findings{kind="(\w+)"', metrics, re.M)),
                         set(worst))

        def severities(pattern, text):
            """Each entry gives its kinds, their severities from the worst on, and a sentence."""
            entries = re.findall(pattern + r"(?:\S+\s){4,}?\S+\.\s", text, re.M)
            return sorted((kind, words) for kinds, words in entries
                          for kind in re.findall(r"\w+", kinds))

        rules = severities(r"^### (`.*`)\n\nSeverity: (.*)\.\n\n",
                           manual.prose(ROOT / "docs/findings.md"))
        self.assertEqual([(kind, re.match(r"\w+", words)[0].upper()) for kind, words in rules],
                         sorted(worst.items()))
        self.assertEqual(severities(r'^\.BR "(.*)" " \((.*)\)"\n', manual.man_page()), rules)

    def test_the_settings_that_are_shown_are_valid(self):
        examples = [text for page in manual.PAGES for text in manual.fenced(page, "ini")]
        self.assertTrue(examples)
        for example in examples:
            path = self.write("site.conf", example)
            os.chmod(path, 0o644)
            shown = self.call(PROGRAM, "--settings", path, "--show-settings").stdout
            for name in re.findall(r"^[\w-]+", example, re.M):
                self.assertRegex(shown, rf"(?m)^{name} += ")


class Way(NamedTuple):
    """How to run the commands that match, and what must come of it."""

    pattern: str
    shows: str = r"\A\Z"  # in its output, on its screen, or in the file that it writes
    status: int = 0
    file: str = ""
    is_screen: bool = False
    is_endless: bool = False
    fabric: tuple = ("cluster",)
    edits: tuple = ()


def screen(pattern, shows, **more):
    return Way(pattern, shows, is_screen=True, **more)


CRITICAL = {"shows": r"\AFABRIC CRITICAL: .*gpu017", "status": 2}
STEADY = {"fabric": ("fat-tree:32",)}
BRIEFLY = ((r"--for \w+", "--for 0.5s"), (r"-d \d+", "-d 0.1"))
GPU_HOST = {"fabric": ("gpu", "b200"), "edits": (("mlx5_0,mlx5_8", "demo0,demo3"),)}
FOLDER = "/var/lib/ibfabtop"
METRICS = "/var/lib/prometheus/node-exporter/ibfabtop.prom"

# The first pattern that matches all of a command has it. A leading sudo is left out here.
WAYS = (
    screen(r"ibfabtop( --demo| --health cables| --allow-writes( --clear-saturated)?)?", "gpu017"),
    screen(r"ibfabtop --demo=(gpu|xdr|back-to-back|week)", "Overview"),
    screen(r"ibfabtop --link leaf02/5", "gpu017"),
    screen(r"ibfabtop --route gpu001,gpu071", "spine"),
    screen(r"ibfabtop (--job 7302|--hosts \S+)", "gpu017"),
    screen(r"ibfabtop -C all", "demo3", **GPU_HOST),
    Way(r"ibfabtop -C mlx5_0,mlx5_8 .*--check.*", "compute.*storage", 2, **GPU_HOST),
    screen(r"scripts/demo|podman run .*", "gpu017"),
    Way(r"ibfabtop --demo=interference --job 100 --check", "held up by another job"),
    Way(r"ibfabtop --demo=one-job --job 90 --check", r"\AFABRIC OK.*Job 90"),
    Way(r"ibfabtop --demo .*--on-incident .*", "finding_began", file="incidents.json"),

    screen(r"ibfabtop --local", "8 ports|mlx5_"),
    Way(r"ibfabtop --local --check.*", r"\AFABRIC OK.*since the last check"),
    Way(r"ibfabtop --local --forget \w+", "afresh"),

    screen(r"ibfabtop --replay \S+( --at 02:10)?", "Overview"),
    screen(rf"ibfabtop --follow {FOLDER}", "gpu017"),
    Way(rf"ibfabtop --follow {FOLDER} --show-settings", "expect-width += 4X"),
    Way(r"ibfabtop (--replay .* --check|--check --replay \S+)", **CRITICAL),
    Way(rf"ibfabtop --replay {FOLDER} --job 7302", "Job 7302"),
    Way(r"ibfabtop --replay \S+ (-b|--summary)", "gpu017"),
    Way(r"ibfabtop --compare .*", "differs most"),
    Way(r"ibfabtop --history .*-o week.html", "<html.*gpu017", file="week.html"),
    Way(r"ibfabtop --history.*", "gpu017"),
    Way(r"ibfabtop --demo=week --history", "scontrol"),
    Way(r"sqlite3 -readonly .*", r"\A[1-9]\d+\n\Z"),

    Way(r"ibfabtop .*-o run.txt -- mpirun \S+", "gpu017", file="run.txt"),
    Way(r"ibfabtop .*-- mpirun \S+", "mpirun ran.*gpu017"),
    Way(r"ibfabtop --check --trace trace.txt", " answered ", 2, "trace.txt"),
    Way(r"ibfabtop (--check-routes |--job 7302 )?--check.*", **CRITICAL, edits=BRIEFLY),
    Way(r"ibfabtop .*--format cables -o faults.csv", "gpu017.*B07", file="faults.csv",
        edits=BRIEFLY),
    Way(r"ibfabtop --format csv .*", "^time,.*gpu017", file="traffic.csv", edits=BRIEFLY),
    Way(r"ibfabtop --format json -n 1 \| jq .*", "gpu017"),
    Way(rf"ibfabtop .*--format prometheus -o {METRICS}", "^ibfabtop_incident{", file=METRICS,
        is_endless=True, edits=BRIEFLY),
    Way(rf"ibfabtop --record-dir {FOLDER} --log .*", "gpu017", file="/var/log/ibfabtop.log",
        is_endless=True, edits=((FOLDER, FOLDER + "-new"),)),
    Way(r"ibfabtop --bundle case( .*)?", "gpu017", file="case/findings.txt"),
    Way(r"ibfabtop --verify leaf06/24", "EDR", 2),
    Way(r"ibfabtop --save-reference \S+", "35 nodes", **STEADY),
    Way(r"ibfabtop --show-settings", r"^delay += 0\.1"),
    Way(r"ibfabtop --silence .*", "^leaf0.*until=.*ticket 41", file="/etc/ibfabtop/ignore"),
    Way(r"ibfabtop --unsilence leaf02/5", r"\A(?!.*leaf02)", file="/etc/ibfabtop/ignore"),
    Way(rf"ibfabtop --forget gpu058 --record-dir {FOLDER}", "gpu058",
        edits=((FOLDER, FOLDER + "-stopped"),)),

    screen(r"ibfabtop( --load \S+)+", "Overview"),
    Way(r"iblinkinfo \| ibfabtop --load - --check", r"\AFABRIC OK", **STEADY),
    Way(r"iblinkinfo -d \| ibfabtop --load - -b", "core0001/33", **STEADY),
    # The demo's subnet administrator gives no path records.
    Way(r"ibqueryerrors >.*", status=1, **STEADY,
        edits=(("sleep 60", "sleep 1"), ("ibqueryerrors", "ibqueryerrors --skip-sl"))),
    Way(r"ibfabtop --load first --load second --check", r"\AFABRIC OK"),
    Way(r"pdsh .*ibstat.* \| ibfabtop --load - --check.*", r"\AFABRIC CRITICAL.*gpu002", 2),
    Way(r"mlxlink .* \| ibfabtop --load - --check", r"\AFABRIC OK.* 1 port"),
    Way(r"pdsh .* mlxlink .* \| ibfabtop --load - --check", r"\AFABRIC OK.* 2 ports"),
    Way(r"ibfabtop --load /var/log/opensm.log .*--check", r"\AFABRIC WARNING.*trap 128", 1,
        **STEADY),
    screen(r"zcat -f /var/log/opensm.log\* \| ibfabtop --load -", "Overview"),

    Way(r"(systemctl (enable --now|restart|edit)|journalctl -u) ibfabtop\b.*", "ibfabtop.service"),
    Way(r"(usermod -aG|chgrp) ibfabtop \S+|systemd-sysusers", "^g ibfabtop"),
    Way(r"(mkdir -p|touch|chmod 664) /etc/ibfabtop\S*"),
    Way(r"man ibfabtop", r"^\.TH IBFABTOP"),
    Way(r"DEMO_UMAD_SCENARIO=cluster LD_PRELOAD=\S+ iblinkinfo", "leaf01",
        edits=(("=build/", f"={BUILD}/"),)),
)

# These build or install the program, or take minutes, so they are run in other places.
RUN_ELSEWHERE = (
    r"scripts/(test|package)( \w+)?|cmake -S .*",  # .ci/run and the stages of scripts/test
    r"cmake --install build",  # test_package.py
    r"(dnf|apt) install \./ibfabtop\S+|sha256sum --check .*",  # tests/packages
    r"tar .*xf ibfabtop\S+|ibfabtop-\S+/bin/ibfabtop --demo .*",  # tests/packages
    r"groupadd --system ibfabtop|cp /usr/local/share/ibfabtop/ibfabtop.conf /etc",  # tests/packages
    r"scripts/(benchmark|screenshot)( \w+)?",  # test_scripts.py, on this build
)

# A command finds only these programs, so it cannot reach a real service.
REAL_PROGRAMS = """bash cat chmod cp dirname grep gzip iblinkinfo ibnetdiscover ibqueryerrors jq ln
    mkdir nproc sed sleep sqlite3 touch zcat""".split()
GROUP = f"cat '{ROOT}/packaging/ibfabtop.sysusers'"
MOCKS = {
    "sudo": 'exec "$@"',
    "systemctl": f'cd "{ROOT}/packaging" && for unit; do :; done && echo "$unit".serv*',
    "journalctl": f'cd "{ROOT}/packaging" && echo "$2".serv*',
    "usermod": GROUP, "chgrp": GROUP, "systemd-sysusers": GROUP,
    "dpkg-query": "echo install ok installed",
    "cmake": f'mkdir -p build/demo && ln -sf "{PROGRAM}" build/demo && touch build/CMakeCache.txt',
    "podman": 'while [ "$1" != -v ]; do shift; done\n'
              'inside=${2#*:}; exec "${2%%:*}${4#*"${inside%:ro}"}"',
    "man": f'cat "{ROOT}/packaging/$1.1"',
    "mpirun": "echo mpirun ran; sleep 0.3",
    "squeue": "echo '7302|climate|gpu[013-024,061-072]'",
    "hostname": 'echo "$NODE"',
    "ibstat": f"cat '{FIXTURES}/kinds/adapters.2.txt'",
    "mlxlink": 'case "$*" in *--json) form=json ;; *) form=txt ;; esac\n'
               f'cat "{FIXTURES}/kinds/mlxlink.$form"',
    "pdsh": 'shift 2; for NODE in gpu001 gpu002; do\n'
            'NODE=$NODE bash -c "$*" | sed "s/^/$NODE: /"; done',
}


class Commands(Host):
    """Each block of commands runs on a fresh copy of a made-up site."""

    def setUp(self):
        super().setUp()
        self.site = self.directory / "site"
        self.install_programs()
        # It is always about noon there, so that 02:10 is this morning.
        now = int(time.time())
        hours_west = time.gmtime(now).tm_hour - 12
        self.two_o_clock = now // 86400 * 86400 + (hours_west + 2) * 3600
        self.environment.update(
            TZ=f"SITE{hours_west:+}", HOME=str(self.directory), USER="operator",
            SLURM_JOB_ID="7302", SLURM_JOB_NODELIST="gpu[013-024]",
            IBFABTOP_FOLDER=self.moved(FOLDER), IBFABTOP_SETTINGS=self.moved("/etc/ibfabtop.conf"))

    def install_programs(self):
        folder = self.directory / "bin"
        folder.mkdir()
        (folder / "ibfabtop").symlink_to(PROGRAM)
        for name in REAL_PROGRAMS:
            path = shutil.which(name, path=self.environment["PATH"])
            self.assertTrue(path, f"{name} is not installed")
            (folder / name).symlink_to(path)
        for name, script in MOCKS.items():
            os.chmod(self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n"), 0o755)

    def moved(self, text):
        """Every absolute path but /dev/null leads into the site."""
        return re.sub(r"(?<![^\s=>])/(?!dev/null)(?=\w)", f"{self.site}/", text)

    def make_site(self):
        (plan,) = manual.fenced(ROOT / "docs/acceptance.md", "csv")
        files = {
            "etc/ibfabtop.conf":
                f"delay = 0.1\nsysfs = {self.directory}/sys\nstate = ../state\nsm-cache = opensm\n"
                "ignore = ibfabtop/ignore\nconfig = empty\nnode-name-map = empty\n"
                "threshold-file = empty\n",
            "etc/empty": "", "etc/ibfabtop/ignore": "", "etc/opensm/guid2vskey": "",
            "etc/opensm/opensm.conf": "routing_engine ftree\n", METRICS[1:]: "",
            "plan.csv": plan, "racks.csv": "gpu[001-096],B07\n",
            "var/log/opensm.log": (FIXTURES / "kinds/opensm_log.txt").read_text(),
            "ibdiagnet2.db_csv": (FIXTURES / "earlier.db_csv").read_text(),
            "before/ibdiagnet2.db_csv": (FIXTURES / "earlier.db_csv").read_text(),
            "after/ibdiagnet2.db_csv": (FIXTURES / "later.db_csv").read_text(),
        }
        for name, text in files.items():
            (self.site / name).parent.mkdir(parents=True, exist_ok=True)
            (self.site / name).write_text(text)
        shutil.copytree(ROOT / "scripts", self.site / "scripts")
        version = self.call(PROGRAM, "--version").stdout.split()[1]
        portable = self.site / f"ibfabtop-{version}-linux-x86_64/bin"
        portable.mkdir(parents=True)
        (portable / "ibfabtop").symlink_to(PROGRAM)
        for folder, seconds in ((FOLDER, -3), (FOLDER, 597), (FOLDER + "-stopped", 0)):
            self.call(BUILD / "tests/record_past", self.moved(folder), "cluster",
                      self.two_o_clock + seconds, 8)
        for name, demo in (("good", "one-job"), ("bad", "interference"), ("night", "cluster")):
            self.call(PROGRAM, f"--demo={demo}", "-n2", "--record", self.site / f"{name}.ibrec")
        self.call(PROGRAM, "--local", "--check")
        recorder = self.start_recorder()
        until(lambda: "gpu017" in self.call(PROGRAM, "--history", status=None).stdout, "a history")
        self.stop(recorder)

    def start_recorder(self):
        recorder = self.start(PROGRAM, "--record-dir", self.moved(FOLDER), "--expect-width=4X",
                              "-o", os.devnull, env=demo_umad("cluster"))
        until(lambda: not self.call(PROGRAM, "--follow", self.moved(FOLDER), "-bn1",
                                    status=None).returncode, "the recorder")
        return recorder

    def way_of(self, command):
        """None stands for a command that something else runs."""
        command = command.removeprefix("sudo ")
        if any(re.fullmatch(pattern, command) for pattern in RUN_ELSEWHERE):
            return None
        ways = [way for way in WAYS if re.fullmatch(way.pattern, command)]
        self.assertTrue(ways, f"no row of WAYS says how to run: {command}")
        return ways[0]

    def run_command(self, command, way):
        script = self.moved(command)
        for pattern, replacement in way.edits:
            script = re.sub(pattern, replacement, script)
        shell = ["env", "-C", str(self.site), f"PATH={self.directory}/bin",
                 *map("=".join, demo_umad(*way.fabric).items()), "bash", "-c"]
        file = self.site / way.file.lstrip("/")
        shows = re.compile(way.shows, re.M | re.S)
        if way.is_screen:
            terminal = Terminal(self, [*shell, script], size=(120, 50))
            terminal.sees(way.shows)
            terminal.type("q")
            terminal.sees("^status 0$")
            terminal.close()
        elif way.is_endless:
            file.unlink(missing_ok=True)
            process = self.start(*shell, script)
            until(lambda: file.exists() and shows.search(file.read_text()), way.file)
            process.terminate()
            self.assertEqual(process.wait(), 0)
        else:
            done = self.call(*shell, "set -o pipefail; " + script, status=way.status)
            self.assertRegex(file.read_text() if way.file else done.stdout + done.stderr, shows)

    def test_every_command_does_what_the_manual_says(self):
        self.make_site()
        pristine = shutil.copytree(self.site, self.directory / "pristine", symlinks=True)
        for commands, page in manual.command_blocks().items():
            if os.environ.get("ONLY", "") not in page:
                continue
            with self.subTest(page=page, commands=commands):
                shutil.rmtree(self.site)
                shutil.copytree(pristine, self.site, symlinks=True)
                for command in commands:
                    recorder = "--follow" in command and self.start_recorder()
                    if way := self.way_of(command):
                        self.run_command(command, way)
                    if recorder:
                        self.stop(recorder)

    def test_an_unknown_command_is_not_run(self):
        self.assertRaisesRegex(AssertionError, "no row", self.way_of, "sudo reboot")

    def test_every_row_is_for_some_command(self):
        used = {self.way_of(command) for block in manual.command_blocks() for command in block}
        self.assertEqual([way.pattern for way in WAYS if way not in used], [])
