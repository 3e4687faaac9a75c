"""The programs behind scripts/benchmark and scripts/screenshot, run on this build."""

import re
import sys
from xml.etree import ElementTree

from harness import BUILD, PROGRAM, ROOT, Case


class Scripts(Case):
    def test_a_short_soak_gives_its_figures(self):
        figures = self.call(sys.executable, "-B", ROOT / "benchmark/main.py", "soak",
                            "--minutes=0.1", env={"IBFABTOP_BUILD": str(BUILD)}).stdout
        self.assertRegex(figures, r"exit status +0\n")
        self.assertGreater(float(re.search(r"rates known +([\d.]+)%", figures)[1]), 0)

    def test_the_screenshot_is_a_picture_of_the_demo(self):
        self.call(sys.executable, "-B", ROOT / "scripts/screenshot.py", PROGRAM, "screen.svg")
        words = set(ElementTree.parse(self.directory / "screen.svg").getroot().itertext())
        self.assertLessEqual({"ibfabtop", "Overview"}, words)
