"""The portable programs, on glibc 2.28 and nothing else, and on fabrics."""

import json
import re
import shutil

from downloads import CPUS, KEPT, Download, old_glibc
from harness import FIXTURES, Terminal

GLIBC = {"libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2", "ld-linux-aarch64.so.1",
         "ld-linux-x86-64.so.2"}
QEMU = "qemu-aarch64-static"
# Grace's kernels have pages of 64 KiB. With those, qemu cannot load the libdl of glibc 2.28 into
# any program, so this uses Debian's glibc.
QEMU_64_KIB = [QEMU, "-p", "65536", "-L", "/usr/aarch64-linux-gnu"]


class Linking(Download):
    def test_it_needs_only_glibc_2_28(self):
        for cpu in CPUS:
            elf = self.call("readelf", "--wide", "--dynamic", "--version-info",
                            self.unpack(cpu) / "bin/ibfabtop").stdout
            self.assertLessEqual(set(re.findall(r"Shared library: \[(.*)\]", elf)), GLIBC)
            self.assertLessEqual(max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", elf))), 28)
            self.assertNotRegex(elf, "RPATH|RUNPATH|GLIBC_PRIVATE")
            self.assertRegex(elf, "Flags: NOW PIE")

    def test_on_arm64_it_suits_pages_of_64_kib(self):
        program = self.unpack("aarch64") / "bin/ibfabtop"
        elf = self.call("readelf", "--wide", "--segments", program)
        self.assertEqual(set(re.findall(r"^ +LOAD .* (\w+)$", elf.stdout, re.M)), {"0x10000"})
        self.call(*QEMU_64_KIB, program, "--demo", "-n3", "-d.2", "--record-dir", "kept")
        history = self.call(*QEMU_64_KIB, program, "--history", "kept", "-b", status=None)
        self.assertIn("gpu017", history.stdout, history.stderr)


class OnOldGlibc(Download):
    """Each processor has a root with RHEL 8's glibc, one terminal, the program and the fixtures."""

    def setUp(self):
        super().setUp()
        del self.environment["IBFABTOP_FOLDER"], self.environment["IBFABTOP_SETTINGS"]
        self.program = {cpu: self.make_root(cpu) for cpu in CPUS}

    def make_root(self, cpu):
        root = self.directory / cpu
        for folder in ("lib64", "usr/lib64/gconv", "usr/lib/locale/C.utf8"):
            shutil.copytree(old_glibc(cpu) / folder, root / folder, symlinks=True)
        (root / "lib").symlink_to("lib64")
        (root / "tmp").mkdir()
        # RHEL keeps all its terminals here, and Debian the usual ones elsewhere.
        (root / "usr/share/terminfo/x").mkdir(parents=True)
        shutil.copy("/lib/terminfo/x/xterm-256color", root / "usr/share/terminfo/x")
        shutil.copytree(FIXTURES, root / "fixtures")
        shutil.copy(self.unpack(cpu) / "bin/ibfabtop", root)
        if cpu == "x86_64":
            return ["chroot", root, "/ibfabtop"]
        # A kernel fills the last page of a file with zeros, but qemu does so only for 4 KiB.
        self.call("truncate", "--no-create", "--size=%64K", *root.glob("**/*.so"))
        shutil.copy(shutil.which(QEMU), root)
        return ["chroot", root, f"/{QEMU}", "/ibfabtop"]

    def same_on_both(self, *arguments):
        x86, arm = (self.call(*self.program[cpu], *arguments) for cpu in CPUS)
        self.assertEqual((x86.stdout, x86.stderr), (arm.stdout, arm.stderr), arguments)
        self.assertTrue(x86.stdout, arguments)
        return x86.stdout

    def test_both_give_the_same_reports_on_the_fixtures(self):
        files = [*FIXTURES.glob("kinds/*"), *FIXTURES.glob("*csv"), FIXTURES / "topology.txt"]
        self.assertGreater(len(files), 20)
        for path in files:
            load = ["--load", path.relative_to(FIXTURES.parent)]
            if path.name == "cables.txt":  # which names no links
                load += ["--load", "fixtures/kinds/ibdiagnet.db_csv"]
            for form in ("text", "json"):
                self.same_on_both(*load, "--format", form)
        for form in ("text", "json", "csv", "prometheus", "cables"):
            self.same_on_both("--load", "fixtures/earlier.db_csv", "--load",
                              "fixtures/later.db_csv", "--format", form)
            for version in (1, 2):
                self.same_on_both("--replay", f"fixtures/version-{version}.ibrec", "--format", form)

    def test_both_read_utf_16_and_names_that_are_not_ascii(self):
        text = re.sub(r'(# +")', "\\1\u00e9\u4e2d", (FIXTURES / "topology.txt").read_text())
        for cpu in CPUS:
            (self.directory / cpu / "wide.txt").write_text(text, "utf-16")
        self.call("touch", "-r", "x86_64/wide.txt", "aarch64/wide.txt")
        self.assertIn("\u00e9\u4e2d", self.same_on_both("--load", "wide.txt", "--format=csv"))

    def test_each_reads_the_recording_and_the_history_that_the_other_wrote(self):
        for writer, reader in (CPUS, reversed(CPUS)):
            self.call(*self.program[writer], "--demo", "-n3", "-d.2", "--record-dir", writer)
            shutil.copytree(self.directory / writer / writer, self.directory / reader / writer)
            self.assertIn("gpu017", self.same_on_both("--replay", writer, "--format=json"))
            for cpu in CPUS:
                history = self.call(*self.program[cpu], "--history", writer, "-b", status=None)
                self.assertIn("gpu017", history.stdout, history.stderr)

    def test_each_draws_the_screen_in_unicode(self):
        for cpu in CPUS:
            screen = Terminal(self, [*self.program[cpu], "--demo"], env={"TERM": "xterm-256color"})
            screen.sees("gpu017", "[\u2500-\u259f]")
            screen.type("q")
            screen.sees("status 0")


class OnFabrics(Download):
    def test_under_ibsim(self):
        program = self.unpack("x86_64") / "bin/ibfabtop"
        self.simulate([("h1", 1, "s1", 1, "4xEDR"), ("h2", 1, "s1", 2, "4xEDR")])
        self.assertIn("FABRIC OK", self.call(program, "--check").stdout)

    def lay_out(self, folder, **files):
        (self.directory / folder).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            self.write(f"{folder}/{name}", f"{text}\n")

    def add_device(self, name, umads, cap_mask, queue_pairs):
        """It has a port for each umad device, and all have the same GUID."""
        guid, folder = "0c42:a103:0000:0001", f"sys/class/infiniband/{name}"
        self.lay_out(folder, node_type="1: CA", node_guid=guid, sys_image_guid=guid,
                     fw_ver="40.44.1036", hw_rev="0x0", hca_type="MT4131")
        for number, umad in enumerate(umads, 1):
            port = f"{folder}/ports/{number}"
            self.lay_out(port, lid="0x1", lid_mask_count=0, sm_lid="0x1", sm_sl=0,
                         state="4: ACTIVE", phys_state="5: LinkUp", rate="800 Gb/sec (4X XDR)",
                         cap_mask=cap_mask, link_layer="InfiniBand")
            self.lay_out(f"{port}/gids", **{"0": f"fe80:0000:0000:0000:{guid}"})
            self.lay_out(f"{port}/pkeys", **{"0": "0xffff"})
            self.lay_out(f"sys/class/infiniband_mad/umad{umad}", ibdev=name, port=number)
            self.lay_out("dev/infiniband", **{f"umad{umad}": queue_pairs})

    def on_demo_kernel(self, cpu):
        """The stand-in is built against Debian's glibc, so that is the one it runs on."""
        program = self.unpack(cpu) / "bin/ibfabtop"
        preload = f"LD_PRELOAD={KEPT}/work/demo_kernel-{cpu}.so"
        if cpu == "x86_64":
            return ["env", preload, program]
        return [*QEMU_64_KIB, "-E", preload, program]

    def test_a_device_that_its_libibumad_cannot_see_is_explained(self):
        self.lay_out("sys/class/infiniband_mad", abi_version=5)
        self.add_device("mlx5_64", [64], "0xa751e848", queue_pairs="01")
        self.assertIn("mlx5_64/1: libibumad finds no umad device for it",
                      self.call(*self.on_demo_kernel("x86_64"), "-n1", status=3).stderr)

    def test_an_xdr_adapter_is_paired_with_its_smi_device(self):
        programs = [self.on_demo_kernel(cpu) for cpu in CPUS]
        self.lay_out("sys/class/infiniband_mad", abi_version=5)
        self.add_device("mlx5_0", [0], "0xa751ec48", queue_pairs="1")
        for program in programs:
            self.assertIn("rdma dev add smi_mlx5_0 type SMI parent mlx5_0",
                          self.call(*program, "-n1", status=3).stderr)
        self.add_device("smi0", [1, 2, 3, 4], "0xa751e848", queue_pairs="0")
        for program in programs:
            done = self.call(*program, "-n1", "-d.2", "--timeout=5000", "--format=json")
            ports = json.loads(done.stdout)["ports"]
            self.assertEqual(len(ports), 144)
            self.assertTrue(all(port["tx_bytes_per_second"] for port in ports))
