"""Nothing on the command line is dropped or cut in silence."""

import shutil

from harness import FIXTURES, Case


class Options(Case):
    def test_a_bundle_does_not_displace_another_recording(self):
        for bundle in "ab":
            (self.directory / bundle).mkdir()
            shutil.copy(FIXTURES / "version-2.ibrec", self.directory / bundle / "recording.ibrec")
        other = FIXTURES / "version-1.ibrec"
        for arguments in (("--load", "a", "--load", "b"), ("--replay", other, "--load", "a"),
                          ("--load", "a", "--replay", other)):
            self.assertIn("only one can be opened", self.refusal(*arguments))
        self.assertIn("only one of", self.refusal("--load", "a", "--load", FIXTURES / "ports.txt"))

    def test_a_second_input_does_not_displace_the_first(self):
        for name in """Ca demo follow filter job link route record log bundle node-name-map
                locations threshold-file ignore reference save-reference opensm-conf partitions
                config vs-keys sm-cache trace Port""".split():
            self.assertIn(f"--{name} is given twice, and takes only one value: '1' or '2'",
                          self.refusal("--demo=1", f"--{name}=1", f"--{name}=2"))
        self.assertIn("twice", self.refusal("--compare", "a", "b", "--compare", "a", "c"))

    def test_a_later_setting_overrides_as_the_service_needs(self):
        self.reports("--demo=back-to-back", "--demo=back-to-back", "-o", "first", "-o", "second")
        self.assertEqual([path.name for path in self.directory.iterdir()], ["second"])

    def test_a_value_is_refused_and_never_cut(self):
        for arguments, limit in ((("--demo", "--filter", "a" * 128), 127),
                                 (("--demo", "--label", "a," + "b" * 65), 64),
                                 (("--demo", "-C", "a" * 20), 19),
                                 (("--demo", "-C", "mlx5_0, " + "a" * 20), 19),
                                 (("--demo", "-C", "mlx5_0," * 150), 1000),
                                 (("--local", "--sysfs", ".", "-C", "a" * 65), 64)):
            self.assertIn(f"the limit of {limit} bytes", self.refusal(*arguments))

    def test_a_port_cannot_be_chosen_in_a_file(self):
        for choice in ("-Cmlx5_1", "-P2"):
            self.assertIn("choose a live port",
                          self.refusal("--replay", FIXTURES / "version-2.ibrec", choice))
