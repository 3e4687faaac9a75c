"""Every event reaches the log and the reports, and released recordings tell what they told."""

import hashlib
import json
import os

from harness import FIXTURES, PATIENCE, PROGRAM, Case

# These are the SHA-256 digests of the JSON for each recording that a release made.
RELEASED_JSON = {
    "version-1-link": "46608ac00c80ba1ebb6b3fa12d672824e8e631ad1784d5a678273b9d51f2888d",
    "version-1": "b8eb61c6eaa247432082eec8fe6e7f0e5ba24c880881dbbbf4375db572c77655",
    "version-2": "f845fda371919dd7134cd4fc4688e7ad91070c47b009241fc1ce65a082323dab",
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
        for name, lead in (("log", " link_down warning "), ("journal", "<4>link_down ")):
            lines = (self.directory / name).read_text().splitlines()
            self.assertCountEqual([line.split(lead)[1] for line in lines], sentences)
