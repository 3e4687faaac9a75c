"""Every event reaches the log and the reports, and released recordings tell what they told."""

import hashlib

from harness import FIXTURES, PROGRAM, Case

# These are the SHA-256 digests of what the release printed for each recording.
RELEASED_JSON = {
    "version-1-link": "e47442a658f1dfbaef62a186f1e7c6a1805fffa469ddb273b03a1c2d07e5271c",
    "version-1": "0d1e5a278ad9c6fa471acd3b87c4f38f4a68e397660387268037608c3ba8c467",
    "version-2": "eab35c70efe899d410afe24dd47394c125b833f84440bc1ef1ffbded9ea5072f",
}


class Events(Case):
    def test_released_recordings_give_the_same_bytes(self):
        for name, digest in RELEASED_JSON.items():
            with self.subTest(name):
                done = self.call(PROGRAM, "--replay", FIXTURES / f"{name}.ibrec", "--format=json")
                self.assertEqual(hashlib.sha256(done.stdout.encode()).hexdigest(), digest)
