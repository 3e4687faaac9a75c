/* Ports that are cut off, nodes that are replaced, and the hosts that own adapters. */
#include "core/model/host.h"
#include "core/query/lookup.h"
#include "support/rig.h"
#include "support/unit.h"

static struct model_port *new_adapter(struct rig *rig, const char *description)
{
    return &model_add(rig->model, NODE_CA, 1, SPEED_HDR, description)->ports[1];
}

static enum port_status status_of(const struct rig *rig, const char *name)
{
    return port_status(port_called(rig->fabric, name));
}

TEST(nothing_behind_a_dead_switch_passes_for_up)
{
    struct rig *rig = rig_tree(2, 3, 1);
    rig_run(rig, 2);
    assert_int_equal(rig->fabric->counts.links, 8);
    model_plug(rig_port(rig, "leaf2", 21), false);
    rig_run(rig, 6);
    assert_int_equal(rig->fabric->counts.links, 4);
    assert_int_equal(rig->fabric->counts.adapters, 6);
    assert_int_equal(status_of(rig, "spine1/2"), PORT_DOWN);
    assert_int_equal(status_of(rig, "leaf2/1"), PORT_UNREACHABLE);
    assert_int_equal(status_of(rig, "h5"), PORT_UNREACHABLE);
    assert_int_equal(port_state(port_called(rig->fabric, "h5")), STATE_UNKNOWN);

    model_plug(rig_port(rig, "leaf2", 21), true);
    rig_run(rig, 8);
    assert_int_equal(rig->fabric->counts.links, 8);
    assert_int_equal(status_of(rig, "h5"), PORT_UP);
    assert_near(rig_rates(rig, "h5").load, 0.25, 0.01);
    rig_free(rig);
}

TEST(a_hung_adapter_is_unreachable_and_an_unplugged_one_is_down)
{
    struct rig *rig = rig_tree(1, 3, 0);
    rig_run(rig, 2);
    rig_node(rig, "h2")->faults = IS_HUNG;
    model_plug(rig_port(rig, "h3", 1), false);
    rig_run(rig, 8);
    assert_int_equal(status_of(rig, "h2"), PORT_UNREACHABLE);
    assert_int_equal(status_of(rig, "leaf1/2"), PORT_UP);
    assert_int_equal(status_of(rig, "h3"), PORT_DOWN);
    assert_int_equal(rig->fabric->counts.links, 1);
    rig_free(rig);
}

TEST(a_replaced_adapter_retires_whichever_port_the_new_one_takes)
{
    for (int number = 2; number <= 9; number += 7) {
        struct rig *rig = rig_tree(1, 3, 0);
        rig_run(rig, 2);
        const struct port *old = port_called(rig->fabric, "h2");
        model_plug(rig_port(rig, "h2", 1), false);
        rig_run(rig, 30);
        model_cable(new_adapter(rig, "h2 mlx5_0"), rig_port(rig, "leaf1", number));
        model_plug(rig_port(rig, "leaf1", number), true);
        rig_run(rig, 8);
        assert_int_equal(port_status(old), PORT_REPLACED);
        assert_int_equal(port_called(rig->fabric, "h2")->peer->number, number);
        assert_int_equal(rig->fabric->counts.adapters, 3);
        assert_int_equal(rig->fabric->hosts.count, 3);
        rig_free(rig);
    }
}

TEST(a_namesake_that_was_always_there_replaces_nobody)
{
    struct rig *rig = rig_tree(1, 3, 0);
    model_cable(new_adapter(rig, "h2 mlx5_0"), rig_port(rig, "leaf1", 9));
    rig_run(rig, 2);
    model_plug(rig_port(rig, "leaf1", 2), false);
    rig_run(rig, 8);
    assert_int_equal(port_status(port_called(rig->fabric, "leaf1/2")->peer), PORT_DOWN);
    assert_int_equal(rig->fabric->counts.adapters, 4);
    rig_free(rig);
}

TEST(one_rule_says_which_adapters_make_a_host)
{
    static const char *const descriptions[] = {"h2 mlx5_1", "db.example.org mlx5_0",
                                               "MT4123 ConnectX6 Mellanox Technologies",
                                               "MT4123 ConnectX6 Mellanox Technologies"};
    struct rig *rig = rig_tree(1, 2, 0);
    struct text names = {0}, error;
    hostlist listed = {0};
    for (size_t i = 0; i < COUNT_OF(descriptions); i++)
        model_cable(new_adapter(rig, descriptions[i]), rig_port(rig, "leaf1", 5 + (int)i));
    rig_run(rig, 1);
    FOR_EACH (host, &rig->fabric->hosts) {
        text_join(&names, ", ", text_of("%.6s", host_name(host).s).s);
        FOR_EACH_ADAPTER (adapter, host)
            text_add(&names, "%s", adapter->host == host ? "+" : "?");
    }
    assert_string_equal(names.s, "MT4123+, MT4123+, db.exa+, h1+, h2++");

    const struct port *db = port_called(rig->fabric, "db");
    assert_ptr_equal(port_called(rig->fabric, "DB.example.org"), db);
    assert_true(hostlist_parse(&listed, "db", &error));
    assert_int_equal(hostlist_find_node(&listed, db->node), 0);
    hostlist_release(&listed);
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_behind_a_dead_switch_passes_for_up),
        cmocka_unit_test(a_hung_adapter_is_unreachable_and_an_unplugged_one_is_down),
        cmocka_unit_test(a_replaced_adapter_retires_whichever_port_the_new_one_takes),
        cmocka_unit_test(a_namesake_that_was_always_there_replaces_nobody),
        cmocka_unit_test(one_rule_says_which_adapters_make_a_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
