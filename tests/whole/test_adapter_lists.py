"""-C with several adapters: each one that is named counts, and one that is dropped does no harm."""

import shutil

from harness import PROGRAM, alarms, demo_umad, found
from test_hosts import Host


class AdapterLists(Host):
    local = ("--local", "--sysfs", "sys")

    def verdict(self, adapters, status):
        return self.call(PROGRAM, *self.local, "--check", "-d.1", "-C", adapters,
                         status=status).stdout

    def test_blanks_drop_no_name(self):
        for adapters in ("mlx5_4,mlx5_5,mlx5_6", "mlx5_4, mlx5_5 ,mlx5_6,", "mlx5_4 mlx5_5 mlx5_6"):
            self.assertIn("on 3 ports", self.verdict(adapters, 0))

    def test_a_named_adapter_that_is_absent_or_down_fails_the_check(self):
        self.put("mlx5_5", {"ports/1/state": "1: DOWN"})
        for adapters, errors, words in (("mlx5_4,mlx5_44", 1, "mlx5_44 is absent"),
                                        ("mlx5_44,mlx5_44", 1, "mlx5_44 is absent"),
                                        ("mlx5_4,mlx5_12", 1, "mlx5_12 has no InfiniBand port"),
                                        ("mlx5_4,mlx5_5,mlx5", 2, "mlx5_5 is down")):
            self.assertRegex(self.verdict(adapters, 2),
                             f"(?s)^FABRIC CRITICAL: {errors} error.*{words}")
        self.assertIn("at most 64", self.refusal(*self.local, "-C", ",".join(map(str, range(65)))))

    def test_a_missing_adapter_is_in_json_metrics_and_recordings(self):
        named = (*self.local, "-C", "mlx5_4,mlx5_44")
        (missing,) = found(self.report(*named), "adapter_missing")
        self.assertEqual((missing["id"], missing["severity"]), ("adapter_missing:2", "error"))
        self.assertRegex(self.call(PROGRAM, *named, "-n1", "-d.1", "--format=prometheus").stdout,
                         r'"adapter_missing".*} 1\n')
        for _ in range(2):  # The second run begins with a key frame.
            live = self.report(*named, "--record-dir", "kept")
        replayed = self.reports("--replay", "kept", count=1000)[-1]
        self.assertEqual(found(replayed, "adapter_missing"), found(live, "adapter_missing"))
        self.assertEqual(alarms(self.report(*self.local, "--record-dir", "kept")), [])

    def test_nothing_about_the_tree_or_the_port_is_dropped(self):
        (self.directory / "sys").rename(self.directory / "sys[1]")
        self.local = ("--local", "--sysfs", "sys[1]")
        self.assertIn("on 1 port", self.verdict("mlx5_4", 0))
        self.assertIn("-P does not go", self.refusal(*self.local, "-P1"))
        self.assertIn("limit of 500", self.refusal("--local", "--sysfs", "./" * 300 + "sys[1]"))

    def test_a_second_port_needs_no_cable(self):
        ports = self.directory / "sys/class/infiniband/mlx5_4/ports"
        shutil.copytree(ports / "1", ports / "2")
        self.put("mlx5_4", {"ports/2/state": "1: DOWN"})
        self.assertIn("FABRIC OK", self.verdict("mlx5_4", 0))

    def test_the_screen_is_not_content_until_a_named_adapter_is_up(self):
        self.put("mlx5_5", {"ports/1/state": "1: DOWN"})
        screen = self.terminal(*self.local, "-d.1", "-C", "mlx5_4,mlx5_5")
        screen.sees("mlx5_5 +is down", "1 ERROR")
        self.put("mlx5_5", {"ports/1/state": "4: ACTIVE"})
        screen.sees("All is well")

    def test_the_screen_ends_cleanly_after_a_second_way_into_a_subnet_was_dropped(self):
        screen = self.terminal("--sysfs", "sys", "-d.2", "-C", "all", env=demo_umad("gpu", "b200"),
                               size=(120, 40))
        screen.sees("1 ERROR")
        screen.type("q")
        screen.sees("^status 0")
