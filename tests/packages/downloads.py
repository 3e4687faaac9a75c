"""What scripts/package has built, and the small systems in which it is tried."""

import os
import re
import shutil

from harness import FIXTURES, ROOT, Simulated

KEPT = ROOT / "build/package"
PACKAGES = ROOT / os.environ.get("IBFABTOP_PACKAGES", "build/packages")
VERSION = re.search(r"ibfabtop-([\d.]+)-source", (PACKAGES / "SHA256SUMS").read_text())[1]
DEBIAN_ARCH = {"x86_64": "amd64", "aarch64": "arm64"}
CPUS = list(DEBIAN_ARCH)
RECORDING = "var/lib/ibfabtop/ibfabtop-20200101T000000.000Z.ibrec"


def tarball(cpu):
    return PACKAGES / f"ibfabtop-{VERSION}-linux-{cpu}.tar.gz"


def deb(cpu):
    return PACKAGES / f"ibfabtop_{VERSION}_{DEBIAN_ARCH[cpu]}.deb"


def rpm(cpu):
    return PACKAGES / f"ibfabtop-{VERSION}-1.{cpu}.rpm"


def old_glibc(cpu):
    return KEPT / f"glibc/{cpu}-conda-linux-gnu/sysroot"


class Download(Simulated):
    def unpack(self, cpu):
        """Returns the folder of the portable program."""
        self.call("tar", "xf", tarball(cpu))
        return self.directory / f"ibfabtop-{VERSION}-linux-{cpu}"


class InDebian(Download):
    """Each test has a smallest Debian 12 of its own, in which systemctl only notes its calls."""

    def setUp(self):
        super().setUp()
        self.root = self.directory / "debian"
        self.root.mkdir()
        self.call("tar", "xf", KEPT / "debian.tar", "-C", self.root)
        (self.root / "run/systemd/system").mkdir(parents=True)
        self.put("usr/bin/systemctl", '#!/bin/sh\necho "$*" >>/systemctl.log\n').chmod(0o755)
        self.put("systemctl.log", "")
        shutil.copytree(PACKAGES, self.root / "downloads")
        del self.environment["IBFABTOP_FOLDER"], self.environment["IBFABTOP_SETTINGS"]

    def put(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def inside(self, script, **options):
        return self.call("chroot", self.root, "env", "PATH=/usr/local/bin:/usr/sbin:/usr/bin",
                         "sh", "-ec", f"cd /downloads; {script}", **options).stdout

    def as_the_docs_say(self, start):
        """Runs the one command of docs/installing.md that begins so."""
        (command,) = re.findall(rf"^    (?:sudo )?({re.escape(start)}.*)",
                                (ROOT / "docs/installing.md").read_text(), re.M)
        return self.inside(command)

    def systemctl_calls(self):
        """Those since the last time, without their options."""
        calls = re.sub(r"--(system|quiet) ", "", (self.root / "systemctl.log").read_text())
        self.put("systemctl.log", "")
        return calls.splitlines()

    def assert_installed(self):
        self.assertEqual(self.inside("ibfabtop --version"), f"ibfabtop {VERSION}\n")
        self.inside("getent group ibfabtop; test -f /etc/default/ibfabtop")
        self.assertIn("[Probing]", (self.root / "etc/ibfabtop.conf").read_text())
        for name in ("lib/systemd/system/ibfabtop.service", "share/man/man1/ibfabtop.1.gz",
                     "share/bash-completion/completions/ibfabtop",
                     "share/doc/ibfabtop/licenses/LGPL-2.1", "share/doc/ibfabtop/NOTICE"):
            self.assertTrue((self.root / "usr" / name).is_file(), name)
        self.assertEqual(self.systemctl_calls(), ["daemon-reload", "try-restart ibfabtop.service"])
        self.assertEqual(list(self.root.glob("*/systemd/system/*/ibfabtop.service")), [])

    def add_recording(self):
        """The last release wrote this one."""
        (self.root / RECORDING).parent.mkdir()
        shutil.copy(FIXTURES / "version-2.ibrec", self.root / RECORDING)

    def assert_recording_is_kept(self):
        self.assertEqual((self.root / RECORDING).read_bytes(),
                         (FIXTURES / "version-2.ibrec").read_bytes())
