"""What --local --check remembers between its runs, and a --local recorder between its own."""

import json
import os
import shutil
import time
import unittest

from harness import PROGRAM, alarms, found, port
from test_hosts import Host


class NodeCheck(Host):
    command = (PROGRAM, "--local", "--sysfs", "sys", "-d.02")

    def count(self, device, **totals):
        self.put(device, {f"ports/1/counters/{name}": total for name, total in totals.items()})

    def check(self, status, *options, state="state"):
        return self.call(*self.command, "--check", "--state", state, *options, status=status)

    def test_drops_between_two_runs_fail_every_later_check(self):
        self.count("mlx5_7", link_downed=3)
        self.assertIn("8 ports; no earlier check to compare with;", self.check(0).stdout)
        self.count("mlx5_7", link_downed=43)
        self.check(0, "-C", "mlx5_8")
        self.assertRegex(self.check(1).stdout,
                         r"(?s); since the last check, \S+ m?s ago;.*mlx5_7.* 40 times")
        self.assertIn("40 times", self.check(1, "-n3", "--record", "run").stdout)
        self.assertIn("40 times", self.call(PROGRAM, "--replay", "run", "--check", status=1).stdout)
        devices = self.directory / "sys/class/infiniband"
        (devices / "mlx5_7").rename(devices / "ibp3s0")
        report = json.loads(self.check(1, "--format=json").stdout)
        self.assertIn("ibp3s0", found(report, "link_flap")[0]["text"])
        self.assertTrue(report["state"]["saved"])
        self.assertGreater(report["state"]["seconds_since_last_check"], 0)

    def forget(self, what):
        return (*self.command[1:], "--state=state", "--forget", what)

    def test_forget_ends_a_flap_with_the_drops_of_its_repair_and_no_other(self):
        ports = self.directory / "sys/class/infiniband/mlx5_7/ports"
        shutil.copytree(ports / "1", ports / "2")
        self.assertIn("no check has left a state", self.refusal(*self.forget("all")))
        self.check(0)
        self.put("mlx5_7", {"ports/2/counters/link_downed": 20})
        self.count("mlx5_7", link_downed=30)
        self.count("mlx5_8", link_downed=40)
        for what, flaps in (("mlx5_7/1", 3), ("mlx5_8", 2), ("all", 1)):
            report = json.loads(self.check(1, "--format=json").stdout)
            self.assertEqual(len(found(report, "link_flap")), flaps)
            self.count("mlx5_7", link_downed=33)
            self.assertIn("starts afresh", self.call(PROGRAM, *self.forget(what)).stdout)
        self.check(0)
        settings = self.write("settings", f"state = {self.directory}/state\n")
        self.call(*self.command, "--settings", settings, "--forget", "mlx5_9")
        self.assertIn("no adapter 'mlx5'", self.refusal(*self.forget("mlx5")))

    def test_the_draft_of_a_killed_check_is_cleared(self):
        self.check(0)
        before = sorted((self.directory / "state").iterdir())
        old, fresh = (self.write(f"state/.{path.name}.0", "half") for path in before[:2])
        os.utime(self.directory / old, (0, time.time() - 120))
        self.assertEqual(self.check(0).stderr, "")
        self.assertEqual(sorted((self.directory / "state").iterdir()),
                         [self.directory / fresh, *before])

    def test_checks_at_once_count_each_drop_once(self):
        self.check(0)
        self.count("mlx5_7", link_downed=7)
        runs = [self.start(*self.command, "--check", "--state=state") for _ in range(4)]
        for verdict in [run.communicate()[0] for run in runs] + [self.check(1).stdout]:
            self.assertIn(" 7 times", verdict)
        self.assertEqual(len(os.listdir(self.directory / "state")), 8)

    def test_a_folder_that_cannot_be_used_is_told_and_changes_no_verdict(self):
        self.write("file", "")
        (self.directory / "loop").symlink_to("loop")
        for folder, why in (("file/state", "Not a directory"), ("loop", "symbolic links")):
            done = self.check(0, state=folder)
            self.assertIn("cannot be saved for the next check", done.stdout)
            self.assertIn(why, done.stderr)

    def test_a_link_or_a_pipe_in_a_files_place_is_replaced(self):
        self.check(0, state="a/new/folder")
        (self.directory / "state").symlink_to("a/new/folder")
        first, second, *_ = sorted((self.directory / "state").iterdir())
        first.unlink()
        first.symlink_to(self.write("precious", "kept"))
        second.unlink()
        os.mkfifo(second)
        self.assertIn("is a symbolic link. That adapter and 1 more", self.check(0).stderr)
        self.assertEqual((self.directory / "precious").read_text(), "kept")
        self.assertEqual(self.check(0).stderr, "")

    @unittest.skipIf(os.geteuid(), "only root can give files away")
    def test_what_another_user_has_put_there_is_not_trusted(self):
        self.check(0)
        self.count("mlx5_7", link_downed=40)
        for path in (self.directory / "state").iterdir():
            shutil.chown(path, 12345)
        self.assertIn("belongs to another user", self.check(0).stderr)
        (self.directory / "link").symlink_to("state")
        os.lchown(self.directory / "link", 12345, -1)
        self.assertIn("another user's symbolic link", self.check(0, state="link/below").stderr)
        self.assertFalse((self.directory / "state/below").exists())

    def test_only_a_check_of_this_host_keeps_state(self):
        home = {"HOME": str(self.directory), "XDG_STATE_HOME": str(self.directory / ".local")}
        verdict = self.call(*self.command, "--check", env=home).stdout.splitlines()[0]
        self.assertNotIn("check", verdict)
        self.assertFalse((self.directory / ".local").exists())
        for options in (("--demo", "--check"), self.command[1:]):
            self.assertIn("--state needs", self.refusal(*options, "--state=state"))

    def record(self, *options):
        return self.report("--local", "--sysfs", "sys", "--record-dir", "folder", "-d.02", *options)

    def test_a_recorder_goes_on_from_its_folder(self):
        self.assertEqual(alarms(self.record()), [])
        self.count("mlx5_7", link_downed=2)
        (flap,) = found(self.record(), "link_flap")
        self.assertIn("2 times", flap["text"])
        self.count("mlx5_7", link_downed=1, symbol_error=500)
        report = self.record()
        self.assertEqual(alarms(report), ["link_flap"])
        self.assertEqual(found(report, "link_flap")[0]["since"], flap["since"])
        self.assertEqual(self.reports("--replay", "folder", count=99)[-1], report)

    def test_a_recorder_forgets_a_flap(self):
        self.record()
        self.count("mlx5_7", link_downed=2)
        self.assertEqual(alarms(self.record()), ["link_flap"])
        self.call(PROGRAM, "--forget", "gpu01 mlx5_7", "--record-dir", "folder")
        self.assertEqual(alarms(self.record()), [])

    def test_a_recorders_history_takes_link_training_for_part_of_a_reboot(self):
        drops = {"mlx5_7": 0, "mlx5_8": 4, "mlx5_9": 40}
        for device in drops:
            self.count(device, port_xmit_data=10**9)
        self.record()
        for device, count in drops.items():
            self.count(device, port_xmit_data=5, link_downed=count, symbol_error=500)
        self.record()
        report = json.loads(self.call(PROGRAM, "--history", "folder", "--format=json").stdout)
        self.assertEqual([(row["action"], row["drops"]) for row in report["links"]],
                         [("repair", 39), ("none", 0), ("none", 0)])

    def test_a_recorder_keeps_the_other_adapters_when_one_is_swapped_or_left_out(self):
        self.record()
        self.count("mlx5_7", link_downed=2)
        self.record()
        self.put("mlx5_8", {"node_guid": "0c42:a103:0000:0099"})
        self.count("mlx5_8", link_downed=60, symbol_error=900)
        for options, ports in (((), 8), (("-C", "mlx5_7,mlx5_9"), 2), ((), 8)):
            report = self.record(*options)
            self.assertEqual((alarms(report), len(report["ports"])), (["link_flap"], ports))
            self.assertEqual({row["state"] for row in report["ports"]}, {"Active"})
        self.assertEqual(port(report, "gpu01 mlx5_8")["guid"], "0x0c42a10300000099")
        self.assertEqual(self.reports("--replay", "folder", count=99)[-1], report)

    def test_a_recorder_lets_go_of_a_port_that_has_become_ethernet(self):
        ports = self.directory / "sys/class/infiniband/mlx5_7/ports"
        shutil.copytree(ports / "1", ports / "2")
        for layer, count in (("InfiniBand", 9), ("Ethernet", 8), ("InfiniBand", 9)):
            self.put("mlx5_7", {"ports/2/link_layer": layer})
            report = self.record()
            self.assertEqual((alarms(report), len(report["ports"])), ([], count))
