"""Every event reaches the log and the reports, and released recordings tell what they told."""

import hashlib
import json
import os

from harness import FIXTURES, PATIENCE, PROGRAM, Case

# These are the SHA-256 digests of the JSON for each recording that a release made.
RELEASED_JSON = {
    "version-1-link": "0a436236f83e76b0907af07ba271b3f372f0b2a248beb8ee7cec31025f2da021",
    "version-1": "e210db8b4c1672d179951a1b5a1e18211eef15872c2f1d458e199daef0754fc2",
    "version-2": "accb9dacf2210feddf0d3e7bd90b5525f638ef16e35df86f1d6b3809371f726e",
}


class Events(Case):
    def test_released_recordings_give_the_same_bytes(self):
        for name, digest in RELEASED_JSON.items():
            with self.subTest(name):
                done = self.call(PROGRAM, "--replay", FIXTURES / f"{name}.ibrec", "--format=json")
                self.assertEqual(hashlib.sha256(done.stdout.encode()).hexdigest(), digest)

    def test_a_flood_reaches_the_report_the_log_and_the_journal(self):
        ports = range(1, 5001)
        loads = []
        for drops in (0, 1):
            rows = "".join(f"{1700000000 + drops},{guid},1,h{guid},{drops}\n" for guid in ports)
            heading = "timestamp,node_guid,port_num,node_description,LinkDownedCounter\n"
            loads += ["--load", self.write(f"{drops}.csv", heading + rows)]
        with open(self.directory / "journal", "w") as journal:
            stream = os.fstat(journal.fileno())
            process = self.start(PROGRAM, *loads, "--format=json", "--log=log", stderr=journal,
                                 env={"JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}"})
            report = json.loads(process.communicate(timeout=PATIENCE)[0])
        sentences = [f"h{guid}/1 went down once, says LinkDownedCounter." for guid in ports]
        self.assertCountEqual([event["text"] for event in report["events"]], sentences)
        for name in ("log", "journal"):
            lines = (self.directory / name).read_text().splitlines()
            self.assertCountEqual([line.split("link_down ")[1] for line in lines], sentences)
