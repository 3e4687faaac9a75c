"""The folder as a whole: its files, their sums and their licences."""

import re
import tarfile

from downloads import CPUS, PACKAGES, VERSION, Download, InDebian, deb, rpm, tarball

SOURCE = PACKAGES / f"ibfabtop-{VERSION}-source.tar.gz"


class Folder(InDebian):
    def test_every_download_has_its_sum(self):
        names = [SOURCE.name, *(kind(cpu).name for kind in (tarball, deb, rpm) for cpu in CPUS)]
        self.assertCountEqual(self.as_the_docs_say("sha256sum").splitlines(),
                              [f"{name}: OK" for name in names])

    def test_the_portable_program_installs_as_the_docs_say(self):
        self.as_the_docs_say("tar xf")
        self.assertIn("slow receiver", self.as_the_docs_say("ibfabtop-"))
        self.as_the_docs_say("tar -C /usr/local")
        self.as_the_docs_say("groupadd")
        self.as_the_docs_say("cp /usr/local")
        self.inside("ibfabtop --show-settings; test -f /etc/ibfabtop.conf; getent group ibfabtop;"
                    "test -f /usr/local/lib/systemd/system/ibfabtop.service")


class Contents(Download):
    def test_the_packages_hold_the_portable_program(self):
        for cpu in CPUS:
            program = self.unpack(cpu) / "bin/ibfabtop"
            self.call("dpkg-deb", "-x", deb(cpu), cpu)
            self.call("cmp", program, f"{cpu}/usr/bin/ibfabtop")
            digest = self.call("sha256sum", program).stdout.split()[0]
            self.assertRegex(self.call("rpm", "-qp", "--dump", rpm(cpu)).stdout,
                             rf"(?m)^/usr/bin/ibfabtop \d+ \d+ {digest} 0100755 root root ")

    def test_each_library_that_is_linked_in_has_its_licence(self):
        for cpu in CPUS:
            docs = self.unpack(cpu) / "share/doc/ibfabtop"
            for library in "ibumad ibmad ibnetdisc ev ncurses json-c zstd csv sqlite3 inih".split():
                self.assertIn("Copyright", (docs / f"licenses/lib{library}").read_text())
            self.assertIn("LESSER GENERAL PUBLIC", (docs / "licenses/LGPL-2.1").read_text())
            self.assertIn(SOURCE.name, (docs / "NOTICE").read_text())

    def test_the_source_has_the_libcsv_that_was_linked(self):
        with tarfile.open(SOURCE) as source:
            names = [name.partition("/")[2] for name in source.getnames()]
        self.assertLessEqual({"CMakeLists.txt", "src/main.c", "scripts/package"}, set(names))
        for cpu in CPUS:
            notice = (self.unpack(cpu) / "share/doc/ibfabtop/NOTICE").read_text()
            upstream, revision = re.search(r"libcsv \(= (\S+)-(\S+)\)", notice).groups()
            self.assertIn(f"libcsv/libcsv_{upstream}.orig.tar.gz", names)
            self.assertIn(f"libcsv/libcsv_{upstream}-{revision}.debian.tar.xz", names)
