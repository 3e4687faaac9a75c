"""Gives what the program writes for Prometheus to promtool, and to the real server."""

import json
import re
import socket
import subprocess
import urllib.error
import urllib.parse
import urllib.request

from harness import BUILD, PROGRAM, ROOT, Case

RULES = ROOT / "packaging/alerts.yml"
SWEEP_TIME = "ibfabtop_sweep_timestamp_seconds"
SWEEP = 15  # seconds, in the stories of record_story.c


def samples(text):
    """Maps each series of one report to its value."""
    pairs = [line.rpartition(" ") for line in text.splitlines() if line.startswith("ibfabtop_")]
    found = {series: float(value) for series, _, value in pairs}
    assert len(found) == len(pairs), "a series is there twice"
    return found


def with_instance(series, instance):
    name, _, labels = series.partition("{")
    return f'{name}{{instance="{instance}"{"," + labels if labels else "}"}'


def input_series(instance, scrapes):
    """Gives promtool's form of a list of scrapes. What a scrape lacks turns stale, as it does."""
    result = []
    for series in sorted(set().union(*scrapes)):
        values, was_there = [], False
        for scrape in scrapes:
            absence = "stale" if was_there else "_"
            was_there = series in scrape
            values.append(repr(scrape[series]) if was_there else absence)
        result.append({"series": with_instance(series, instance), "values": " ".join(values)})
    return result


def selector(labels):
    return "{%s}" % ",".join(f"{name}={json.dumps(value)}" for name, value in labels.items())


def spare_address():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return "127.0.0.1:%d" % spare.getsockname()[1]


def ask(address, path, **parameters):
    """Gives None while the server is not ready."""
    try:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return json.load(direct.open(
            f"http://{address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"))["data"]
    except urllib.error.HTTPError as error:
        assert error.code == 503, error.read()
        return None
    except OSError:
        return None


class MetricsCase(Case):
    def story(self, name, *options, start=1_700_000_000):
        """Gives the lean metrics of each sweep, from time 0. The first sweep has no report."""
        self.call(BUILD / "tests/record_story", name, name, start)
        text = self.call(PROGRAM, "--replay", name, "--format=prometheus", "--metrics=lean",
                         *options).stdout
        reports = [samples(each) for each in re.split(f"(?=# HELP {SWEEP_TIME} )", text)]
        for report in reports[1:]:
            report[SWEEP_TIME] -= start
        self.assertEqual([round(report[SWEEP_TIME] / SWEEP) for report in reports[1:]],
                         list(range(1, len(reports))))
        return reports

    def check_with_promtool(self, tests, interval, rules=()):
        plan = {"rule_files": list(map(str, rules)), "evaluation_interval": f"{interval}s",
                "tests": [{"interval": f"{interval}s", **test} for test in tests]}
        self.call("promtool", "test", "rules", self.write("plan.yml", json.dumps(plan)))

    def start_prometheus(self, config):
        server = spare_address()
        self.write("prometheus.yml", json.dumps(config))
        self.start("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=series",
                   f"--web.listen-address={server}", stderr=subprocess.DEVNULL)
        return server
