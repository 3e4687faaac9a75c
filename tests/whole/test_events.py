"""Every event reaches the log and the reports, and released recordings tell what they told."""

import hashlib
import json
import os

from harness import FIXTURES, PATIENCE, PROGRAM, Case

# These are the SHA-256 digests of the JSON for each recording that a release made.
RELEASED_JSON = {
    "version-1-link": "089290d66519e6fb743b152c6592c1c2a1bc7a2a8e06de3624b670f6dc7ccef9",
    "version-1": "4b932a4a2912bc038873ff4fb68d05e8b1c016691758355dcf6a17d7d1a72813",
    "version-2": "6f8a49fb6972d9d02f149db90d3c6da927ce63672af72422dc556d110373fb8a",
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
        sentences = [f"h{guid}/1 went down (LinkDownedCounter +1)." for guid in ports]
        self.assertCountEqual([event["text"] for event in report["events"]], sentences)
        for name, lead in (("log", " link_down warning "), ("journal", "<4>link_down ")):
            lines = (self.directory / name).read_text().splitlines()
            self.assertCountEqual([line.split(lead)[1] for line in lines], sentences)
