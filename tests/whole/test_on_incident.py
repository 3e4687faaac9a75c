"""--on-incident as a site uses it, and its two examples against servers of the test's own."""

import email
import email.policy
import http.server
import json
import os
import re
import signal
import socketserver
import subprocess
import threading
from pathlib import Path

from harness import PATIENCE, PROGRAM, ROOT, Case, demo_umad, until

KEEP = "cat >>told"
HOSTILE = "$(touch run) `touch run` ``` <!channel> <a|b> & \"\\ é\r\n.\r\nBcc: x"
DIRECT = {"no_proxy": "*", "NO_PROXY": "*"}


def awaits_last_call(pid):
    """Only then does the program catch SIGTERM and not SIGQUIT."""
    caught = int(re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{pid}/status").read_text())[1], 16)
    return caught >> (signal.SIGTERM - 1) & 1 and not caught >> (signal.SIGQUIT - 1) & 1


class Alerts(Case):
    def told(self):
        path = self.directory / "told"
        lines = path.read_text().splitlines() if path.exists() else []
        self.write("told", "")
        return [json.loads(line) for line in lines]


class Command(Alerts):
    def test_it_gets_each_incident_once_as_a_report_has_it(self):
        reports = self.reports("--demo=gpu", "--on-incident", f"echo out; echo err >&2; {KEEP}")
        told = self.told()
        for report in reports:
            incidents = {f["id"]: f for f in report["findings"]
                         if f["severity"] != "info" and not f["part_of"]}
            lines = [line for line in told if line["subnet"] == report["subnet"]["label"]]
            self.assertCountEqual([line["finding"]["id"] for line in lines], incidents)
            for line in lines:
                self.assertEqual(line["kind"], "finding_began")
                self.assertEqual(line["finding"].keys(), incidents[line["finding"]["id"]].keys())
        self.assertTrue(told)

    def test_it_gets_no_key_descriptor_or_ignored_signal(self):
        spy = "env >env; ls -l /proc/self/fd/ >fds; grep SigIgn /proc/self/status >signals; cat"
        with open(self.directory / "private", "w") as private:
            self.report("--demo=back-to-back", "--record", "tape", "--on-incident", spy,
                        env={"OPTIONS": "-y 0x5ec2e7", "OWN": "kept"}, pass_fds=[private.fileno()])
        environment = (self.directory / "env").read_text()
        self.assertIn("OWN=kept", environment)
        self.assertNotRegex(environment, "5ec2e7|store1")
        self.assertNotRegex((self.directory / "fds").read_text(), "private|tape|anon_inode")
        # The C library keeps the signals from 32 on to itself.
        self.assertRegex((self.directory / "signals").read_text(), "[08]0000000$")

    def test_a_hung_command_delays_no_sweep_and_an_interrupt_ends_the_wait_for_it(self):
        first = self.follow("--demo=back-to-back", "--log=log", "--on-incident",
                            ": >called; sleep 600", stderr=subprocess.DEVNULL)
        until((self.directory / "called").exists, "the call")
        called = (self.directory / "called").stat().st_mtime
        first(lambda report: report["time"] > called + 0.3)
        first.process.terminate()
        until(lambda: awaits_last_call(first.process.pid), "the wait at exit")
        first.process.terminate()
        self.assertEqual(first.process.wait(PATIENCE), 0)
        self.assertRegex((self.directory / "log").read_text(),
                         "notice warning The --on-incident command was interrupted")

    def test_a_failure_reaches_the_screen_and_the_log_and_its_output_does_not(self):
        screen = self.terminal("--demo=back-to-back", "-d.2", "--log=log", "--on-incident",
                               "echo SPOILT >/dev/tty; echo SPOILT; echo no relay; exit 4")
        self.assertNotIn("SPOILT", screen.sees(r"command failed with status 4 \(no relay\)"))
        self.assertIn("status 4 (no relay)", (self.directory / "log").read_text())

    def test_a_recorder_tells_nothing_twice_and_ends_what_has_gone(self):
        def record(scenario):
            self.report(f"--demo={scenario}", "--record-dir=d", "--on-incident", KEEP, count=2)
            return [(line["kind"], line["finding"]["kind"]) for line in self.told()]

        self.assertEqual(record("back-to-back"), [("finding_began", "degraded_width")])
        self.assertEqual(record("back-to-back"), [])
        self.assertEqual(record("fat-tree:8"), [("finding_ended", "degraded_width")])

    def test_only_the_service_takes_it_from_the_sites_file(self):
        settings = self.write("site.conf", f"on-incident = true; {KEEP}\n")
        os.chmod(settings, 0o644)
        env = {**demo_umad("back-to-back"), "IBFABTOP_SETTINGS": settings}
        for arguments, pages in (
                (["--record-dir=d"], True), (["--settings", settings], True), ([], False),
                (["--check", "--record-dir=e"], False), (["--demo", "--record-dir=f"], False),
                (["--replay=d", "--settings", settings], False)):
            with self.subTest(arguments):
                done = self.call(PROGRAM, "-n1", "-d.1", *arguments, env=env, status=None)
                self.assertIn(done.returncode, (0, 2), done.stderr)
                self.assertEqual(bool(self.told()), pages)
        os.chmod(settings, 0o666)
        self.assertIn("on-incident", self.refusal("-n1", "--record-dir=d", env=env))

    def test_files_are_told_of_when_the_option_is_typed(self):
        heading = "timestamp,node_guid,port_num,SymbolErrorCounter\n"
        loads = [f"--load={self.write(f'{n}.csv', f'{heading}{1700000000 + n},1,1,{n * 900}')}"
                 for n in (0, 1)]
        self.call(PROGRAM, *loads, "--on-incident", KEEP)
        self.assertEqual([line["finding"]["kind"] for line in self.told()], ["physical_errors"])

    def test_what_could_never_alert_is_refused(self):
        self.assertIn("a command", self.refusal("--demo", "--on-incident", " "))
        self.assertIn("--on-incident", self.refusal("--history", "d", "--on-incident", KEEP))


class Mailbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.startswith(b"RCPT") and self.server.refuses:
                self.wfile.write(b"550 no\r\n")
                continue
            if line.startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.server.got.append(b"".join(iter(self.rfile.readline, b".\r\n")))
            self.wfile.write(b"250 ok\r\n")


class Webhook(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.got.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(500 if self.server.refuses else 200)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Examples(Alerts):
    def serve(self, handler):
        self.server = socketserver.TCPServer(("127.0.0.1", 0), handler)
        self.server.got, self.server.refuses = [], False
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)
        return f"127.0.0.1:{self.server.server_address[1]}"

    def try_out(self, *command):
        """Gives what the server got from the demo, and from a storm with a hostile name."""
        self.report("--demo=back-to-back", "--on-incident", "tee told | " + " ".join(command),
                    env=DIRECT)
        (line,) = self.told()
        hostile = {**line, "finding": {**line["finding"], "text": HOSTILE}}
        ended = {**line, "kind": "finding_ended", "cause": "cleared"}
        storm = "".join(json.dumps(each) + "\n" for each in [ended, hostile] + [line] * 200)
        self.call(*command, input=storm, env=DIRECT)
        self.assertFalse((self.directory / "run").exists())
        got = list(self.server.got)
        self.server.refuses = True
        self.assertTrue(self.call(*command, input=storm, env=DIRECT, status=None).returncode)
        return got

    def test_mail(self):
        raw = self.try_out(f"{ROOT}/packaging/incident-mail", "ops@example.org",
                           "smtp://" + self.serve(Mailbox))
        one, storm = (email.message_from_bytes(each, policy=email.policy.SMTP) for each in raw)
        self.assertEqual((one["To"], one["Subject"]),
                         ("ops@example.org", "InfiniBand: 1 error (degraded_width)"))
        self.assertRegex(one.get_content(), r"ERROR on demo\r\n.* runs at 1X.*\r\nDrain store1")
        self.assertEqual(storm["Subject"], "InfiniBand: 201 error (degraded_width), 1 ended")
        self.assertEqual((storm.keys(), storm.defects), (one.keys(), []))
        self.assertIn(HOSTILE.splitlines()[0], storm.get_content())
        self.assertEqual(storm.get_content().count("runs at 1X"), 201)
        self.assertLess(max(map(len, raw[1].split(b"\r\n"))), 200)

    def test_chat(self):
        url = self.write("url", f"http://{self.serve(Webhook)}/hook\r\n")
        one, storm = (got["text"] for got in self.try_out(f"{ROOT}/packaging/incident-chat", url))
        self.assertRegex(one, "^```\nERROR on demo: store1 .* runs at 1X.*\n```$")
        self.assertIn("$(touch run) 'touch run' ''' &lt;!channel&gt; &lt;a|b&gt; &amp; ", storm)
        self.assertEqual(storm.count("`"), 6)
        self.assertTrue(storm.endswith("```\nand 192 more"))
