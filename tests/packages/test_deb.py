"""The .deb packages: lintian, their dependencies, and their life in a Debian 12."""

import os
import re
import shutil

from downloads import CPUS, DEBIAN_ARCH, Download, InDebian, deb

# What the smallest Ubuntu 22.04 has of the packages that this one may want.
UBUNTU_22_04 = {"libc6": "2.35-0ubuntu3", "passwd": "1:4.8.1-2ubuntu2"}
CONTROL = "Package: {}\nVersion: {}\nArchitecture: amd64\nMaintainer: none\nDescription: none\n"
# Release 0.1.0 did not own its file of options, but copied it into place once.
RELEASE_0_1_0 = {
    "DEBIAN/control": CONTROL.format("ibfabtop", "0.1.0") + "Depends: libibumad3 (>= 3.1.26)\n",
    "DEBIAN/postinst": "#!/bin/sh\ngroupadd --system ibfabtop\n"
                       "cp /usr/share/ibfabtop/ibfabtop.default /etc/default/ibfabtop\n",
    "usr/bin/ibfabtop": "",
    "usr/lib/systemd/system/ibfabtop.service": "",
    "usr/share/ibfabtop/ibfabtop.default": 'OPTIONS="--keep 7d"\n',
}


class Files(Download):
    def test_lintian_finds_no_error(self):
        self.call("lintian", "--fail-on", "error", *map(deb, CPUS), env={"TMPDIR": self.directory})

    def test_ubuntu_22_04_meets_the_dependencies(self):
        self.write("control", "Source: none\n")
        for cpu in CPUS:
            self.write("status", "".join(
                f"Package: {name}\nStatus: install ok installed\nVersion: {version}\n"
                f"Architecture: {DEBIAN_ARCH[cpu]}\n\n" for name, version in UBUNTU_22_04.items()))
            depends = self.call("dpkg-deb", "-f", deb(cpu), "Depends").stdout.strip()
            self.assertIn("libc6 (>= 2.28)", depends)
            self.call("dpkg-checkbuilddeps", "--admindir=.", "-a", DEBIAN_ARCH[cpu], "-I", "-d",
                      depends, "control")


class Life(InDebian):
    def install(self):
        self.as_the_docs_say("apt install")
        self.assert_installed()

    def test_from_installing_to_purging(self):
        self.install()
        self.assertIn("slow receiver", self.inside("ibfabtop --demo -n1 -d.2"))
        self.inside("test -f /usr/lib/systemd/system/ibfabtop.service.d/hardening.conf")
        self.assertEqual(self.inside("dpkg --verify ibfabtop"), "")
        self.add_recording()
        self.inside("dpkg --remove ibfabtop; test -f /etc/ibfabtop.conf")
        self.assertEqual(self.systemctl_calls(),
                         ["disable --now ibfabtop.service", "daemon-reload"])
        self.inside("dpkg --purge ibfabtop; test ! -e /etc/ibfabtop.conf")
        self.assert_recording_is_kept()

    def install_release(self):
        """A clone may lack that release's source, so by default this has only its outline."""
        if released := os.environ.get("IBFABTOP_RELEASED_DEB"):
            shutil.copy(released, self.root / "released.deb")
        else:
            for name, text in RELEASE_0_1_0.items():
                self.put(f"released/{name}", text).chmod(0o755)
            self.inside("dpkg-deb --build /released")
        # The old program is never run, so an empty package can stand for its libraries.
        needs = self.inside("dpkg-deb --field /released.deb Depends")
        self.put("libraries/DEBIAN/control", CONTROL.format("libraries", "1")
                 + "Provides: " + re.sub(r"\(.*?\)", "(= 9:9)", needs))
        self.inside("dpkg-deb --build /libraries; dpkg --install /libraries.deb /released.deb")
        self.systemctl_calls()
        self.add_recording()

    def test_an_upgrade_keeps_recordings_and_settings(self):
        self.install_release()
        options = self.put("etc/default/ibfabtop", 'OPTIONS="-C mlx5_4 --keep 20GB"\n')
        group = self.inside("getent group ibfabtop")
        self.install()
        self.assertEqual(options.read_text(), 'OPTIONS="-C mlx5_4 --keep 20GB"\n')
        self.assertEqual(self.inside("getent group ibfabtop"), group)
        self.assert_recording_is_kept()
        self.assertIn('"ports"', self.inside("ibfabtop --replay /var/lib/ibfabtop --format json"))

    def test_only_an_upgrade_from_0_1_0_drops_the_option_that_it_shipped(self):
        self.install_release()
        self.install()
        self.assertEqual(self.inside(". /etc/default/ibfabtop; echo $OPTIONS"), "\n")
        kept = {"etc/default/ibfabtop": 'OPTIONS="--keep 7d"\n', "etc/ibfabtop.conf": "delay = 5\n"}
        for name, text in kept.items():
            self.put(name, text)
        self.inside(f"dpkg --install {deb('x86_64').name}")
        self.assertEqual({name: (self.root / name).read_text() for name in kept}, kept)
