/* Metrics that are written seldom still tell of what came and went between two writes. */
#include "support/rig.h"
#include "support/unit.h"
#include "ui/report/extremes.h"

static void watch_for(struct rig *rig, const struct report *report, struct view_state *view_state,
                      int seconds)
{
    while (seconds--) {
        rig_run(rig, 1);
        view_state_refresh(view_state);
        extremes_add_findings(report->extremes, view_state);
        extremes_add_gauges(report->extremes, report);
    }
}

/* The value of the series that has this name and these first labels; NaN if there is none. */
static double metric(const struct report *report, const char *name, const char *labels)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    report_prometheus(report, out);
    fclose(out);
    const char *series = strstr(text, text_of("\nibfabtop_%s%s", name, labels).s);
    double value = series ? strtod(strstr(series, "} ") + 2, NULL) : NAN;
    free(text);
    return value;
}

static struct text labels_of(const struct rig *rig, const char *name)
{
    const struct port *port = port_called(rig->fabric, name);
    return text_of("{guid=\"%s\",port=\"%u\"", text_guid(port->node->guid).s, port->number);
}

TEST(a_burst_and_a_drop_between_two_writes_are_reported_once)
{
    struct rig *rig = rig_tree(1, 4, 0);
    struct view_state view_state = {.fabric = rig->fabric};
    struct extremes extremes = {0};
    struct report report = {&view_state, .lean_metrics = true, .extremes = &extremes};
    rig_run(rig, 3);
    struct text slow = labels_of(rig, "leaf1/2"), dropped = labels_of(rig, "leaf1/3");
    watch_for(rig, &report, &view_state, 2);
    model_send(rig_port(rig, "leaf1", 2), 0.1, 3000);
    model_plug(rig_port(rig, "leaf1", 3), false);
    watch_for(rig, &report, &view_state, 4);
    model_send(rig_port(rig, "leaf1", 2), 0.25, 1);
    model_plug(rig_port(rig, "leaf1", 3), true);
    watch_for(rig, &report, &view_state, 8);

    assert_near(metric(&report, "port_congestion_ratio", slow.s), 3000, 0.01);
    assert_true(metric(&report, "port_finding", slow.s) == 1);
    assert_true(metric(&report, "findings", "{kind=\"slow_receiver\",severity=\"warning\"") == 1);
    assert_true(metric(&report, "port_up", dropped.s) == 0);

    extremes_clear(&extremes);
    watch_for(rig, &report, &view_state, 15);
    assert_near(metric(&report, "port_congestion_ratio", slow.s), 1, 0.01);
    assert_true(isnan(metric(&report, "port_finding", slow.s)));
    assert_true(metric(&report, "port_up", dropped.s) == 1);
    extremes_clear(&extremes);
    view_state_release(&view_state);
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_burst_and_a_drop_between_two_writes_are_reported_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
