/* The forwarding tables, read whole and judged. */
#include "core/query/route.h"
#include "store/tool_files.h"
#include "support/rig.h"
#include "support/unit.h"

static struct rig *checked(struct rig *rig)
{
    rig->config.check_routes = true;
    rig_run(rig, 2.5);
    return rig;
}

/* As if the switch had answered so. */
static void misroute(struct rig *rig, const char *exit, const char *to)
{
    const struct port *port = port_called(rig->fabric, exit);
    fabric_apply(rig->fabric,
                 &(struct reading){READING_FORWARD, 0, port_key(port),
                                   .forwarded_lid = port_lid(port_called(rig->fabric, to))});
    fabric_apply(rig->fabric, &(struct reading){READING_TABLES_READ, .tables = {1, 1}});
    rig_run(rig, 1);
}

TEST(a_tree_has_no_fault_and_says_what_was_not_seen)
{
    struct rig *rig = checked(rig_tree(6, 16, 4));
    assert_string_equal(alarm_names(rig->fabric).s, "");
    assert_int_equal(count_findings(rig->fabric, FINDING_UNEVEN_ROUTES), 0);
    assert_contains(wording(rig->fabric, FINDING_ROUTES_CHECKED).s,
                    "10 switches were followed to 96 host ports");
    assert_contains(wording(rig->fabric, FINDING_ROUTES_CHECKED).s, "adaptive routing");
    assert_int_equal(rig->fabric->routing.routes.items[port_called(rig->fabric, "leaf1/21")->index],
                     20);
    rig_free(rig);
}

TEST(loops_wrong_turns_and_crowded_uplinks_are_named)
{
    struct rig *rig = checked(rig_tree(3, 8, 2));
    for (int host = 9; host <= 24; host++)
        misroute(rig, "leaf1/21", text_of("h%d", host).s);
    assert_contains(wording(rig->fabric, FINDING_UNEVEN_ROUTES).s,
                    "leaf1/21 carries the routes to 16 host ports");
    misroute(rig, "leaf2/3", "h9");
    assert_contains(wording(rig->fabric, FINDING_NO_ROUTE).s,
                    "leaf2/3 leads to another node, but the routes to h9 mlx5_0 leave by it");
    misroute(rig, "spine1/1", "h24");
    assert_contains(wording(rig->fabric, FINDING_ROUTING_LOOP).s,
                    "h24 mlx5_0 in a loop: leaf1/21 -> spine1/1.");
    rig_run(rig, 70); /* they are read again */
    assert_string_equal(alarm_names(rig->fabric).s, "");
    rig_free(rig);
}

static void check_ring(const char *opensm_conf, enum severity severity)
{
    struct rig *rig = rig_tree(5, 1, 0);
    if (opensm_conf)
        assert_true(read_opensm_conf(scratch_file(opensm_conf).s, &rig->policy, &(struct text){0}));
    for (int leaf = 0; leaf < 5; leaf++)
        model_cable(rig_port(rig, text_of("leaf%d", leaf + 1).s, 30),
                    rig_port(rig, text_of("leaf%d", (leaf + 1) % 5 + 1).s, 31));
    assert_contains(wording(checked(rig)->fabric, FINDING_CREDIT_LOOP).s,
                    "leaf1/30 -> leaf2/30 -> leaf3/30 -> leaf4/30 -> leaf5/30.");
    FOR_EACH (finding, &rig->fabric->findings)
        if (finding->kind == FINDING_CREDIT_LOOP)
            assert_int_equal(finding->severity, severity);
    rig_free(rig);
}

TEST(shortest_paths_round_a_ring_make_a_credit_loop)
{
    check_ring(NULL, SEVERITY_WARNING);
    check_ring("force_link_speed 0\n", SEVERITY_ERROR);
    check_ring("routing_engine (null)\n", SEVERITY_ERROR);
    check_ring("routing_engine ftree,updn\n", SEVERITY_ERROR);
    check_ring("routing_engine dfsssp\r\n", SEVERITY_INFO);
    check_ring("routing_engine torus-2QoS, no_fallback # the torus\n", SEVERITY_INFO);
    check_ring("routing_engine ftree,nue\n", SEVERITY_WARNING);
    check_ring("routing_engine file\n", SEVERITY_WARNING);
}

TEST(a_table_that_cannot_be_read_is_no_all_clear)
{
    struct rig *rig = rig_tree(2, 2, 1);
    rig_run(rig, 2.5);
    rig_node(rig, "leaf2")->slowness = 10 * SECOND;
    prober_check_routes(rig->prober);
    rig_run(rig, 0.5);
    assert_int_equal(rig->fabric->routing.total, 3);
    rig_node(rig, "leaf2")->slowness = rig_node(rig, "leaf2")->busy_until = 0;
    rig_node(rig, "leaf2")->faults = IGNORES_SMPS;
    rig_run(rig, 1.5);
    assert_int_equal(only_finding(rig->fabric, FINDING_ROUTES_CHECKED)->severity, SEVERITY_WARNING);
    rig_free(rig);
}

TEST(a_route_between_two_hosts_takes_every_rail)
{
    struct rig *rig = rig_rails(3, 4);
    struct route_ends ends;
    struct text error;
    rig_run(rig, 1.5);
    assert_true(fabric_find_routes(rig->fabric, "gpu2", "gpu3", &ends, &error));
    assert_int_equal(ends.count, 4);
    prober_trace(rig->prober, &ends);
    rig_run(rig, 1);
    for (size_t rail = 0; rail < 4; rail++) {
        struct route route = route_find(fabric_port(rig->fabric, ends.from[rail]),
                                        fabric_port(rig->fabric, ends.to[rail]));
        assert_int_equal(route.end, ROUTE_ARRIVES);
        assert_string_equal(port_label(route.hops[1]).s, text_of("rail%zu/3", rail).s);
    }
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tree_has_no_fault_and_says_what_was_not_seen),
        cmocka_unit_test(loops_wrong_turns_and_crowded_uplinks_are_named),
        cmocka_unit_test(shortest_paths_round_a_ring_make_a_credit_loop),
        cmocka_unit_test(a_table_that_cannot_be_read_is_no_all_clear),
        cmocka_unit_test(a_route_between_two_hosts_takes_every_rail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
