"""The systemd unit, and the dashboard and alerts against a real Prometheus."""

import json
import re
import shlex
import socket
import subprocess
import urllib.parse
import urllib.request

from harness import PROGRAM, ROOT, Case, until

PACKAGING = ROOT / "packaging"


def spare_address():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return "127.0.0.1:%d" % spare.getsockname()[1]


def ask(address, path, **parameters):
    try:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return json.load(direct.open(
            f"http://{address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"))["data"]
    except OSError:
        return None


class Service(Case):
    unit = (PACKAGING / "ibfabtop.service").read_text()

    def test_systemd_finds_the_unit_sound_and_hardened(self):
        path = self.write("ibfabtop.service", self.unit.replace("t=ibfabtop", f"t={PROGRAM}"))
        done = self.call("systemd-analyze", "verify", "--man=no", path)
        self.assertNotIn("ibfabtop", done.stdout + done.stderr)
        self.call("systemd-analyze", "security", "--offline=yes", "--threshold=25", path)

    def test_the_unit_leaves_squeue_its_sockets(self):
        settings = dict(re.findall(r"^(\w+)=(.*)", self.unit, re.M))
        self.assertLessEqual({"AF_UNIX", "AF_NETLINK", "AF_INET", "AF_INET6"},
                             set(settings["RestrictAddressFamilies"].split()))
        self.assertFalse({"IPAddressDeny", "PrivateNetwork", "PrivateUsers"} & set(settings))

    def start_service(self):
        command = re.search(r"^ExecStart=ibfabtop (.*)", self.unit, re.M)[1]
        options = re.search(r'^OPTIONS="(.*)"', (PACKAGING / "ibfabtop.default").read_text(), re.M)
        command = command.replace("%S", str(self.directory)).replace("$OPTIONS", options[1])
        self.start(PROGRAM, "--demo", *shlex.split(command))
        until((self.directory / "ibfabtop/ibfabtop.prom").exists, "the metrics")

    def start_prometheus(self):
        exporter, server = spare_address(), spare_address()
        self.start("prometheus-node-exporter", f"--web.listen-address={exporter}",
                   "--collector.disable-defaults", "--collector.textfile",
                   "--collector.textfile.directory=ibfabtop", stderr=subprocess.DEVNULL)
        self.write("prometheus.yml", json.dumps({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(PACKAGING / "alerts.yml")],
            "scrape_configs": [{"job_name": "node", "static_configs": [{"targets": [exporter]}]}]}))
        self.start("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=series",
                   f"--web.listen-address={server}", stderr=subprocess.DEVNULL)
        return server

    def test_what_it_writes_answers_every_panel_and_raises_the_alerts(self):
        self.start_service()
        server = self.start_prometheus()
        panels = json.loads((PACKAGING / "grafana.json").read_text())["panels"]
        queries = [target["expr"].replace("$instance", ".*").replace("$__rate_interval", "5s")
                   for panel in panels for target in panel["targets"]]
        declared = (self.directory / "ibfabtop/ibfabtop.prom").read_text()
        for name in re.findall(r"ibfabtop_\w+", " ".join(queries)):
            self.assertIn(f"# TYPE {name} ", declared)
        # The demo's counters of these kinds need not grow just now, so those ask for any value.
        for query in queries:
            query = query.replace("offset 5s) > 0", "offset 5s)")
            if "link_downs" in query or "discards" in query:
                query += " or vector(0)"
            until(lambda: (ask(server, "query", query=query) or {}).get("result"), query)
        expected = {("FabricPortFault", "leaf02"), ("FabricCongestionCause", "leaf06")}
        until(lambda: expected <= {(alert["labels"]["alertname"], alert["labels"].get("node"))
                                   for alert in ask(server, "alerts")["alerts"]},
              lambda: ask(server, "alerts"))
        self.assertEqual({rule["health"] for rule in ask(server, "rules")["groups"][0]["rules"]},
                         {"ok"})

    def test_lean_metrics_have_six_series_for_a_sound_port_and_the_same_values(self):
        self.call(PROGRAM, "--demo=fat-tree:64", "-n1", "-d.2", "--record", "run")
        full, lean = (set(self.call(PROGRAM, "--replay", "run", "--format=prometheus", "--metrics",
                                    kind).stdout.splitlines()) for kind in ("full", "lean"))
        self.assertLess(lean, full)
        self.assertIn(sum(line.startswith("ibfabtop_port_") for line in lean),
                      range(5 * 384, 6 * 384 + 1))
