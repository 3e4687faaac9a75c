"""Fabrics with keys and partitions, and the trace, on the demo."""

import os
import re
import struct
import subprocess
import time

from harness import PATIENCE, PROGRAM, Case, alarms, all_have, demo_umad

SECURED = "--demo=secured:4"
SM_KEY = 0x5EC4E75EC4E70001
VENDOR_KEY = SM_KEY + 1
LINE = (r"\d+\.\d{6} \S+ 0x\w\w Get 0x\w{4} 0x\w+ (lid=\d+|path=[\d,]+) \d [a-z]+ 0x\w{4} \d+"
        r"( port=\d+)?( request=\w+)?( reply=\w+)?")


def m_key(guid):
    """The demo derives a port's key from its GUID, by FNV-1a."""
    digest = 0xCBF29CE484222325
    for byte in struct.pack("=QQ", SM_KEY, guid):
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    return digest


class Secured(Case):
    def write_cache(self):
        """Returns the M_Keys, our own port's first."""
        rows = self.report("--demo=fat-tree:4")["ports"]
        guids = {(row["guid"], row["port"]):
                 int(row["guid"], 16) + (row["port"] if row["type"] == "ca" else 0) for row in rows}
        (self.directory / "sm").mkdir()
        self.write("sm/guid2mkey", "".join(f"{g:#x} {m_key(g):#x}\n\n" for g in guids.values()))
        self.write("sm/guid2vskey", "".join(f"{g:#x} {VENDOR_KEY:#x}\n\n" for g in guids.values()))
        self.write("sm/neighbors", "".join(
            f"{guids[row['guid'], row['port']]:#x}:{row['port']} "
            f"{guids[row['peer']['guid'], row['peer']['port']]:#x}:{row['peer']['port']}\n\n"
            for row in rows))
        rows.sort(key=lambda row: row["path"] != "0")
        return [m_key(guids[row["guid"], row["port"]]) for row in rows]

    def test_the_keys_open_the_fabric_and_reach_no_output(self):
        keys = self.write_cache()
        common = PROGRAM, SECURED, "--sm-cache", "sm", "-d.1"
        runs = [self.call(*common, "--check", "--trace", "trace", "--log", "log"),
                self.call(*common, "--bundle", "case", "-n2"),
                *(self.call(*common, "-n1", "--format", form) for form in ("json", "prometheus"))]
        self.assertRegex(runs[0].stdout, r"FABRIC OK.*bit errors read on (\d+) of \1 ")
        self.write("sm/neighbors", f"0x1:1 0x2:1\n{keys[0]:#x} {keys[1]:#x}\n")
        runs.append(self.call(*common, status=3))
        self.assertRegex(runs[-1].stderr, r"neighbors.*2.*expected two ports")

        kept = {path.name: path.read_bytes() for path in self.directory.rglob("*")
                if path.is_file() and path.parent.name != "sm"}
        kept["output"] = "".join(run.stdout + run.stderr for run in runs).encode()
        kept["recording"] = self.call(PROGRAM, "--load", "case", "--format=json").stdout.encode()
        for attribute in (b"0x0015", b"0x0020", b"0x0051"):
            self.assertRegex(kept["trace"], attribute + b" .* answered .* reply=")
            self.assertRegex(kept["trace.txt"], attribute + b" .* answered .* reply=")
        for name, content in kept.items():
            for key in (*keys, SM_KEY, VENDOR_KEY):
                for form in (b"%x" % key, b"%X" % key, b"%d" % key, key.to_bytes(8, "big"),
                             key.to_bytes(8, "little")):
                    self.assertFalse(form in content, f"a key shows in {name}")

    def test_without_keys_the_verdict_is_unknown(self):
        own_key = hex(self.write_cache()[0])
        done = self.call(PROGRAM, SECURED, "--check", "-d.1", "-t20", "-y", own_key, status=3)
        self.assertRegex(done.stdout, r"\AFABRIC UNKNOWN: 1 error")
        self.assertIn("--sm-cache", done.stderr)
        self.assertIn("not saved",
                      self.refusal(SECURED, "--save-reference=r", "-t20", "-y", own_key))
        self.assertNotIn(own_key[2:], done.stdout + done.stderr)
        self.assertIn("--sm-cache", self.call(PROGRAM, SECURED, "--check", "-t20", status=3).stderr)

    def test_a_recorder_that_its_own_port_refuses_waits_for_the_key(self):
        self.write_cache()
        os.rename(self.directory / "sm/guid2mkey", self.directory / "later")
        first = self.follow(SECURED, "--sm-cache", "sm", "--record-dir", "kept", "-t50", "--trace",
                            "trace", stderr=subprocess.PIPE)
        self.assertIn("--sm-cache", first.process.stderr.readline())
        time.sleep(2.5)  # a port that had only hung would be asked again after 2 s
        os.rename(self.directory / "later", self.directory / "sm/guid2mkey")
        self.assertTrue(first(lambda report: len(report["ports"]) > 2))
        before_key = (self.directory / "trace").read_text().partition("answered")[0]
        self.assertEqual(before_key.count("timeout"), 4)

    def test_a_limited_member_is_one_warning(self):
        first = self.follow("-t50", env=demo_umad("limited:4", "limited"))
        self.assertEqual([finding["kind"] for finding in first(alarms)["findings"]],
                         ["limited_member"])

    def test_the_default_pkey_is_followed_to_another_index(self):
        is_read = all_have("tx_bytes_per_second")
        first = self.follow("-t50", env=demo_umad("fat-tree:4", "partitioned"))
        first(is_read)
        self.write("moved-demo0", "")
        for _ in range(4):  # these may rest on readings from before the move
            first(lambda report: True)
        first(lambda report: is_read(report) and not alarms(report))


class Trace(Case):
    def test_each_try_has_a_line(self):
        self.call(PROGRAM, "--demo=limited:4", "-n1", "-d.1", "-t20", "--trace", "trace")
        lines = (self.directory / "trace").read_text().splitlines()
        for line in lines[2:]:
            self.assertRegex(line, rf"\A{LINE}\Z|stray")
        self.assertRegex(lines[2], r"0x81 Get 0x0011 0x0 path=0 \d (answered|timeout)")
        tries = re.findall(r"0x04 Get 0x0001 0x0 lid=2 (\d) timeout", "\n".join(lines))
        self.assertEqual(tries[:4], list("1234"))

    def test_a_bundle_keeps_a_few_lines_of_each_kind(self):
        self.call(PROGRAM, "--demo=fat-tree:64", "--bundle", "case", "-n2", "-d.1")
        trace = (self.directory / "case/trace.txt").read_text()
        self.assertEqual(len(re.findall(r"0x81 Get 0x0015 .* answered", trace)), 100)

    def test_a_reader_that_stops_or_a_full_disk_is_told_and_ends_no_run(self):
        os.mkfifo(self.directory / "pipe")
        for path, words in (("pipe", "too slow"), ("/dev/full", "No space left")):
            done = self.call(PROGRAM, "--demo=fat-tree:64", "-n2", "-d.1", "--trace", path)
            self.assertEqual(done.stderr.count(words), 1, done.stderr)

    def test_a_reader_that_comes_gets_every_line(self):
        os.mkfifo(self.directory / "pipe")
        reader = self.start("wc", "-l", "pipe")
        done = self.call(PROGRAM, "--demo=fat-tree:64", "-n2", "-d.1", "--trace", "pipe")
        self.assertGreater(int(reader.communicate(timeout=PATIENCE)[0].split()[0]), 500)
        self.assertEqual(done.stderr, "")

    def test_a_trace_replaces_no_input_and_needs_a_fabric(self):
        conf = self.write("ibdiag.conf", "m_key=1\n")
        self.assertIn("overwritten", self.refusal("--demo", "-z", conf, "--trace", conf))
        self.assertIn("two outputs", self.refusal("--demo", "-o", "x", "--trace", "x"))
        self.assertIn("live fabric", self.refusal("--local", "--trace", "x"))
