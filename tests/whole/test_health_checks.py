"""The shipped checks for Slurm and LBNL NHC, on a made-up sysfs and a stand-in for scontrol."""

import json

from harness import BUILD, ROOT
from test_acceptance import OwnHost

SCONTROL = """#!/bin/sh
if [ "$1" = show ]; then exec cat node; fi
printf '%s\\n' "$@" >>updates
"""
NHC = """set -f
die() { printf 'die %s\\n' "$@"; }
log() { printf 'log %s\\n' "$@"; }
. "$0"
check_ibfabtop "$@"
"""
OURS = "ibfabtop: CRITICAL: an earlier fault"
SLOW, BY_NAME = "200 Gb/sec (4X HDR)", ("--sysfs", "sys", "--expect-speed", "400")


class HealthChecks(OwnHost):
    def setUp(self):
        super().setUp()
        (self.directory / "bin").mkdir()
        self.program("scontrol", SCONTROL)
        self.program("logger", "#!/bin/sh\n")
        self.environment["PATH"] = f"{self.directory}/bin:{BUILD}:{self.environment['PATH']}"
        self.environment["SLURMD_NODENAME"] = "gpu01"

    def program(self, name, text):
        self.write(f"bin/{name}", text)
        (self.directory / "bin" / name).chmod(0o755)

    def answers(self, status, line):
        """Puts a stand-in in the program's place."""
        self.write("line", line + "\nmore\n")
        self.program("ibfabtop", f"#!/bin/sh\ncat line\nexit {status}\n")

    def slurm(self, state="IDLE", reason=None, context="", status=0):
        """Returns what the script asked scontrol to change."""
        record = f"NodeName=gpu01 Arch=x86_64\n   State={state} ThreadsPerCore=1\n"
        self.write("node", record + (f"   Reason={reason} [root@2026-01-05T03:00:00]\n"
                                     if reason else ""))
        self.write("updates", "")
        self.call(ROOT / "packaging/slurm-health-check", *BY_NAME, status=status,
                  env={"SLURM_SCRIPT_CONTEXT": context})
        words = (self.directory / "updates").read_text().splitlines()
        self.assertIn(words[:2], ([], ["update", "NodeName=gpu01"]))
        return words[2:]

    def nhc(self, status):
        return self.call("bash", "-c", NHC, ROOT / "packaging/ibfabtop.nhc", *BY_NAME,
                         status=status).stdout.splitlines()

    def test_an_error_drains_with_our_reason_and_its_repair_returns_the_node(self):
        self.adapter(0, SLOW)
        state, reason = self.slurm()
        self.assertEqual(state, "State=DRAIN")
        self.assertRegex(reason, r"^Reason=ibfabtop: CRITICAL: .*mlx5_0.*200 Gb/s")
        self.assertRegex(self.nhc(1)[1], r"^die check_ibfabtop:  CRITICAL: .*mlx5_0.*200 Gb/s")
        self.adapter(0)
        self.assertEqual(self.slurm("IDLE+DRAIN", reason[len("Reason="):]), ["State=UNDRAIN"])
        self.assertEqual(self.nhc(0), [])

    def test_what_another_has_done_is_left_alone(self):
        taken = (("IDLE+DRAIN", "new DIMM"), ("MIXED+DRAIN", None), ("DOWN", "ticket 41"),
                 ("IDLE+DRAIN", "see ibfabtop: why"), ("DOWN+DRAIN", OURS),
                 ("IDLE+DRAIN+REBOOT_REQUESTED", OURS))
        for answer in ((0, "FABRIC OK: fine"), (2, "FABRIC CRITICAL: bad")):
            self.answers(*answer)
            for state, reason in taken:
                self.assertEqual(self.slurm(state, reason), [], (answer, state, reason))
        self.assertEqual(self.slurm("IDLE", "watch [this]"), ["State=DRAIN", "Reason=watch [this]"])

    def test_a_warning_or_no_verdict_neither_drains_nor_returns(self):
        for status, line in ((3, "FABRIC UNKNOWN: no"), (2, "usage"), (139, ""),
                             (1, "FABRIC WARNING: a flap")):
            self.answers(status, line)
            self.assertEqual(self.slurm(), [])
            self.assertEqual(self.slurm(context="prolog_slurmd"), [])
            self.assertRegex(self.nhc(0)[0], "^log ")
            kept = ["State=DRAIN", "Reason=ibfabtop: WARNING: a flap"] if status == 1 else []
            self.assertEqual(self.slurm("IDLE+DRAIN", OURS), kept)

    def test_only_a_prolog_fails_and_neither_it_nor_an_epilog_returns_a_node(self):
        self.answers(2, "FABRIC CRITICAL: bad | errors=1")
        for context, status in (("prolog_slurmd", 1), ("epilog_slurmd", 0)):
            self.assertEqual(self.slurm(context=context, status=status),
                             ["State=DRAIN", "Reason=ibfabtop: CRITICAL: bad"])
        self.assertEqual(self.slurm("IDLE+DRAIN", "ibfabtop: CRITICAL: bad"), [])
        self.answers(0, "FABRIC OK: fine")
        self.assertEqual(self.slurm("COMPLETING+DRAIN", OURS, context="epilog_slurmd"), [])

    def test_a_reason_is_one_short_harmless_line(self):
        self.answers(2, "FABRIC CRITICAL: " + json.dumps("$(a) `b` 'c' State=DOWN *") + "\té" * 200)
        for reason in (self.slurm()[1][len("Reason="):], self.nhc(1)[1]):
            self.assertRegex(reason, r"^[A-Za-z0-9 :_()]{200,230}$")
