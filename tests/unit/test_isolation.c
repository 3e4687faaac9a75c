/* What disabling a trunk would do, and the commands for it. */
#include "core/query/isolation_text.h"
#include "probe/demo/scenarios.h"
#include "support/rig.h"
#include "support/unit.h"

static struct isolation isolate(struct rig *rig, const char *port)
{
    return isolation_of(rig->fabric, port_called(rig->fabric, port));
}

static struct text sentence(struct rig *rig, const char *port)
{
    struct isolation isolation = isolate(rig, port);
    return isolation_sentence(&isolation);
}

static struct text command(struct rig *rig, const char *port)
{
    struct isolation isolation = isolate(rig, port);
    return isolation_command(rig->fabric, &isolation, isolation.end, COMMAND_ENABLE);
}

static struct text by_guid(struct rig *rig, const char *port)
{
    const struct port *end = port_called(rig->fabric, port);
    return text_of("-G %s %u enable", text_guid(port_base(end)->info.guid).s, end->number);
}

static struct rig *started(struct rig *rig)
{
    rig_run(rig, 3);
    return rig;
}

TEST(only_uplinks_that_are_up_remain_and_bad_ones_are_told)
{
    struct rig *rig = started(rig_tree(3, 2, 6));
    assert_string_equal(sentence(rig, "spine1/2").s,
                        "The link is safe to disable: 5 of 6 uplinks remain on leaf2.");
    assert_contains(command(rig, "leaf2/21").s, by_guid(rig, "spine1/2").s);
    assert_contains(command(rig, "spine1/1").s, by_guid(rig, "leaf1/21").s);
    model_plug(rig_port(rig, "leaf2", 22), false);
    rig_port(rig, "spine3", 2)->errors[SYMBOL_ERRORS] += 100;
    rig_run(rig, 3);
    assert_string_equal(
        sentence(rig, "leaf2/21").s,
        "The link is safe to disable: 4 of 5 uplinks remain on leaf2, and 1 of those is "
        "bad too (1 more is down).");
    model_limit(rig_port(rig, "leaf2", 24), WIDTH_1X, SPEED_HDR);
    rig_run(rig, 3);
    assert_int_equal(isolate(rig, "leaf2/21").verdict, ISOLATION_RISKY);
    rig_free(rig);
}

TEST(a_last_uplink_cuts_hosts_off_unless_it_has_a_twin)
{
    struct rig *rig = started(rig_tree(3, 16, 1));
    assert_string_equal(sentence(rig, "leaf2/21").s,
                        "The link is not safe to disable: this cuts off 16 hosts behind leaf2.");
    assert_contains(command(rig, "leaf2/21").s, by_guid(rig, "spine1/2").s);
    assert_contains(sentence(rig, "spine1/1").s, "16 hosts behind leaf1, with the subnet manager "
                                                 "and ibfabtop's own port.");
    assert_contains(command(rig, "spine1/1").s, by_guid(rig, "leaf1/21").s);
    model_cable(rig_port(rig, "leaf2", 22), rig_port(rig, "spine1", 9));
    rig_run(rig, 5);
    assert_string_equal(sentence(rig, "leaf2/21").s,
                        "The link is safe to disable: 1 of 2 uplinks remains on leaf2.");
    rig_free(rig);
}

TEST(a_link_that_is_down_just_now_is_judged_as_if_it_were_up)
{
    struct rig *rig = started(rig_tree(3, 4, 1));
    rig_cut(rig, "leaf2", 21, 0);
    rig_run(rig, 5);
    assert_contains(sentence(rig, "spine1/2").s, "cuts off 4 hosts behind leaf2");
    assert_contains(command(rig, "leaf2/21").s, by_guid(rig, "spine1/2").s);
    rig_free(rig);
}

TEST(hosts_with_other_rails_lose_only_some_links)
{
    struct rig *rig = rig_rails(4, 3);
    for (int number = 22; number <= 24; number++)
        model_plug(rig_port(rig, "rail1", number), false);
    assert_contains(sentence(started(rig), "rail1/21").s,
                    "this cuts off some links of 4 hosts behind rail1.");
    rig_free(rig);
}

TEST(two_leaves_need_a_common_spine)
{
    struct rig *rig = rig_tree(3, 2, 2);
    model_plug(rig_port(rig, "leaf3", 22), false);
    assert_string_equal(
        sentence(started(rig), "leaf2/21").s,
        "The link is risky to disable: 1 of 2 uplinks remains on leaf2. leaf2 would share "
        "no spine with 1 leaf, and up/down or fat-tree routing needs one.");
    assert_int_equal(isolate(rig, "leaf2/22").verdict, ISOLATION_SAFE);
    rig_free(rig);
}

TEST(without_the_subnet_manager_a_switch_is_addressed_by_its_path)
{
    struct rig *rig = rig_tree(3, 2, 1);
    rig->model->manager = rig_node(rig, "h3");
    rig->model->sm_lid = rig_port(rig, "h3", 1)->lid;
    assert_contains(sentence(started(rig), "leaf2/21").s, "leaf2, with the subnet manager.");
    assert_contains(command(rig, "leaf2/21").s, "-D 0,1,21 2 enable");
    assert_contains(command(rig, "leaf1/21").s, "-D 0,1 21 enable");
    assert_contains(command(rig, "leaf3/21").s, by_guid(rig, "spine1/3").s);
    rig_free(rig);

    rig = rig_tree(2, 2, 2);
    rig->model->manager = NULL;
    assert_contains(sentence(started(rig), "leaf2/22").s, "no subnet manager to route");
    assert_contains(command(rig, "leaf2/22").s, "-D 0,1,22 2 enable");
    rig_free(rig);
}

TEST(a_disabled_port_is_enabled_where_it_was_disabled)
{
    struct rig *rig = started(rig_tree(2, 2, 2));
    model_disable(rig_port(rig, "leaf2", 22), true);
    rig_run(rig, 5);
    assert_true(finding_calls_for_isolation(only_finding(rig->fabric, FINDING_LINK_DOWN)));
    assert_string_equal(sentence(rig, "spine2/2").s, "leaf2/22 is disabled.");
    assert_contains(command(rig, "spine2/2").s, by_guid(rig, "leaf2/22").s);
    rig_free(rig);
}

TEST(every_plane_of_a_cable_gets_its_command)
{
    struct rig *rig = rig_new();
    build_sound_xdr(rig->model);
    struct isolation isolation = isolate(started(rig), "leaf2:U3/73");
    assert_string_equal(isolation_sentence(&isolation).s,
                        "The link is safe to disable: 3 of 4 uplinks remain on leaf2.");
    unsigned planes = 0;
    FOR_EACH_PLANE (plane, isolation.end) {
        planes |= PLANE_BIT(plane->plane);
        assert_contains(isolation_command(rig->fabric, &isolation, plane, COMMAND_DISABLE).s,
                        text_guid(plane->node->guid).s);
    }
    assert_int_equal(planes, 0xF);
    rig_free(rig);
}

TEST(only_a_plain_adapter_name_gets_into_a_command)
{
    static const char *const cases[][2] = {{"mlx5_3/2", "ibportstate -C mlx5_3 -P 2 -G 0x"},
                                           {"a;reboot/1", "ibportstate -G 0x"},
                                           {"-V/1", "ibportstate -G 0x"},
                                           {"mlx5_0/1 $(id)", "ibportstate -G 0x"}};
    struct rig *rig = started(rig_tree(2, 1, 2));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        text_copy(rig->fabric->origin.label, sizeof rig->fabric->origin.label, cases[i][0]);
        assert_contains(command(rig, "leaf2/21").s, cases[i][1]);
    }
    rig_free(rig);
}

enum { SWITCHES = 7 };

/* The oracle: how many hosts we would no longer reach, by asking the model itself. */
static size_t hosts_lost_without(struct rig *rig, struct model_port *cable)
{
    size_t lost = 0;
    model_plug(cable, false);
    for (int i = 0; i < SWITCHES; i++)
        lost += !model_at_lid(rig->model, rig->model->nodes.items[i]->ports[1].lid);
    model_plug(cable, true);
    return lost;
}

static struct rig *random_fabric(uint64_t *seed)
{
    struct rig *rig = rig_new();
    for (int i = 0; i < 2 * SWITCHES; i++)
        model_add(rig->model, i < SWITCHES ? NODE_CA : NODE_SWITCH, i < SWITCHES ? 1 : 24,
                  SPEED_HDR, text_of("n%d ", i).s);
    struct model_node **switches = rig->model->nodes.items + SWITCHES;
    for (int i = 0; i < SWITCHES; i++)
        model_cable(&rig->model->nodes.items[i]->ports[1], &switches[i]->ports[1]);
    for (int i = 1; i < SWITCHES + 2; i++) {
        int from = i < SWITCHES ? i : 1 + (int)random_below(seed, SWITCHES - 1);
        model_cable(&switches[from]->ports[2 * i],
                    &switches[random_below(seed, from)]->ports[2 * i + 1]);
    }
    return started(rig);
}

TEST(on_random_fabrics_the_hosts_that_are_cut_off_are_those_that_the_model_loses)
{
    for (uint64_t run = 1, seed = 1; run <= 20; run++) {
        struct rig *rig = random_fabric(&seed);
        FOR_EACH_PORT_IN (port, &rig->fabric->linked_ports) {
            if (!port_is_trunk(port))
                continue;
            struct isolation isolation = isolation_of(rig->fabric, port);
            struct model_port *cable = rig_port(rig, port->node->name, port->number);
            size_t lost = hosts_lost_without(rig, cable);
            assert_int_equal(isolation.cut_hosts, MIN(lost, SWITCHES - lost));
            assert_int_equal(isolation.cuts_off_us, 2 * lost > SWITCHES);
            model_plug(cable, false);
            assert_non_null(model_at_lid(rig->model, port_lid(isolation.end)));
            assert_non_null(
                model_at_path(rig->model, &port_base(isolation.end)->reachability->path));
            model_plug(cable, true);
        }
        rig_free(rig);
    }
}

TEST(a_silenced_uplink_is_still_bad)
{
    struct silence silence = {{.what = "*"}, NEVER};
    silence_list silences = {&silence, 1};
    for (int end = 0; end < 2; end++) {
        struct rig *rig = started(rig_tree(3, 2, 2));
        struct model_port *port = rig_port(rig, "leaf2", 22);
        rig->policy.silences = &silences;
        (end ? port->peer : port)->errors[SYMBOL_ERRORS] += 100;
        rig_run(rig, 3);
        assert_int_equal(port_called(rig->fabric, "leaf2/22")->alarms, 0);
        assert_int_equal(isolate(rig, "leaf2/21").verdict, ISOLATION_RISKY);
        assert_int_equal(isolate(rig, "leaf2/22").verdict, ISOLATION_SAFE);
        assert_int_equal(isolate(rig, "leaf3/21").verdict, ISOLATION_SAFE);
        rig_free(rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_uplinks_that_are_up_remain_and_bad_ones_are_told),
        cmocka_unit_test(a_last_uplink_cuts_hosts_off_unless_it_has_a_twin),
        cmocka_unit_test(a_link_that_is_down_just_now_is_judged_as_if_it_were_up),
        cmocka_unit_test(hosts_with_other_rails_lose_only_some_links),
        cmocka_unit_test(two_leaves_need_a_common_spine),
        cmocka_unit_test(without_the_subnet_manager_a_switch_is_addressed_by_its_path),
        cmocka_unit_test(a_disabled_port_is_enabled_where_it_was_disabled),
        cmocka_unit_test(every_plane_of_a_cable_gets_its_command),
        cmocka_unit_test(only_a_plain_adapter_name_gets_into_a_command),
        cmocka_unit_test(
            on_random_fabrics_the_hosts_that_are_cut_off_are_those_that_the_model_loses),
        cmocka_unit_test(a_silenced_uplink_is_still_bad),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
