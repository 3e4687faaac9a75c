"""The RPM packages. Their scripts need only a shell and groupadd, so a Debian can run them."""

import re

from downloads import CPUS, InDebian, rpm

# RHEL 8 has glibc 2.28 and rpm 4.14.
RHEL_8_PROVIDES = (r"/bin/(ba)?sh|ncurses-base|shadow-utils|rtld\(GNU_HASH\)|config\(ibfabtop\) .*"
                   r"|(lib(c|m|dl|pthread)|ld-linux-(aarch64|x86-64))\.so\.\d"
                   r"\((GLIBC_2\.(1?\d|2[0-8])(\.\d)?)?\)\(64bit\)"
                   r"|rpmlib\((CompressedFileNames|FileDigests|PayloadFilesHavePrefix|PayloadIsXz)"
                   r"\) .*")
DROP_IN = "usr/lib/systemd/system/ibfabtop.service.d/hardening.conf"


class Rpm(InDebian):
    def rpm(self, *arguments):
        self.call("rpm", "--root", self.root, "--nodeps", *arguments)

    def install_systemd(self, version):
        """An empty package, since only its version counts."""
        self.write("systemd.spec", f"Name: systemd\nVersion: {version}\nRelease: 1\nSummary: none\n"
                                   "License: MIT\nBuildArch: noarch\n%description\n%files\n")
        self.call("rpmbuild", "-bb", "--define", f"_topdir {self.directory}", "systemd.spec")
        self.rpm("--upgrade", f"RPMS/noarch/systemd-{version}-1.noarch.rpm")

    def test_rhel_8_meets_the_dependencies(self):
        for cpu in CPUS:
            self.assertEqual(self.call("rpm", "-qp", "--qf", "%{ARCH}", rpm(cpu)).stdout, cpu)
            needs = self.call("rpm", "-qp", "--requires", rpm(cpu)).stdout.splitlines()
            self.assertIn("libc.so.6(GLIBC_2.28)(64bit)", needs)
            self.assertEqual([n for n in needs if not re.fullmatch(RHEL_8_PROVIDES, n)], [])

    def test_from_installing_to_erasing(self):
        self.install_systemd(252)
        self.rpm("--install", rpm("x86_64"))
        self.assert_installed()
        self.assertIn("ProtectProc", (self.root / DROP_IN).read_text())
        self.add_recording()
        settings = self.put("etc/ibfabtop.conf", "delay = 5\n")
        self.rpm("--reinstall", rpm("x86_64"))
        self.assertEqual(self.systemctl_calls(), ["daemon-reload", "try-restart ibfabtop.service"])
        self.assertEqual(settings.read_text(), "delay = 5\n")
        self.assertIn("ProtectProc", (self.root / DROP_IN).read_text())
        self.rpm("--erase", "ibfabtop")
        self.assertEqual(self.systemctl_calls(),
                         ["disable --now ibfabtop.service", "daemon-reload"])
        self.assertFalse((self.root / DROP_IN).parent.exists())
        self.assertEqual(settings.with_suffix(".conf.rpmsave").read_text(), "delay = 5\n")
        self.assert_recording_is_kept()

    def test_the_later_hardening_waits_for_a_systemd_that_knows_it(self):
        self.install_systemd(239)
        self.rpm("--install", rpm("x86_64"))
        self.assertEqual(list((self.root / DROP_IN).parent.iterdir()), [])
        self.install_systemd(252)
        self.assertIn("ProtectProc", (self.root / DROP_IN).read_text())
