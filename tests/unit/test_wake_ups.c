/* The prober sleeps until it has work, and still does that work on time. */
#include "support/rig.h"
#include "support/unit.h"

/* Its sweeps are a minute apart, and the first has ended. */
static struct rig *idle_rig(void)
{
    struct rig *rig = rig_tree(2, 2, 1);
    rig->config.delay = MINUTE;
    rig_run(rig, 5);
    return rig;
}

TEST(an_idle_prober_wakes_about_once_a_second)
{
    struct rig *rig = rig_scenario("back-to-back");
    rig->config.delay = MINUTE;
    rig->config.health = HEALTH_LINKS;
    rig_run(rig, 5);
    rig->wake_ups = 0;
    rig_run(rig, 600);
    assert_int_equal(rig->fabric->sweeps, 11);
    /* A turn every 50 ms would make 12,000. */
    assert_in_range(rig->wake_ups, 10, 1200);
    rig_free(rig);
}

static void count_attribute(void *context, const struct reading *reading)
{
    size_t *count = context;
    *count += reading->kind == READING_ATTRIBUTE && reading->attribute.id == LOOPING_ERRORS;
}

TEST(an_attribute_keeps_its_period_between_sweeps)
{
    struct rig *rig = rig_tree(2, 2, 1);
    struct attribute_spec specs[ATTRIBUTE_COUNT];
    size_t count = 0;
    memcpy(specs, attribute_specs, sizeof specs);
    specs[LOOPING_ERRORS].period = 300 * MILLISECOND;
    rig->config.attributes = specs;
    rig->config.delay = MINUTE;
    rig_run(rig, 10.15);
    rig->tap = (struct sink){count_attribute, &count};
    rig_run(rig, 30);
    assert_int_equal(count, 100 * rig->fabric->linked_ports.count);
    rig_free(rig);
}

static void count_hop(void *context, const struct reading *reading)
{
    size_t *count = context;
    *count += reading->kind == READING_FORWARD;
}

TEST(a_route_is_traced_every_two_seconds_between_sweeps)
{
    struct rig *rig = idle_rig();
    size_t hops = 0;
    struct route_ends ends = {1,
                              {port_key(port_called(rig->fabric, "leaf1/1")->peer)},
                              {port_key(port_called(rig->fabric, "leaf2/1")->peer)}};
    rig->tap = (struct sink){count_hop, &hops};
    prober_trace(rig->prober, &ends);
    rig_run(rig, 19);
    assert_int_equal(hops, 10 * 3);
    rig_free(rig);
}

static void note_link(void *context, const struct reading *reading)
{
    micros *found = context;
    if (reading->kind == READING_LINK && !*found)
        *found = reading->time;
}

TEST(a_link_that_comes_up_is_found_before_the_next_sweep)
{
    struct rig *rig = rig_tree(2, 2, 1);
    struct model_port *late = rig_port(rig, "leaf2", 1);
    rig->config.delay = MINUTE;
    model_plug(late, false);
    rig_run(rig, 20);
    micros plugged = rig->clock, found = 0;
    rig->tap = (struct sink){note_link, &found};
    model_plug(late, true);
    rig_run(rig, 39);
    assert_in_range(found, plugged, plugged + 30 * SECOND);
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_idle_prober_wakes_about_once_a_second),
        cmocka_unit_test(an_attribute_keeps_its_period_between_sweeps),
        cmocka_unit_test(a_route_is_traced_every_two_seconds_between_sweeps),
        cmocka_unit_test(a_link_that_comes_up_is_found_before_the_next_sweep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
