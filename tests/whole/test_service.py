"""The systemd unit, and what it writes on its way through a real Prometheus."""

import re
import shlex
import shutil
import subprocess
import time

from harness import BUILD, PROGRAM, ROOT, until
from metrics import RULES, MetricsCase, ask, spare_address

PACKAGING = ROOT / "packaging"
# RHEL 8's systemd 239 knows each of these. A later setting belongs in hardening.conf.
SYSTEMD_239 = set("""
    After CapabilityBoundingSet Description DeviceAllow DevicePolicy Documentation EnvironmentFile
    ExecReload ExecStart Group KillMode LockPersonality MemoryDenyWriteExecute NoNewPrivileges
    PrivateTmp ProtectControlGroups ProtectHome ProtectKernelModules ProtectKernelTunables
    ProtectSystem Restart RestartSec RestrictAddressFamilies RestrictNamespaces RestrictRealtime
    RestrictSUIDSGID StartLimitIntervalSec StateDirectory StateDirectoryMode SystemCallArchitectures
    SystemCallErrorNumber SystemCallFilter UMask WantedBy Wants""".split())


class Service(MetricsCase):
    unit = (PACKAGING / "ibfabtop.service").read_text()

    def test_systemd_finds_the_unit_sound_and_hardened(self):
        path = self.write("ibfabtop.service", self.unit.replace("t=ibfabtop", f"t={PROGRAM}"))
        (self.directory / "ibfabtop.service.d").mkdir()
        shutil.copy(PACKAGING / "hardening.conf", self.directory / "ibfabtop.service.d")
        done = self.call("systemd-analyze", "verify", "--man=no", path)
        self.assertNotIn("ibfabtop", done.stdout + done.stderr)
        self.call("systemd-analyze", "security", "--offline=yes", "--threshold=25", path)

    def test_the_unit_has_only_settings_of_systemd_239(self):
        self.assertEqual(set(re.findall(r"^(\w+)=", self.unit, re.M)) - SYSTEMD_239, set())

    def test_the_unit_leaves_squeue_its_sockets(self):
        settings = dict(re.findall(r"^(\w+)=(.*)", self.unit, re.M))
        self.assertLessEqual({"AF_UNIX", "AF_NETLINK", "AF_INET", "AF_INET6"},
                             set(settings["RestrictAddressFamilies"].split()))
        self.assertFalse({"IPAddressDeny", "PrivateNetwork", "PrivateUsers"} & set(settings))

    def start_service(self, *more):
        command = re.search(r"^ExecStart=ibfabtop (.*)", self.unit, re.M)[1]
        options = re.search(r'^OPTIONS="(.*)"', (PACKAGING / "ibfabtop.default").read_text(), re.M)
        command = command.replace("%S", str(self.directory)).replace("$OPTIONS", options[1])
        self.start(PROGRAM, "--demo", *shlex.split(command), *more)
        until((self.directory / "ibfabtop/ibfabtop.prom").exists, "the metrics")

    def scrape_it(self):
        """The alerts wait for a second, in place of minutes."""
        exporter = spare_address()
        self.start("prometheus-node-exporter", f"--web.listen-address={exporter}",
                   "--collector.disable-defaults", "--collector.textfile",
                   "--collector.textfile.directory=ibfabtop", stderr=subprocess.DEVNULL)
        rules = self.write("rules.yml", re.sub(r"for: \d+m", "for: 1s", RULES.read_text()))
        return self.start_prometheus({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [rules],
            "scrape_configs": [{"job_name": "node", "static_configs": [{"targets": [exporter]}]}]})

    def test_what_it_writes_reaches_prometheus_and_raises_the_alerts(self):
        self.call(BUILD / "tests/record_past", "ibfabtop", "cluster", int(time.time()) - 600, 20)
        self.start_service("--metrics-every=1")
        server = self.scrape_it()

        def firing():
            return {(alert["labels"]["alertname"], alert["labels"].get("place")): alert
                    for alert in (ask(server, "alerts") or {"alerts": []})["alerts"]
                    if alert["state"] == "firing"}

        narrow = ("FabricError", "gpu017 mlx5_0")
        until(lambda: {narrow, ("FabricCongestionCause", "gpu071 mlx5_0")} <= firing().keys(),
              firing)
        alert = firing()[narrow]
        self.assertEqual((alert["labels"]["host"], alert["labels"]["peer"]), ("gpu017", "leaf02/5"))
        self.assertEqual(alert["annotations"]["summary"],
                         "gpu017 mlx5_0 <-> leaf02/5: narrow link.")
        self.assertRegex(alert["annotations"]["description"], "^degraded_width: Drain gpu017, then")
        self.assertEqual({rule["health"] for rule in ask(server, "rules")["groups"][0]["rules"]},
                         {"ok"})
        for query in ('ibfabtop_link_action{host="gpu017",action="repair"}',
                      'ibfabtop_host_action{host="gpu017",action="drain"}'):
            until(lambda: ask(server, "query", query=query)["result"], query)
        declared = (self.directory / "ibfabtop/ibfabtop.prom").read_text()
        used = RULES.read_text() + (PACKAGING / "grafana.json").read_text()
        for name in set(re.findall(r"ibfabtop_\w+", used)):
            self.assertIn(f"# TYPE {name} ", declared)

    def test_lean_metrics_have_six_series_for_a_sound_port_and_the_same_values(self):
        self.call(PROGRAM, "--demo=fat-tree:64", "-n1", "-d.2", "--record", "run")
        full, lean = (set(self.call(PROGRAM, "--replay", "run", "--format=prometheus", "--metrics",
                                    kind).stdout.splitlines()) for kind in ("full", "lean"))
        self.assertLess(lean, full)
        self.assertIn(sum(line.startswith("ibfabtop_port_") for line in lean),
                      range(5 * 384, 6 * 384 + 1))
