/* XDR's planes are joined into cables, and its chips into switches. */
#include "core/model/host.h"
#include "core/model/planes.h"
#include "core/query/route.h"
#include "probe/demo/scenarios.h"
#include "support/rig.h"
#include "support/unit.h"

enum { HOST_CABLES = 32, TRUNKS = 16, LINKS_WITHIN = 6 * 6 };

static struct rig *sound_rig(void)
{
    struct rig *rig = rig_new();
    build_sound_xdr(rig->model);
    rig->policy.expected[WIDTH] = WIDTH_4X;
    rig->policy.expected[SPEED] = SPEED_XDR;
    rig->policy.expected_links = 4;
    return rig;
}

static struct model_node *chip(struct rig *rig, const char *name, int plane)
{
    FOR_EACH (node, &rig->model->nodes)
        if (!strcmp((*node)->description, text_of("MF0;%s:Q3400_RA/U%d", name, plane).s))
            return *node;
    fail();
    return NULL;
}

static void plug_cable(struct rig *rig, const char *name, int number, bool plugged)
{
    for (int plane = 1; plane <= MAX_PLANES; plane++)
        model_plug(&chip(rig, name, plane)->ports[number], plugged);
}

static struct text first_sentence(const struct rig *rig)
{
    assert_true(rig->fabric->findings.count > 0);
    return finding_explain(rig->fabric, rig->fabric->findings.items).what;
}

TEST(a_sound_fabric_is_counted_and_judged_by_its_cables)
{
    struct rig *rig = sound_rig();
    rig->config.check_routes = true;
    rig_run(rig, 4);
    const struct fabric *fabric = rig->fabric;
    assert_string_equal(alarm_names(fabric).s, "");
    assert_int_equal(fabric->counts.cables, HOST_CABLES + TRUNKS);
    assert_int_equal(fabric->counts.links, 4 * (HOST_CABLES + TRUNKS) + LINKS_WITHIN);
    assert_int_equal(fabric->counts.chassis, 6);
    assert_contains(wording(fabric, FINDING_ROUTES_CHECKED).s, "to 32 host ports");

    const struct port *port = port_called(fabric, "gpu02 mlx5_1");
    assert_string_equal(cable_label(port).s, "gpu02 mlx5_1 <-> leaf2/2");
    assert_string_equal(link_label(port_called(fabric, "leaf2:U3/2")).s,
                        "leaf2/2 <-> gpu02 mlx5_1 (plane 3)");
    assert_string_equal(link_rate_text(port).s, "4X XDR");
    assert_int_equal(host_link_count(port->node->host), 4);
    assert_in_range(cable_rates(fabric, port, SCOPE_INTERVAL).tx / 1e9, 49, 50);
    assert_int_equal(port_called(fabric, "spine1:U4/1")->node->tier, 2);
    const struct port *third_plane = port_called(fabric, "gpu05 mlx5_0/3");
    assert_int_equal(route_find(port, third_plane).end, ROUTE_ARRIVES);

    struct fabric *copy = fabric_snapshot(fabric);
    rig_free(rig);
    FOR_EACH_PORT_IN (each, &copy->linked_ports)
        assert_int_equal(cable_lanes(each), each->is_internal ? 1 : 4);
    fabric_free(copy);
}

TEST(a_host_is_short_of_cables_however_many_planes_it_has)
{
    struct rig *rig = sound_rig();
    plug_cable(rig, "leaf2", 3, false);
    rig_run(rig, 2);
    assert_string_equal(incident_names(rig->fabric).s, "uneven_links");
    assert_contains(first_sentence(rig).s, "gpu03 has 3 links up, and 4 are expected");
    rig_free(rig);
}

TEST(a_cable_that_lacks_any_plane_is_narrow_although_nothing_is_expected)
{
    for (int plane = 1; plane <= MAX_PLANES; plane += 3) {
        struct rig *rig = sound_rig();
        rig->policy.expected[WIDTH] = 0;
        model_plug(&chip(rig, "leaf2", plane)->ports[3], false);
        rig_run(rig, 2);
        assert_string_equal(alarm_names(rig->fabric).s, "degraded_width");
        assert_contains(wording(rig->fabric, FINDING_DEGRADED_WIDTH).s,
                        text_of("leaf2/3 <-> gpu03 mlx5_1 runs at 3X: plane %d is down.", plane).s);
        rig_free(rig);
    }
}

TEST(a_cable_of_two_planes_is_narrow_only_if_more_is_expected)
{
    struct rig *rig = sound_rig();
    rig->policy.expected[WIDTH] = 0;
    model_plug(&chip(rig, "leaf2", 3)->ports[3], false);
    model_plug(&chip(rig, "leaf2", 4)->ports[3], false);
    rig_run(rig, 2);
    assert_string_equal(alarm_names(rig->fabric).s, "");
    rig->policy.expected[WIDTH] = WIDTH_4X;
    rig_run(rig, 1);
    assert_contains(wording(rig->fabric, FINDING_DEGRADED_WIDTH).s, "2X, not the expected 4X");
    rig_free(rig);
}

TEST(errors_on_a_later_plane_are_counted_and_named)
{
    struct rig *rig = sound_rig();
    rig_run(rig, 2);
    for (int second = 0; second < 4; second++) {
        chip(rig, "leaf2", 3)->ports[3].peer->errors[SYMBOL_ERRORS] += 40;
        rig_run(rig, 1);
    }
    assert_false(port_is_stale(rig->fabric, port_called(rig->fabric, "gpu03 mlx5_1/3")));
    assert_string_equal(incident_names(rig->fabric).s, "physical_errors");
    assert_contains(first_sentence(rig).s, "This is on plane 3.");
    rig_free(rig);
}

TEST(a_pulled_cable_is_one_incident)
{
    const int numbers[] = {3, 74};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct rig *rig = sound_rig();
        rig_run(rig, 2);
        /* A sweep sees the first plane go before the others. */
        model_plug(&chip(rig, "leaf2", 2)->ports[numbers[i]], false);
        rig_run(rig, 1);
        plug_cable(rig, "leaf2", numbers[i], false);
        rig_run(rig, 5);
        assert_string_equal(incident_names(rig->fabric).s, "link_down");
        assert_contains(first_sentence(rig).s, "This is on all 4 planes.");
        assert_false(rig->ever_alarms & KIND(DEGRADED_WIDTH));
        assert_int_equal(count_events(rig->fabric, EVENT_FINDING_BEGAN), 1);
        assert_int_equal(rig->fabric->counts.cables, HOST_CABLES + TRUNKS - 1);
        rig_free(rig);
    }
}

TEST(a_switch_that_goes_is_one_switch_and_a_chip_is_a_plane_of_it)
{
    struct rig *rig = sound_rig();
    rig->policy.expected_links = 0;
    rig_run(rig, 2);
    rig_plug_all(chip(rig, "leaf3", 2), false);
    rig_run(rig, 6);
    assert_string_equal(incident_names(rig->fabric).s, "switch_lost");
    assert_contains(first_sentence(rig).s, "leaf3 is gone");
    assert_contains(first_sentence(rig).s, "This is on plane 2.");
    for (int plane = 1; plane <= MAX_PLANES; plane++)
        rig_plug_all(chip(rig, "leaf3", plane), false);
    rig_run(rig, 6);
    assert_string_equal(incident_names(rig->fabric).s, "switch_lost");
    assert_contains(first_sentence(rig).s, "This is on all 4 planes.");
    assert_null(strstr(first_sentence(rig).s, "went too"));
    rig_free(rig);
}

TEST(a_silent_adapter_and_a_slow_one_are_one_incident_each)
{
    struct rig *rig = sound_rig();
    rig_run(rig, 2);
    chip(rig, "leaf2", 1)->ports[3].peer->node->faults = IS_HUNG;
    rig_run(rig, 8);
    assert_string_equal(incident_names(rig->fabric).s, "unresponsive");
    rig_free(rig);

    rig = sound_rig();
    for (int plane = 1; plane <= MAX_PLANES; plane++)
        model_send(&chip(rig, "leaf2", plane)->ports[3], 0.1, model_ratio(0.1, 0.8));
    rig_run(rig, 8);
    assert_string_equal(incident_names(rig->fabric).s, "slow_receiver");
    rig_free(rig);
}

TEST(chips_are_joined_by_their_system_guid_where_descriptions_do_not_tell)
{
    for (int is_renamed = 0; is_renamed < 2; is_renamed++) {
        struct rig *rig = sound_rig();
        FOR_EACH (node, &rig->model->nodes) {
            struct text name = is_renamed ? text_of("chip%zu", (*node)->index)
                                          : text_of("MF0;switch:Q3400_RA/U%d", (*node)->plane);
            if ((*node)->plane)
                text_copy((*node)->description, sizeof(*node)->description, name.s);
        }
        rig_run(rig, 2);
        assert_string_equal(alarm_names(rig->fabric).s, "");
        assert_int_equal(rig->fabric->counts.chassis, 6);
        assert_int_equal(rig->fabric->counts.cables, HOST_CABLES + TRUNKS);
        rig_free(rig);
    }
}

TEST(chips_are_joined_by_their_descriptions_where_system_guids_differ)
{
    struct rig *rig = sound_rig();
    FOR_EACH (node, &rig->model->nodes)
        (*node)->identity.info.system_guid = (*node)->identity.guid;
    rig_run(rig, 2);
    assert_int_equal(rig->fabric->counts.cables, HOST_CABLES + TRUNKS);
    rig_free(rig);
}

TEST(an_older_adapter_on_one_chip_has_no_planes)
{
    struct rig *rig = sound_rig();
    rig->policy.expected[SPEED] = 0;
    struct model_port *port = &chip(rig, "leaf1", 1)->ports[20];
    port->lanes[WIDTH] = (struct lanes){WIDTH_4X, WIDTH_4X};
    model_cable(port, &model_add(rig->model, NODE_CA, 1, SPEED_NDR, "ufm mlx5_0")->ports[1]);
    rig_run(rig, 2);
    assert_int_equal(port_called(rig->fabric, "ufm")->plane, 0);
    assert_int_equal(count_findings(rig->fabric, FINDING_DEGRADED_WIDTH), 0);
    assert_int_equal(rig->fabric->counts.cables, HOST_CABLES + TRUNKS + 1);
    rig_free(rig);
}

TEST(no_width_is_judged_where_only_one_plane_can_be_reached)
{
    struct rig *rig = sound_rig();
    FOR_EACH (node, &rig->model->nodes)
        for (int number = 145; (*node)->plane && number <= 148; number++)
            model_plug(&(*node)->ports[number], false);
    rig_run(rig, 2);
    assert_int_equal(rig->fabric->planes, PLANE_BIT(1));
    assert_int_equal(rig->fabric->counts.cables, HOST_CABLES + TRUNKS);
    assert_string_equal(alarm_names(rig->fabric).s, "");
    rig_free(rig);
}

TEST(a_host_that_goes_is_one_incident_and_so_are_two_swapped_cables)
{
    struct rig *rig = sound_rig();
    rig_run(rig, 2);
    for (int leaf = 1; leaf <= 4; leaf++)
        plug_cable(rig, text_of("leaf%d", leaf).s, 3, false);
    rig_run(rig, 5);
    assert_string_equal(incident_names(rig->fabric).s, "host_down");
    assert_contains(first_sentence(rig).s, "gpu03 lost all its 4 links");
    rig_free(rig);

    rig = sound_rig();
    rig_run(rig, 2);
    for (int plane = 1; plane <= MAX_PLANES; plane++) {
        struct model_port *ports = chip(rig, "leaf2", plane)->ports;
        struct model_port *third = ports[3].peer, *fourth = ports[4].peer;
        model_cable(&ports[3], fourth);
        model_cable(&ports[4], third);
    }
    rig_run(rig, 6);
    assert_string_equal(incident_names(rig->fabric).s, "link_down");
    assert_contains(first_sentence(rig).s, "changed places");
    assert_int_equal(rig->fabric->counts.cables, HOST_CABLES + TRUNKS);
    rig_free(rig);
}

TEST(a_leaf_that_is_short_of_a_cable_is_uneven_once)
{
    struct rig *rig = sound_rig();
    plug_cable(rig, "leaf3", 75, false);
    rig_run(rig, 2);
    assert_contains(wording(rig->fabric, FINDING_UNEVEN_LINKS).s,
                    "leaf3 has 3 uplinks, while 3 similar switches have 4.");
    rig_free(rig);
}

TEST(planes_on_a_switch_of_one_chip_are_joined_by_their_lid)
{
    struct rig *rig = rig_new();
    struct model_node *own = model_add(rig->model, NODE_CA, 1, SPEED_XDR, "own");
    struct model_node *leaf =
        model_add(rig->model, NODE_SWITCH, 16, SPEED_XDR, "MF0;leaf:Q3200_RA/U1");
    struct model_node *host = model_add(rig->model, NODE_CA, 4, SPEED_XDR, "gpu mlx5_0");
    model_cable(&own->ports[1], &leaf->ports[1]);
    host->has_planes = true;
    for (int plane = 1; plane <= MAX_PLANES; plane++) {
        host->ports[plane].lid = host->ports[1].lid;
        model_cable(&host->ports[plane], &leaf->ports[4 + plane]);
        model_limit(&host->ports[plane], WIDTH_1X, SPEED_XDR);
    }
    rig->policy.expected[WIDTH] = WIDTH_4X;
    rig_run(rig, 2);
    assert_string_equal(alarm_names(rig->fabric).s, "");
    assert_int_equal(rig->fabric->counts.cables, 2);
    assert_string_equal(link_label(port_called(rig->fabric, "leaf/7")).s,
                        "leaf/5 <-> gpu mlx5_0 (plane 3)");
    rig_free(rig);
}

static struct model_port *any_cabled_port(struct rig *rig, uint64_t *seed)
{
    const struct model *model = rig->model;
    for (;;) {
        struct model_node *node =
            model->nodes.items[1 + random_below(seed, model->nodes.count - 1)];
        struct model_port *port =
            &node->ports[1 + random_below(seed, node->identity.info.port_count)];
        if (port->peer && port->peer->node->index)
            return port;
    }
}

TEST(however_single_planes_are_recabled_each_belongs_to_one_cable)
{
    struct rig *rig = sound_rig();
    uint64_t seed = 7;
    for (int turn = 0; turn < 12; turn++) {
        model_plug(any_cabled_port(rig, &seed), false);
        struct model_port *a = any_cabled_port(rig, &seed), *b = any_cabled_port(rig, &seed);
        if (a != b)
            model_cable(a, b);
        rig_run(rig, 1.5);
        FOR_EACH_PORT_IN (port, &rig->fabric->linked_ports) {
            int last = -1, met = 0;
            FOR_EACH_PLANE (plane, port) {
                assert_true(plane->plane > last);
                last = plane->plane;
                met += plane == port;
            }
            assert_int_equal(met, 1);
        }
        FOR_EACH (finding, &rig->fabric->findings)
            assert_true(finding_explain(rig->fabric, finding).what.length > 0);
    }
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_fabric_is_counted_and_judged_by_its_cables),
        cmocka_unit_test(a_host_is_short_of_cables_however_many_planes_it_has),
        cmocka_unit_test(a_cable_that_lacks_any_plane_is_narrow_although_nothing_is_expected),
        cmocka_unit_test(a_cable_of_two_planes_is_narrow_only_if_more_is_expected),
        cmocka_unit_test(errors_on_a_later_plane_are_counted_and_named),
        cmocka_unit_test(a_pulled_cable_is_one_incident),
        cmocka_unit_test(a_switch_that_goes_is_one_switch_and_a_chip_is_a_plane_of_it),
        cmocka_unit_test(a_silent_adapter_and_a_slow_one_are_one_incident_each),
        cmocka_unit_test(chips_are_joined_by_their_system_guid_where_descriptions_do_not_tell),
        cmocka_unit_test(chips_are_joined_by_their_descriptions_where_system_guids_differ),
        cmocka_unit_test(an_older_adapter_on_one_chip_has_no_planes),
        cmocka_unit_test(no_width_is_judged_where_only_one_plane_can_be_reached),
        cmocka_unit_test(a_host_that_goes_is_one_incident_and_so_are_two_swapped_cables),
        cmocka_unit_test(a_leaf_that_is_short_of_a_cable_is_uneven_once),
        cmocka_unit_test(planes_on_a_switch_of_one_chip_are_joined_by_their_lid),
        cmocka_unit_test(however_single_planes_are_recabled_each_belongs_to_one_cable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
