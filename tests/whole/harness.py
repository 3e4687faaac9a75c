"""Runs the built program: alone, on ibsim with OpenSM, on the demo's libibumad, or in tmux."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
BUILD = Path(os.environ.get("IBFABTOP_BUILD", ROOT / "build"))
PROGRAM = str(BUILD / "ibfabtop")
# Only a test that fails waits this many seconds, so it can allow for a very busy machine.
PATIENCE = int(os.environ.get("IBFABTOP_PATIENCE", 600))

ENVIRONMENT = {
    **os.environ,
    "PATH": os.environ["PATH"] + f":/usr/sbin:{ROOT}/build/unpacked/usr/sbin"
    f":{ROOT}/build/unpacked/usr/bin",
    "LC_ALL": "C.UTF-8",
    "IBFABTOP_FOLDER": os.devnull,  # so that no test meets a real service's folder
    "IBFABTOP_SETTINGS": os.devnull,  # or this machine's settings
    # ibsim's library reads past its own buffers, and keeps what it allocates.
    "ASAN_OPTIONS": f"suppressions={Path(__file__).with_name('ibsim.supp')}",
}


def until(condition, what):
    """Waits for the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what() if callable(what) else what}")
        time.sleep(0.05)
    return value


def demo_umad(scenario, host=""):
    return {
        "LD_PRELOAD": str(BUILD / "tests/libdemo_umad.so"),
        "DEMO_UMAD_SCENARIO": scenario,
        "DEMO_UMAD_HOST": host,
    }


def found(report, kind):
    return [finding for finding in report["findings"] if finding["kind"] == kind]


def alarms(report):
    return sorted({f["kind"] for f in report["findings"] if f["severity"] != "info"})


def port(report, node, number=1):
    (row,) = (p for p in report["ports"] if (p["node"], p["port"]) == (node, number))
    return row


def all_have(field):
    """A condition to wait for, since a stall of the machine rightly leaves a rate unknown."""
    return lambda report: report["ports"] and all(row[field] for row in report["ports"])


def links(report):
    """Each link from both ends, as (GUID, port, GUID, port, rate)."""
    return {
        (int(p["guid"], 16), p["port"], int(p["peer"]["guid"], 16), p["peer"]["port"],
         p["width"]["active"] + p["speed"]["active"])
        for p in report["ports"] if p["peer"] and p["state"] != "Down"
    }


def discovered_links(text):
    """The same, from ibnetdiscover's records."""
    result, node = set(), None
    for line in text.splitlines():
        if heading := re.match(r'(?:Switch|Ca|Rt)\s+\d+ ".-(\w+)"', line):
            node = int(heading[1], 16)
        elif link := re.match(r'\[(\d+)\].*?".-(\w+)"\[(\d+)\].* (\d+x\w+)', line):
            result.add((node, int(link[1]), int(link[2], 16), int(link[3]), link[4].upper()))
    return result


class Case(unittest.TestCase):
    """Each test has a directory of its own, and whatever it starts ends with it."""

    maxDiff = None

    def setUp(self):
        self.directory = Path(tempfile.mkdtemp(prefix="ibfabtop-"))
        self.addCleanup(shutil.rmtree, self.directory, ignore_errors=True)
        self.environment = dict(ENVIRONMENT)
        self.wrapper = []

    def write(self, name, content):
        path = self.directory / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    def start(self, *command, env=None, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True, **options}
        process = subprocess.Popen(
            command, cwd=self.directory, env={**self.environment, **(env or {})}, **options)
        self.addCleanup(self.stop, process)
        return process

    @staticmethod
    def stop(process):
        """A recorder must be allowed to finish its files, since a test may go on to read them."""
        with process:
            process.terminate()
            try:
                process.wait(PATIENCE if PROGRAM in process.args else 3)
            except subprocess.TimeoutExpired:
                process.kill()

    def call(self, *command, status=0, env=None, **options):
        done = subprocess.run(
            [*self.wrapper, *map(str, command)], cwd=self.directory, capture_output=True, text=True,
            env={**self.environment, **(env or {})}, timeout=PATIENCE, **options)
        if status is not None:
            self.assertEqual(done.returncode, status, done.stdout[-2000:] + done.stderr)
        return done

    def refusal(self, *arguments, **options):
        """The one message with which the program declines to run."""
        done = self.call(PROGRAM, *arguments, status=3, **options)
        self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)
        return done.stderr

    def reports(self, *arguments, count=1, **options):
        done = self.call(PROGRAM, "--format", "json", "-n", count, "-d", 0.2, *arguments, **options)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def report(self, *arguments, **options):
        return self.reports(*arguments, **options)[-1]

    def follow(self, *arguments, **options):
        """Starts the monitor. The result reads reports until one meets a condition."""
        process = self.start(
            *self.wrapper, PROGRAM, "--format", "json", "-d", "0.3", *arguments, **options)

        def next_report():
            line = process.stdout.readline()
            if not line.startswith("{"):
                self.fail(f"no report but {line[:80]!r}; status {process.wait(PATIENCE)}")
            return json.loads(line)

        def first(condition):
            deadline = time.monotonic() + PATIENCE
            while not condition(report := next_report()):
                self.assertLess(time.monotonic(), deadline, report["findings"])
            return report

        first.process = process
        return first

    def terminal(self, *arguments, **options):
        return Terminal(self, [*self.wrapper, PROGRAM, *arguments], **options)


class Terminal:
    """The program, started from a shell in tmux."""

    def __init__(self, case, command, size=(80, 24), env=None):
        self.case = case
        self.socket = tempfile.mktemp(dir=case.directory)
        self.tmux("-u", "-f", "/dev/null", "new-session", "-d", "-x", size[0], "-y", size[1],
                  "PS1='ready> ' exec bash --norc --noprofile")
        case.addCleanup(self.close)
        self.sees("ready>")
        settings = [f"{name}={value}" for name, value in (env or {}).items()]
        case.write("start", "exec " + shlex.join(["env", *settings, *map(str, command)]))
        self.type("clear; sh start; echo status $?", "Enter")

    def close(self):
        """A hang-up sends SIGCONT, which can leave LeakSanitizer's last check spinning for ever."""
        with suppress(subprocess.CalledProcessError, IndexError, OSError):  # it has ended already
            os.kill(self.pid(), signal.SIGKILL)
        self.tmux("kill-server", check=False)

    def tmux(self, *arguments, check=True):
        return subprocess.run(
            ["tmux", "-S", self.socket, *map(str, arguments)], check=check, text=True,
            capture_output=True, cwd=self.case.directory, env=self.case.environment).stdout

    def type(self, *keys):
        for key in keys:
            self.tmux("send-keys", key)
            if key == "Escape":
                time.sleep(0.1)  # or it would begin a sequence with the next key

    def text(self, *options):
        """A whole frame. Frames arrive in pieces, and each ends with the cursor in the corner."""
        def whole_frame():
            place, _, text = self.tmux(
                "display", "-p", "#{alternate_on} #{cursor_x} #{cursor_y} #{pane_width} "
                "#{pane_height}", ";", "capture-pane", "-p", *options).partition("\n")
            is_drawn, x, y, width, height = map(int, place.split())
            return text if not is_drawn or (x + 1, y + 1) == (width, height) else None

        return until(whole_frame, lambda: "a whole frame:\n" + self.tmux("capture-pane", "-p"))

    def sees(self, *patterns):
        def showing():
            text = self.text()
            return text if all(re.search(p, text, re.M) for p in patterns) else None

        return until(showing, lambda: f"{patterns} in:\n{self.text()}")

    def pid(self):
        shell = self.tmux("display", "-p", "#{pane_pid}").strip()
        return int(Path(f"/proc/{shell}/task/{shell}/children").read_text().split()[0])


def process_status(pid):
    """The fields of /proc/PID/stat that follow the command's name."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def has_ended(pid):
    """A process may go before its file is opened, or between that and the read."""
    try:
        return process_status(pid)[0] in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return True


def cpu_seconds(pid):
    fields = process_status(pid)
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Simulated(Case):
    """Adds ibsim, and OpenSM on it. Programs attach at the first node of the net file."""

    def simulate(self, cables, manager="h1", manager_options=()):
        """`cables` has (node, port, node, port, rate); names in s... are switches, r... routers."""
        ends = {}
        for a, a_port, b, b_port, rate in cables:
            ends.setdefault(a, []).append((a_port, b, b_port, rate))
            ends.setdefault(b, []).append((b_port, a, a_port, rate))
        records = []
        for name, ports in ends.items():
            kind, count, device = {"s": ("Switch", 12, 0xC738), "r": ("Rt", 2, 0x1003)}.get(
                name[0], ("Ca", 2, 0x1003))
            own_lid = "" if kind == "Switch" else "lid 0 lmc 0 "
            preamble = f"vendid=0x2c9\ndevid={device:#x}\n" + "rtguid=0x300000\n" * (kind == "Rt")
            records.append(f'{preamble}{kind} {count} "{name}"\n' + "".join(
                f'[{own}] "{peer}"[{number}] # {own_lid}"{peer}" lid 0 {rate}\n'
                for own, peer, number, rate in ports))
        self.environment["IBSIM_SOCKNAME"] = self.directory.name
        self.simulator_log = self.directory / "ibsim.log"
        with open(self.simulator_log, "w") as log:
            self.simulator = self.start(
                "ibsim", "-s", self.write("fabric.net", "\n".join(records)),
                stdin=subprocess.PIPE, stdout=log, stderr=log)
        self.marks = 0
        self.console()
        self.wrapper = ["ibsim-run"]
        if manager:
            self.start_manager(manager, *manager_options)

    def console(self, *commands):
        self.marks += 1
        print(*commands, f"#mark{self.marks}.", sep="\n", file=self.simulator.stdin, flush=True)
        until(lambda: f"#mark{self.marks}." in self.simulator_log.read_text(),
              lambda: f"ibsim's console:\n{self.simulator_log.read_text()[-500:]}")

    def start_manager(self, host, *options):
        log = self.directory / "opensm.log"
        log.write_text("")
        self.manager = self.start(
            "ibsim-run", "opensm", "-d2", "-f", log, "-F", "/dev/null", "-P", "none", *options,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            env={"SIM_HOST": host, "OSM_CACHE_DIR": self.directory, "OSM_TMP_DIR": self.directory})
        until(lambda: "SUBNET UP" in log.read_text(), "OpenSM")

    def fields(self, *command):
        """The Name:....value lines that infiniband-diags print: the first of each name."""
        return dict(reversed(re.findall(r"^(\w+):\.*(.*)$", self.call(*command).stdout, re.M)))
