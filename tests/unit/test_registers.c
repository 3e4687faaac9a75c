/* Where NVIDIA's registers differ between ports and models: lanes, refusals, PCIe and reasons. */
#include "core/model/health.h"
#include "probe/demo/scenarios.h"
#include "probe/mad/classes.h"
#include "probe/mad/registers.h"
#include "support/rig.h"
#include "support/unit.h"

enum { GEN4 = 16, GEN5 = 32, GEN6 = 64, QUANTUM_3 = 0xD2F4 };

/* Ports 21 and 22 of leaf1 share a module, and the second lane of one of them is dim. */
static struct rig *twin_cage_rig(enum health_mode mode, uint16_t device, int dim_port)
{
    struct rig *rig = rig_tree(2, 1, 2);
    rig->config.health = mode;
    rig_node(rig, "leaf1")->identity.info.device = device;
    rig_node(rig, "leaf1")->ports_a_module = 2;
    rig_port(rig, "leaf1", dim_port)->cable_fault.dim_lane = 2;
    return rig;
}

static void assert_dim(const struct rig *rig, int port)
{
    assert_int_equal(only_finding(rig->fabric, FINDING_CABLE_ALARM)->port->number, port);
    assert_contains(wording(rig->fabric, FINDING_CABLE_ALARM).s, "lane 2 RX power -9.21 dBm");
}

TEST(a_dim_lane_is_laid_to_its_own_half_of_a_twin_cage)
{
    static const struct {
        uint16_t device, lacks;
    } switches[] = {{QUANTUM_3}, {QUANTUM_2}, {QUANTUM_2, PMLP}, {QUANTUM_2, PLIB}};
    for (size_t i = 0; i < 2 * COUNT_OF(switches); i++) {
        int port = 21 + (int)(i % 2);
        struct rig *rig = twin_cage_rig(HEALTH_CABLES, switches[i / 2].device, port);
        rig_node(rig, "leaf1")->lacks_register = switches[i / 2].lacks;
        rig_run(rig, 5);
        assert_dim(rig, port);
        rig_free(rig);
    }
}

TEST(a_split_port_gets_its_quarter_of_the_module)
{
    struct rig *rig = twin_cage_rig(HEALTH_CABLES, QUANTUM_2, 22);
    rig_node(rig, "leaf1")->ports_a_module = 4;
    rig_run(rig, 5);
    assert_dim(rig, 22);
    const struct port *port = port_called(rig->fabric, "leaf1/22");
    assert_string_equal(attributes_text(&port->attributes, LANES_IN_MODULE).s, "3 4");
    rig_free(rig);
}

TEST(the_lanes_are_sought_only_when_some_light_is_wanted)
{
    struct rig *rig = twin_cage_rig(HEALTH_LINKS, QUANTUM_3, 22);
    rig_run(rig, 5);
    const struct port *port = port_called(rig->fabric, "leaf1/22");
    assert_string_equal(attributes_text(&port->attributes, LANES_IN_MODULE).s, "");
    prober_watch(rig->prober, (struct port_key[]){port_key(port)}, 1);
    rig_run(rig, 3);
    assert_dim(rig, 22);
    rig_free(rig);
}

TEST(no_light_is_judged_where_the_lanes_are_unknown_but_heat_is)
{
    struct rig *rig = twin_cage_rig(HEALTH_CABLES, QUANTUM_3, 21);
    rig_node(rig, "leaf1")->lacks_register = PMLP;
    rig_port(rig, "leaf1", 22)->cable_fault.is_hot = true;
    rig_run(rig, 5);
    assert_contains(wording(rig->fabric, FINDING_CABLE_ALARM).s, "leaf1/22");
    assert_contains(wording(rig->fabric, FINDING_CABLE_ALARM).s, "temperature 84");
    assert_true(isnan(port_attribute(port_called(rig->fabric, "leaf1/21"), RX_POWER_1)));
    rig_free(rig);
}

/* Bytes are placed by the published offsets, and not by our own table. */
TEST(a_lane_map_may_differ_by_direction_and_must_fit_the_page)
{
    uint8_t data[MAX_PAYLOAD_SIZE] = {[15] = 2, [16] = 7, [17] = 4, [20] = 6, [21] = 5};
    assert_memory_equal(lane_map_read(data).rx, ((uint8_t[]){4, 5}), 2);
    data[12] = 0x80;
    assert_memory_equal(lane_map_read(data).rx, ((uint8_t[]){7, 6}), 2);
    assert_memory_equal(lane_map_read(data).tx, ((uint8_t[]){4, 5}), 2);
    data[20] = 8;
    assert_int_equal(lane_map_read(data).count, 0);
}

TEST(the_usual_lanes_are_known_only_of_unsplit_models)
{
    static const struct {
        struct node_info node;
        int first_of_port_2; /* -1 if unknown */
    } cases[] = {{{0, NVIDIA, 0xD2F0, NODE_SWITCH, 41}, 0},
                 {{0, NVIDIA, 0xD2F0, NODE_SWITCH, 81}, -1},
                 {{0, NVIDIA, QUANTUM_2, NODE_SWITCH, 65}, 4},
                 {{0, NVIDIA, QUANTUM_2, NODE_SWITCH, 129}, -1},
                 {{0, NVIDIA, QUANTUM_3, NODE_SWITCH, 37}, -1},
                 {{0, 0, 0, NODE_SWITCH, 65}, -1},
                 {{0, NVIDIA, 0x1021, NODE_CA, 2}, 0},
                 {{0, NVIDIA, 0x1023, NODE_CA, 4}, -1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct lane_map map = usual_lane_map(&cases[i].node, 2);
        assert_int_equal(map.count ? map.rx[0] : -1, cases[i].first_of_port_2);
    }
}

TEST(co_packaged_optics_are_optical)
{
    struct rig *rig = twin_cage_rig(HEALTH_CABLES, QUANTUM_3, 22);
    rig_port(rig, "leaf1", 22)->cable_fault.is_co_packaged = true;
    rig_run(rig, 5);
    assert_string_equal(
        attributes_text(&port_called(rig->fabric, "leaf1/22")->attributes, CABLE_TYPE).s,
        "optical");
    assert_dim(rig, 22);
    rig_free(rig);
}

TEST(a_port_that_refuses_spoils_nothing_for_the_others_and_is_tried_again)
{
    struct rig *rig = rig_tree(1, 3, 0);
    rig->config.health = HEALTH_CABLES;
    rig->config.delay = 10 * SECOND;
    rig_port(rig, "leaf1", 1)->cable_fault.refuses_registers = true;
    rig_run(rig, 30);
    const struct port *refusing = port_called(rig->fabric, "leaf1/1"),
                      *other = port_called(rig->fabric, "leaf1/3");
    assert_null(refusing->phy);
    assert_non_null(other->phy);
    assert_string_equal(attributes_text(&other->attributes, CABLE_TYPE).s, "copper");
    rig_port(rig, "leaf1", 1)->cable_fault.refuses_registers = false;
    rig_run(rig, 300);
    assert_null(refusing->phy);
    rig_run(rig, 300);
    assert_non_null(refusing->phy);
    rig_free(rig);
}

TEST(the_port_of_an_aggregation_node_is_not_asked)
{
    struct rig *rig = rig_tree(1, 2, 0);
    rig->config.health = HEALTH_CABLES;
    rig_node(rig, "h2")->identity.info.device = AGGREGATION_NODE;
    rig_run(rig, 5);
    assert_non_null(port_called(rig->fabric, "leaf1/1")->phy);
    assert_null(port_called(rig->fabric, "leaf1/2")->phy);
    assert_string_equal(
        attributes_text(&port_called(rig->fabric, "leaf1/2")->attributes, CABLE_TYPE).s, "");
    rig_free(rig);
}

TEST(one_pcie_link_is_counted_once_whatever_the_other_indexes_say)
{
    for (int ignores_index = 0; ignores_index < 2; ignores_index++) {
        struct rig *rig = rig_tree(1, 2, 0);
        rig->config.health = HEALTH_LINKS;
        rig_node(rig, "h2")->pcie_width = 4;
        rig_node(rig, "h2")->ignores_pcie_index = ignores_index;
        rig_run(rig, 4);
        assert_contains(wording(rig->fabric, FINDING_PCIE_DEGRADED).s, "runs at x4 of x16");
        assert_string_equal(alarm_names(rig->fabric).s, "pcie_degraded");
        rig_free(rig);
    }
}

TEST(an_adapter_is_held_only_to_the_best_speed_of_its_slot)
{
    struct rig *rig = rig_tree(1, 3, 0);
    rig->config.health = HEALTH_LINKS;
    struct model_node *sound = rig_node(rig, "h2"), *slow = rig_node(rig, "h3");
    sound->pcie_max_speed = slow->pcie_max_speed = GEN6;
    sound->pcie_slot_speed = slow->pcie_slot_speed = sound->pcie_speed = GEN5;
    slow->pcie_speed = GEN4;
    rig_run(rig, 4);
    assert_contains(wording(rig->fabric, FINDING_PCIE_DEGRADED).s,
                    "h3 mlx5_0: PCIe runs at Gen4 of Gen5");
    rig_free(rig);
}

TEST(the_intent_of_a_down_outweighs_its_reason)
{
    static const struct {
        uint8_t reason, intent;
        bool flaps;
        const char *words;
    } cases[] = {{23, INTENT_MEANT, false, "cable unplugged"},
                 {23, INTENT_UNKNOWN, true, "cable unplugged"},
                 {37, INTENT_FAULT, true, "the peer was reset"},
                 {48, INTENT_UNKNOWN, false, "by command"},
                 {62, INTENT_FAULT, true, "error containment, on sending"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig *rig = rig_tree(2, 1, 2);
        rig->config.health = HEALTH_LINKS;
        struct model_port *port = rig_port(rig, "leaf2", 22);
        port->peer->cable_fault = port->cable_fault =
            (struct cable_fault){.down_reason = cases[i].reason, .down_intent = cases[i].intent};
        for (int drop = 0; drop < 3; drop++) {
            rig_run(rig, 6);
            model_train(port);
        }
        rig_run(rig, 6);
        assert_int_equal((rig->ever_alarms & KIND(LINK_FLAP)) != 0, cases[i].flaps);
        assert_contains(
            wording(rig->fabric, cases[i].flaps ? FINDING_LINK_FLAP : FINDING_LINK_DOWN).s,
            cases[i].words);
        rig_free(rig);
    }
}

static struct rig *xdr_rig(void)
{
    struct rig *rig = rig_new();
    build_sound_xdr(rig->model);
    rig->config.health = HEALTH_LINKS;
    return rig;
}

TEST(each_plane_of_an_adapter_has_its_own_errors_and_light)
{
    struct rig *rig = xdr_rig();
    struct model_port *port = &rig->model->nodes.items[5]->ports[3];
    port->cable_fault = (struct cable_fault){rig->clock, 2e-9F, 5e-11F, .dim_lane = 1};
    port->peer->cable_fault.dim_lane = 1;
    rig_run(rig, 2);
    prober_watch(rig->prober,
                 (struct port_key[]){{port->node->identity.guid, 3},
                                     {port->peer->node->identity.guid, port->peer->number}},
                 2);
    rig_run(rig, 10);
    assert_string_equal(incident_names(rig->fabric).s, "bit_errors");
    const struct port *found = only_finding(rig->fabric, FINDING_BIT_ERRORS)->port;
    assert_int_equal(found->number, 3);
    assert_int_equal(count_findings(rig->fabric, FINDING_CABLE_ALARM), 2);
    assert_string_equal(attributes_text(&found->attributes, LANES_IN_MODULE).s, "3");
    assert_string_equal(attributes_text(&found->peer->attributes, LANES_IN_MODULE).s, "7");
    rig_free(rig);
}

TEST(a_pcie_link_must_carry_all_planes_and_a_chassis_has_one_alarm)
{
    struct rig *rig = xdr_rig();
    struct model_node *adapter = rig->model->nodes.items[5];
    adapter->pcie_speed = adapter->pcie_max_speed = adapter->pcie_slot_speed = GEN6;
    adapter->pcie_width = 8;
    for (int plane = 1; plane <= 4; plane++)
        adapter->ports[plane].peer->node->sensors.stopped_fans = 1 << 2;
    rig_run(rig, 5);
    assert_contains(wording(rig->fabric, FINDING_PCIE_DEGRADED).s, "InfiniBand link's 800");
    assert_string_equal(incident_names(rig->fabric).s, "switch_alarm pcie_degraded");
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dim_lane_is_laid_to_its_own_half_of_a_twin_cage),
        cmocka_unit_test(a_split_port_gets_its_quarter_of_the_module),
        cmocka_unit_test(the_lanes_are_sought_only_when_some_light_is_wanted),
        cmocka_unit_test(no_light_is_judged_where_the_lanes_are_unknown_but_heat_is),
        cmocka_unit_test(a_lane_map_may_differ_by_direction_and_must_fit_the_page),
        cmocka_unit_test(the_usual_lanes_are_known_only_of_unsplit_models),
        cmocka_unit_test(co_packaged_optics_are_optical),
        cmocka_unit_test(a_port_that_refuses_spoils_nothing_for_the_others_and_is_tried_again),
        cmocka_unit_test(the_port_of_an_aggregation_node_is_not_asked),
        cmocka_unit_test(one_pcie_link_is_counted_once_whatever_the_other_indexes_say),
        cmocka_unit_test(an_adapter_is_held_only_to_the_best_speed_of_its_slot),
        cmocka_unit_test(the_intent_of_a_down_outweighs_its_reason),
        cmocka_unit_test(each_plane_of_an_adapter_has_its_own_errors_and_light),
        cmocka_unit_test(a_pcie_link_must_carry_all_planes_and_a_chassis_has_one_alarm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
