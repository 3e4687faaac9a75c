"""The shipped rules, run by promtool on what the program writes."""

import re
import subprocess

from harness import PROGRAM, ROOT, demo_umad, until
from metrics import RULES, SWEEP, SWEEP_TIME, MetricsCase, input_series, samples, selector

ERROR, HOST_DOWN, WARNING = "FabricError", "FabricHostLinkDown", "FabricWarning"
STOPPED = "FabricMonitorStopped"


def firing(minute, alerts, by="place"):
    """Exactly these (name, label) fire at that time, and each only once."""
    return {"expr": f'count by (alertname, {by}) (ALERTS{{alertstate="firing"}})',
            "eval_time": f"{minute}m",
            "exp_samples": [{"labels": selector({"alertname": name, by: label}
                                                if label else {"alertname": name}), "value": 1}
                            for name, label in alerts]}


def for_rules(reports):
    return [{series: value for series, value in report.items()
             if series.startswith(("ibfabtop_incident", SWEEP_TIME))} for report in reports]


def steady(series, minutes, subnet=""):
    """A recorder that sweeps, and always writes these."""
    return [{SWEEP_TIME + subnet: 60.0 * minute, **series} for minute in range(minutes + 1)]


class Faults(MetricsCase):
    """The story `faults`, in which most trouble begins after 2 minutes."""

    # Each place's alert, the minute by which it fires, and the last at which it still must.
    EXPECTED = {
        "gpu2 mlx5_0": (HOST_DOWN, 19, 39),  # a link stays down
        "gpu3": (HOST_DOWN, 19, 39),  # a host stays off
        "gpu5": (ERROR, 8, 23),  # it hangs for half of every minute, until minute 20
        "gpu6 mlx5_0": (WARNING, 8, 39),  # cable_alarm
        "gpu7 mlx5_1": (WARNING, 8, 39),  # pcie_degraded
        "gpu8 mlx5_0": (WARNING, 8, 39),  # bit_errors that retransmission hides
        "gpu9 mlx5_1": (ERROR, 8, 39),  # it flaps, runs narrow, and has errors at both ends
        "rail0/21": (WARNING, 9, 24),  # a trunk is down until minute 25
    }

    def scrapes(self, story):
        return for_rules(self.story(story, "--ignore", self.write("ignore", "gpu10\n")))

    def expectations(self, interval):
        """gpu4 and store1 reboot, gpu10 is silenced, and gpu11 has one burst, so they have none."""
        tests = [firing(minute, [(name, place) for place, (name, first, last)
                                 in self.EXPECTED.items() if first <= minute <= last])
                 for minute in (1, 9, 13, 16, 19, 23, 27, 39)]
        # Over the whole story there is one alert for each place, and it has no break.
        tests.append({
            "expr": 'count by (alertname, place) (last_over_time(ALERTS{alertstate="firing"}[1h]))',
            "eval_time": "39m",
            "exp_samples": [{"labels": selector({"alertname": name, "place": place}), "value": 1}
                            for place, (name, _, _) in self.EXPECTED.items()]})
        tests += [{
            "expr": f'count_over_time(ALERTS{{alertstate="firing",place="{place}"}}'
                    f'[{(last - first) * 60 - 1}s]) != {(last - first) * 60 // interval}',
            "eval_time": f"{last}m", "exp_samples": []}
            for place, (_, first, last) in self.EXPECTED.items()]
        return tests

    def test_each_fault_has_one_alert_however_it_is_scraped(self):
        near, far = self.scrapes("faults"), self.scrapes("faults-from-afar")
        missed = [{} if index % 20 >= 17 else scrape for index, scrape in enumerate(near)]
        self.check_with_promtool([
            {"input_series": series, "promql_expr_test": self.expectations(SWEEP)}
            for series in (input_series("a", missed),
                           input_series("a", near) + input_series("b", far))], SWEEP, [RULES])
        # A scrape each minute meets the host that hangs always hung, or always well.
        self.check_with_promtool([
            {"input_series": input_series("a", near[phase::4]),
             "promql_expr_test": self.expectations(60)} for phase in (1, 3)], 60, [RULES])

    def test_an_alert_names_the_host_the_peer_and_what_to_do(self):
        error = {"severity": "critical"}
        self.check_with_promtool([{
            "input_series": input_series("a", self.scrapes("faults")[::4]),
            "alert_rule_test": [{"alertname": ERROR, "eval_time": "10m", "exp_alerts": [
                {"exp_labels": {**error, "subject": "link:0x02de3002000001a0/9", "host": "gpu9",
                                "place": "gpu9 mlx5_1", "peer": "rail1/9"},
                 "exp_annotations": {
                     "summary": "gpu9 mlx5_1 <-> rail1/9: physical errors.",
                     "description": "physical_errors: Drain gpu9, then reseat the cable at both "
                                    "ends. If the errors go on, clean or replace it "
                                    "(serial DC0001801)."}},
                {"exp_labels": {**error, "subject": "host:gpu5", "host": "gpu5", "place": "gpu5"},
                 "exp_annotations": {
                     "summary": "gpu5: unresponsive.",
                     "description": "unresponsive: Drain gpu5, then check its console, driver "
                                    "and firmware, or power-cycle it."}}]}]}], 60, [RULES])

    def test_alerts_go_on_when_a_recorder_stops_or_vanishes(self):
        """Only a second recorder can see that gpu5 and the trunk recover."""
        near, far = self.scrapes("faults")[::4], self.scrapes("faults-from-afar")[::4]
        lasting = [(name, place) for place, (name, _, last) in self.EXPECTED.items() if last == 39]
        fired = [(name, place) for place, (name, first, _) in self.EXPECTED.items() if first < 19]
        # The only recorder stops during gpu11's burst, so nobody sees that end either.
        fired.append((ERROR, "gpu11 mlx5_1"))
        stopped = {"expr": 'count by (instance) (ALERTS{alertstate="firing",instance!=""})',
                   "eval_time": "22m", "exp_samples": [{"labels": '{instance="a"}', "value": 1}]}
        tests = []
        for last, second, alerts in ((15, far, lasting), (10, [], fired)):
            for after in ({}, near[last]):
                tests.append({
                    "input_series": input_series("a", near[:last + 1] + [after] * 30)
                    + input_series("b", second),
                    "promql_expr_test": [firing(39, [*alerts, (STOPPED, "")]), stopped]})
        self.check_with_promtool(tests, 60, [RULES])


class Rules(MetricsCase):
    def test_promtool_accepts_them(self):
        self.call("promtool", "check", "rules", RULES)

    def test_every_kind_that_can_be_an_alarm_has_exactly_one_alert(self):
        table = (ROOT / "src/core/findings/kinds.h").read_text()
        kinds = re.findall(r'^ROW\(\w+, +(\w+), +".*", +(ERROR|WARNING),', table, re.M)
        self.assertGreater(len(kinds), 40)
        incidents = [{"kind": kind, "severity": severity, "host": host,
                      "subject": f"{kind} {severity} {host}"}
                     for kind, worst in kinds for severity in {"warning", worst.lower()}
                     for host in ("", "h1")]
        series = {"ibfabtop_incident" + selector(labels): 1 for labels in incidents}
        self.check_with_promtool([{
            "input_series": input_series("a", steady(series, 16) + steady({}, 18)[17:]),
            "promql_expr_test": [
                {"expr": 'count by (subject) (ALERTS{alertstate="firing"})', "eval_time": "16m",
                 "exp_samples": [{"labels": selector({"subject": labels["subject"]}), "value": 1}
                                 for labels in incidents]},
                {"expr": 'count(ALERTS{severity="critical", subject=~".* error "})',
                 "eval_time": "16m",
                 "exp_samples": [{"value": sum(worst == "ERROR" for _, worst in kinds)}]},
                firing(17, [])]}], 60, [RULES])

    def test_a_lost_adapter_alerts_while_it_is_gone(self):
        self.start(PROGRAM, "-d.1", "--record-dir=kept", "--format=prometheus", "-o", "metrics",
                   env=demo_umad("fat-tree:8"), stderr=subprocess.DEVNULL)
        metrics = self.directory / "metrics"
        until(metrics.exists, "the metrics")
        self.write("unplugged", "")
        until(lambda: 'ibfabtop_incident{id="adapter_lost"' in metrics.read_text(), "the loss")
        last = {**for_rules([samples(metrics.read_text())])[0], SWEEP_TIME: 0}
        self.check_with_promtool([{
            "input_series": input_series("a", [last] * 31),
            "promql_expr_test": [firing(minute, [(WARNING, "gpu0001")], by="host")
                                 for minute in (5, 30)]}], 60, [RULES])

    def test_a_storm_a_missing_subnet_and_no_recorder_at_all(self):
        one, two = (steady({}, 20, f'{{subnet="{name}"}}') for name in ("one", "two"))
        both = [{**a, **b} for a, b in zip(one, two)]
        cases = [(steady({"ibfabtop_incidents_left_out": 7}, 20), [("FabricManyIncidents", "")]),
                 (both[:8] + one[8:], [(STOPPED, "a")]),
                 (steady({}, 7) + both[8:], []),
                 ([{"up": 1}] * 21, [(STOPPED, "")])]
        self.check_with_promtool([
            {"input_series": input_series("a", scrapes),
             "promql_expr_test": [firing(20, alerts, by="instance")]}
            for scrapes, alerts in cases], 60, [RULES])
