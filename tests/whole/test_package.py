"""This build, installed outside the checkout. The tests of the downloads are in tests/packages."""

import os

from harness import BUILD, Simulated


class Installed(Simulated):
    def test_what_cmake_installs(self):
        prefix = self.directory / "installed"
        self.call("cmake", "--install", BUILD, "--prefix", prefix)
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
