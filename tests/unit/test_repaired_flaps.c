/* A pass of --verify, or a new cable, ends a link's flap. */
#include "store/recording/last_state.h"
#include "store/verified_links.h"
#include "support/rig.h"
#include "support/unit.h"

#define MIDNIGHT (1798070400 * SECOND)

static struct text folder;

static void drop(struct rig *rig)
{
    enum { HIGH_BER = 2 };
    struct model_port *port = rig_port(rig, "leaf2", 21);
    port->cable_fault.down_reason = port->peer->cable_fault.down_reason = HIGH_BER;
    model_plug(port, false);
    model_plug(port, true);
    rig_run(rig, 10);
}

static struct rig *start_flapping(void)
{
    struct rig *rig = rig_tree(2, 1, 2);
    folder = scratch_folder();
    rig->config.health = HEALTH_CABLES;
    rig_start_recorder(rig, folder.s, MIDNIGHT + rig->clock);
    rig_run(rig, 5);
    drop(rig);
    drop(rig);
    assert_int_equal(count_findings(rig->fabric, FINDING_LINK_FLAP), 1);
    return rig;
}

static void restart(struct rig *rig)
{
    rig_stop_recorder(rig);
    rig_wait(rig, 5);
    rig_start_recorder(rig, folder.s, MIDNIGHT + rig->clock);
    rig_run(rig, 5);
}

/* It checks the recorder, and what a replay of its folder makes of the link. */
static void finish_with_flaps(struct rig *rig, size_t flaps)
{
    assert_int_equal(count_findings(rig->fabric, FINDING_LINK_FLAP), flaps);
    rig_stop_recorder(rig);
    struct fabric *replayed = fabric_new(&rig->policy);
    assert_true(last_state_read(folder.s, replayed, fabric_sink(replayed)));
    assert_int_equal(count_findings(replayed, FINDING_LINK_FLAP), flaps);
    fabric_free(replayed);
    rig_free(rig);
    scratch_folder_remove(folder.s);
}

static void note_pass(struct rig *rig, const char *far_end, micros age)
{
    struct verified_link link = {{port_key(port_called(rig->fabric, "leaf2/21")),
                                  port_key(port_called(rig->fabric, far_end))},
                                 MIDNIGHT + rig->clock - age,
                                 25 * MINUTE,
                                 rig_port(rig, "leaf2", 21)->errors[LINK_DOWNED]};
    assert_true(verified_links_add(folder.s, &(verified_link_list){&link, 1}, &(struct text){0}));
}

TEST(a_pass_ends_the_flap_whether_or_not_the_recorder_runs)
{
    for (int is_restarted = 0; is_restarted < 2; is_restarted++) {
        struct rig *rig = start_flapping();
        note_pass(rig, "spine1/2", 0);
        if (is_restarted)
            restart(rig);
        rig_run(rig, 3);
        assert_int_equal(count_events(rig->fabric, EVENT_LINK_VERIFIED), 1);
        assert_contains(last_event(rig->fabric, EVENT_LINK_VERIFIED),
                        "leaf2/21 <-> spine1/2 has passed --verify, after 25 min");
        drop(rig); /* One more drop is no flap. */
        finish_with_flaps(rig, 0);
    }
}

TEST(a_pass_before_the_last_drop_or_of_another_link_ends_nothing)
{
    struct rig *rig = start_flapping();
    note_pass(rig, "spine1/2", 15 * SECOND);
    note_pass(rig, "spine2/2", 0);
    rig_run(rig, 3);
    assert_int_equal(count_events(rig->fabric, EVENT_LINK_VERIFIED), 1);
    finish_with_flaps(rig, 1);
}

static void change_cable(struct rig *rig, uint8_t replacements, bool is_restarted)
{
    struct model_port *port = rig_port(rig, "leaf2", 21);
    port->cable_fault = port->peer->cable_fault = (struct cable_fault){.is_pulled_out = true};
    model_plug(port, false);
    prober_watch(rig->prober, (struct port_key[]){port_key(port_called(rig->fabric, "leaf2/21"))},
                 1);
    rig_run(rig, 20);
    prober_watch(rig->prober, NULL, 0);
    assert_string_equal(
        attributes_text(&port_called(rig->fabric, "leaf2/21")->attributes, CABLE_SERIAL).s, "");
    if (is_restarted)
        restart(rig);
    port->cable_fault = port->peer->cable_fault =
        (struct cable_fault){.replacements = replacements};
    model_plug(port, true);
    rig_run(rig, 15);
}

TEST(a_new_cable_ends_the_flap_and_a_reseated_one_does_not)
{
    for (int variant = 0; variant < 4; variant++) {
        bool is_new = variant & 1, is_restarted = variant & 2;
        struct rig *rig = start_flapping();
        change_cable(rig, is_new, is_restarted);
        finish_with_flaps(rig, !is_new);
    }
}

TEST(a_new_cable_can_flap_too)
{
    struct rig *rig = start_flapping();
    change_cable(rig, 1, false);
    drop(rig);
    drop(rig);
    assert_contains(wording(rig->fabric, FINDING_LINK_FLAP).s, "keeps going down: 2 times");
    finish_with_flaps(rig, 1);
}

TEST(a_repair_while_the_recorder_is_stopped_ends_the_flap_unless_it_drops_again)
{
    for (int later_drops = 0; later_drops < 2; later_drops++) {
        struct rig *rig = start_flapping();
        struct model_port *port = rig_port(rig, "leaf2", 21);
        struct verified_link link = {{port_key(port_called(rig->fabric, "leaf2/21")),
                                      port_key(port_called(rig->fabric, "spine1/2"))}};
        rig_stop_recorder(rig);
        model_train(port);
        rig_wait(rig, 1500);
        link.wall = MIDNIGHT + rig->clock;
        link.link_downs = port->errors[LINK_DOWNED];
        assert_true(
            verified_links_add(folder.s, &(verified_link_list){&link, 1}, &(struct text){0}));
        if (later_drops)
            model_train(port);
        rig_wait(rig, 60);
        rig_start_recorder(rig, folder.s, MIDNIGHT + rig->clock);
        rig_run(rig, 5);
        finish_with_flaps(rig, later_drops);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pass_ends_the_flap_whether_or_not_the_recorder_runs),
        cmocka_unit_test(a_pass_before_the_last_drop_or_of_another_link_ends_nothing),
        cmocka_unit_test(a_new_cable_ends_the_flap_and_a_reseated_one_does_not),
        cmocka_unit_test(a_new_cable_can_flap_too),
        cmocka_unit_test(
            a_repair_while_the_recorder_is_stopped_ends_the_flap_unless_it_drops_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
