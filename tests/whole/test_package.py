"""Installed outside the checkout: from the .deb, and from a fresh clone."""

import os
import subprocess

import harness
from harness import BUILD, ROOT, Simulated


class Installed(Simulated):
    def try_out(self, prefix):
        program = prefix / "bin/ibfabtop"
        self.assertRegex(self.call(program, "--version").stdout, r"^ibfabtop \d")
        self.assertIn("slow receiver", self.call(program, "--demo", "-n1", "-d.2").stdout)
        (page,) = (prefix / "share/man/man1").iterdir()
        manual = self.call("man", "--warnings", "-l", page)
        self.assertEqual(("EXIT STATUS" in manual.stdout, manual.stderr), (True, ""))
        script = (f". {prefix}/share/bash-completion/completions/ibfabtop; COMP_CWORD=$(($# - 1));"
                  'COMP_WORDS=("$@"); _ibfabtop; echo "${COMPREPLY[@]}"')
        for words, expected in ((["--sav"], "--save-reference\n"), (["--format", "j"], "json\n")):
            self.assertEqual(self.call("bash", "-c", script, "-", program, *words).stdout, expected)
        self.assertTrue(os.access(prefix / "share/ibfabtop/slurm-health-check", os.X_OK))
        self.assertTrue((prefix / "share/ibfabtop/ibfabtop.nhc").is_file())
        self.simulate([("h1", 1, "s1", 1, "4xEDR"), ("h2", 1, "s1", 2, "4xEDR")])
        self.assertIn("FABRIC OK", self.call(program, "--check").stdout)

    def test_from_the_deb(self):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.directory)
        (package,) = self.directory.glob("*.deb")
        depends = self.call("dpkg-deb", "-f", package, "Depends").stdout
        for library in ("libibmad", "libibumad", "libibnetdisc", "libev", "libncursesw",
                        "libjson-c", "libzstd", "libcsv", "libsqlite3", "libinih"):
            self.assertIn(library, depends)
        self.call("dpkg-deb", "-x", package, "root")
        self.try_out(self.directory / "root/usr")

    def test_from_a_fresh_clone(self):
        if not (ROOT / ".git").exists():
            self.skipTest("this is no git checkout")
        for command in (
                ["git", "clone", "--quiet", ROOT.as_uri(), "clone"],
                ["cmake", "-S", "clone", "-B", "clone/build", "-DIBFABTOP_TESTS=OFF"],
                ["nice", "cmake", "--build", "clone/build", "--parallel", str(os.cpu_count())],
                ["cmake", "--install", "clone/build", "--prefix", "installed"],
                ["rm", "-rf", "clone"]):
            subprocess.run(command, cwd=self.directory, env=harness.ENVIRONMENT, check=True,
                           stdout=subprocess.DEVNULL)
        self.try_out(self.directory / "installed")
