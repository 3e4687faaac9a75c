"""Every panel's query, asked of a real Prometheus and compared with known values."""

import json
import math
import re
import time

from harness import PROGRAM, ROOT, until
from metrics import (SWEEP, SWEEP_TIME, MetricsCase, ask, input_series, samples, selector,
                     with_instance)

PANELS = {panel["title"]: panel
          for panel in json.loads((ROOT / "packaging/grafana.json").read_text())["panels"]}
LINK = 200e9  # bits a second


def query_of(title, seconds, instance=".*"):
    (target,) = PANELS[title]["targets"]
    values = {"instance": instance, "__rate_interval": f"{4 * SWEEP}s", "__interval": f"{SWEEP}s",
              "__range": f"{seconds}s"}
    return re.sub(r"\$(\w+)", lambda variable: values[variable[1]], target["expr"])


def top_ten(peak):
    """In the story `turns`, each of twelve ports has its turn, and a later one is worse."""
    return {f"leaf1/{number}": peak(number) for number in range(3, 13)}


# For each graph, the peak of each line. Two recorders watch the story.
GRAPHS = {
    "Traffic": {name: (23 * 0.25 + 0.9) * LINK for name in ("a ", "b ")},
    "Busiest ports": top_ten(lambda number: 0.3 + 0.05 * number),
    "Ports that wait most": top_ten(lambda number: 0.01 * number),
    "Dropped packets": top_ten(lambda number: 3 * number),
    "Symbol errors": top_ten(lambda number: 10 * number),
    "Receive errors": top_ten(lambda number: 4 * number),
    "Link downs": top_ten(lambda number: number),
    "Retransmissions": top_ten(lambda number: 20 * number),
    "Bit errors after FEC": top_ten(lambda number: 1e-12 * number),
    "Bit errors after retransmission": top_ten(lambda number: 2e-13 * number),
}
# For each figure and table, its rows. These are of the made-up week.
FIGURES = {
    "Errors": {"week ": 1},
    "Warnings": {"week ": 0},
    "To repair": {"week": 4},
    "To drain": {"week": 2},
    "Links": {"week ": 36},
    "Age of the last sweep": {"week ": 7},
    "Incidents": {"error, leaf02/21, spine01/3": 1},
    "Links to repair": {"leaf02/21, spine01/3, errors": 1, "gpu05 mlx5_0, leaf01/5, drops": 1,
                        "leaf03/3, gpu19 mlx5_0, errors": 1, "leaf01/24, spine02/2, errors": 1},
    "Hosts to drain or return": {"drain, gpu05, B01": 1, "drain, gpu19, B03": 1,
                                 "return, gpu12, B02": 1},
    "Days to a limit": {"leaf03/23, spine02/5, RX power of lane 2": 8.6,
                        "leaf03/6, gpu22 mlx5_0, effective BER": 11.6},
}


def line_name(panel, labels):
    """A table's row is named by its first three columns."""
    if panel["type"] == "table":
        columns = panel["transformations"][0]["options"]["indexByName"]
        assert labels.keys() <= columns.keys(), labels
        return ", ".join(labels.get(column, "") for column in list(columns)[:3])
    return re.sub(r"{{(\w+)}}", lambda name: labels.get(name[1], ""),
                  panel["targets"][0]["legendFormat"])


class Dashboard(MetricsCase):
    def test_every_panel_has_an_expectation(self):
        self.assertEqual(sorted(PANELS), sorted([*GRAPHS, *FIGURES]))

    def test_error_ratios_have_a_logarithmic_axis(self):
        ratios = [panel for title, panel in PANELS.items() if "_ber{" in query_of(title, 1)]
        self.assertEqual([panel["fieldConfig"]["defaults"]["custom"]["scaleDistribution"]
                          for panel in ratios], [{"type": "log", "log": 10}] * 2)

    def week(self):
        self.start(PROGRAM, "--demo=week", "-d.2", "--format=prometheus", "--metrics=lean",
                   "-o", "week")
        path = self.directory / "week"
        until(lambda: path.exists() and "ibfabtop_history" in (text := path.read_text())
              and 'ibfabtop_incident{id="physical_errors' in text, "the history and its errors")
        text = path.read_text()
        self.call("promtool", "check", "metrics", input=text)
        return samples(text)

    def serve(self, scrapes):
        """`scrapes` has (instance, time, samples), in order of time."""
        lines = [f"{with_instance(series, instance)} {value!r} {moment}"
                 for instance, moment, scrape in scrapes for series, value in scrape.items()]
        self.write("past", "\n".join([*lines, "# EOF\n"]))
        self.call("promtool", "tsdb", "create-blocks-from", "openmetrics", "-q", "past", "series")
        server = self.start_prometheus({})
        until(lambda: ask(server, "query", query="1"), "Prometheus")
        return server

    def assert_lines(self, title, found, expected):
        self.assertEqual(sorted(name for name, _ in found), sorted(expected), title)
        for name, value in found:
            self.assertTrue(math.isclose(value, expected[name], rel_tol=0.03),
                            f"{title}: {name} is {value}, not {expected[name]}")

    def test_every_panel_gives_the_known_values(self):
        start = int(time.time()) // 7200 * 7200 - 7200  # so that it is all in one block
        story, week = self.story("turns"), self.week()
        seconds = SWEEP * (len(story) - 1)
        end = start + seconds
        week[SWEEP_TIME] = end - 7
        scrapes = [(instance, start + SWEEP * index, scrape)
                   for index, scrape in enumerate(story) for instance in "ab"]
        server = self.serve(scrapes + [("week", end, week)])
        for title, expected in GRAPHS.items():
            lines = ask(server, "query_range", query=query_of(title, seconds, "a|b"), start=start,
                        end=end, step=SWEEP)["result"]
            self.assert_lines(title, [
                (line_name(PANELS[title], line["metric"]), max(float(v) for _, v in line["values"]))
                for line in lines], expected)
        for title, expected in FIGURES.items():
            rows = ask(server, "query", query=query_of(title, seconds, "week"), time=end)["result"]
            self.assert_lines(title, [(line_name(PANELS[title], row["metric"]),
                                       float(row["value"][1])) for row in rows], expected)

    def test_an_old_total_makes_no_spike_after_a_gap(self):
        """h2's 53 errors go unread from minute 3 to 5, or are not scraped, and are then 56."""
        story = [{series: value for series, value in scrape.items() if 'node="h2 ' in series}
                 for scrape in self.story("turns")[:40]]
        self.assertRegex(str(story[16]), "port_up")
        self.assertNotRegex(str(story[16]), "errors_total")
        unscraped = [{} if 12 <= index <= 20 else scrape for index, scrape in enumerate(story)]
        query = query_of("Symbol errors", 600)
        labels = selector({"node": "h2 mlx5_0"})
        self.check_with_promtool([{
            "input_series": input_series("a", scrapes),
            "promql_expr_test": [
                {"expr": f"max by (node) ({query})", "eval_time": f"{SWEEP * index}s",
                 "exp_samples": [{"labels": labels, "value": 3}] if 21 <= index <= 24 else []}
                for index in range(len(story))]} for scrapes in (story, unscraped)], SWEEP)
