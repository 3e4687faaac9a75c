/* What proves a repair, what refutes it, and when it cannot be told. */
#include "app/note_pass.h"
#include "core/metrics/confidence.h"
#include "core/period/verification.h"
#include "probe/demo/scenarios.h"
#include "support/rig.h"
#include "support/unit.h"

enum { DELAY_SECONDS = 5 };

static struct verification verification;

/* This host is cabled to leaf, and the link to verify leads on from there to h2. */
static struct rig *small_rig(unsigned speed)
{
    struct rig *rig = rig_new();
    struct model_node *own = model_add(rig->model, NODE_CA, 1, speed, "h1 mlx5_0");
    struct model_node *host = model_add(rig->model, NODE_CA, 1, speed, "h2 mlx5_0");
    struct model_node *leaf = model_add(rig->model, NODE_SWITCH, 2, speed, "leaf ");
    model_cable(&own->ports[1], &leaf->ports[1]);
    model_cable(&host->ports[1], &leaf->ports[2]);
    rig->config.delay = DELAY_SECONDS * SECOND;
    rig->config.health = HEALTH_LINKS;
    return rig;
}

static void begin(struct rig *rig, const char *name, micros wanted)
{
    rig_run(rig, 1);
    verification_begin(&verification, rig->fabric, port_called(rig->fabric, name), wanted);
    verification_update(&verification, rig->fabric);
}

/* Returns the seconds that it has taken, which are no more than those given. */
static int watch(struct rig *rig, int seconds)
{
    int taken = 0;
    for (; taken < seconds && verification.result == VERIFICATION_RUNS; taken += DELAY_SECONDS) {
        for (size_t i = 0; i < verification.receiver_count; i++)
            prober_suspect(rig->prober, verification.receivers[i].key);
        rig_run(rig, DELAY_SECONDS);
        verification_update(&verification, rig->fabric);
    }
    return taken;
}

static void expect(struct rig *rig, int seconds, enum verification_result result, const char *why)
{
    watch(rig, seconds);
    assert_contains(verification.reason.s, why);
    assert_int_equal(verification.result, result);
    rig_free(rig);
}

static double poisson_up_to(uint64_t count, double mean)
{
    double sum = 0;
    for (uint64_t i = 0; i <= count; i++)
        sum += exp((double)i * log(mean) - mean - lgamma((double)i + 1));
    return sum;
}

TEST(the_bounds_are_those_of_the_poisson_distribution)
{
    assert_near(count_upper_bound(0), 3, 1e-3);
    for (uint64_t count = 0; count < 3000; count += 1 + count / 4) {
        double chance = poisson_up_to(count, count_upper_bound(count));
        assert_true(chance <= 0.0501 && chance > 0.047);
        if (count > 3)
            assert_near(1 - poisson_up_to(count - 1, count_lower_bound(count)), 0.05, 0.02);
    }
}

TEST(an_idle_link_passes_once_it_has_carried_enough_bits_whatever_its_old_totals)
{
    static const struct {
        unsigned speed;
        enum health_mode health;
        int wanted, seconds;
    } cases[] = {{SPEED_XDR, HEALTH_LINKS, 60, 600},
                 {SPEED_NDR, HEALTH_LINKS, 0, 750},
                 {SPEED_NDR, HEALTH_LINKS, 900, 900},
                 {SPEED_EDR, HEALTH_OFF, 0, 3000},
                 {SPEED_QDR, HEALTH_OFF, 0, 9375}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig *rig = small_rig(cases[i].speed);
        rig->config.health = cases[i].health;
        rig_port(rig, "leaf", 2)->errors[SYMBOL_ERRORS] = 40000;
        rig_port(rig, "h2", 1)->errors[LINK_DOWNED] = 40;
        begin(rig, "h2", cases[i].wanted * SECOND);
        assert_near(to_seconds(verification_progress(&verification, rig->fabric).left),
                    cases[i].seconds, 0.01);
        assert_in_range(watch(rig, 10000), cases[i].seconds, cases[i].seconds + 30);
        struct verification_progress progress = verification_progress(&verification, rig->fabric);
        assert_true(progress.ratio_bound <= 1e-14 && progress.bits >= 3e14);
        assert_int_equal(progress.has_vendor_counters, cases[i].health != HEALTH_OFF);
        expect(rig, 0, VERIFICATION_PASSED, "");
    }
}

TEST(one_error_asks_for_more_bits_and_many_fail_at_either_end)
{
    struct rig *rig = small_rig(SPEED_NDR);
    begin(rig, "leaf/2", 0);
    rig_port(rig, "h2", 1)->errors[SYMBOL_ERRORS]++;
    rig_port(rig, "h2", 1)->errors[RCV_ERRORS]++;
    assert_in_range(watch(rig, 2000), 1186, 1210); /* 4.744e14 bits */
    expect(rig, 0, VERIFICATION_PASSED, "");

    for (int is_near = 0; is_near < 2; is_near++) {
        rig = small_rig(SPEED_NDR);
        begin(rig, "leaf/2", 0);
        struct model_port *port = rig_port(rig, "leaf", 2);
        (is_near ? port : port->peer)->errors[is_near ? RCV_ERRORS : SYMBOL_ERRORS] += 9;
        expect(rig, 10, VERIFICATION_FAILED,
               is_near ? "leaf/2 RX: 9 errors" : "h2 mlx5_0 RX: 9 errors");
    }
}

TEST(errors_that_only_the_vendor_counters_show_fail_too)
{
    static const struct {
        struct cable_fault fault;
        const char *why;
    } cases[] = {{{.symbol_ber = 1e-12F}, "(limit 1e-14)"},
                 {{.effective_ber = 1e-9F}, "effective BER"},
                 {{.retries_a_second = 5000}, "retransmissions/s"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig *rig = small_rig(SPEED_NDR);
        rig_port(rig, "h2", 1)->cable_fault = cases[i].fault;
        begin(rig, "leaf/2", 0);
        expect(rig, 60, VERIFICATION_FAILED, cases[i].why);
    }
}

TEST(a_ratio_near_the_limit_ends_in_time_and_never_passes)
{
    struct rig *rig = small_rig(SPEED_NDR);
    begin(rig, "h2", 0);
    for (int i = 0; i < 11; i++) {
        watch(rig, 260);
        rig_port(rig, "h2", 1)->errors[SYMBOL_ERRORS]++;
    }
    expect(rig, 200, VERIFICATION_UNKNOWN, "too close to tell");
}

TEST(a_drop_or_a_recovery_fails)
{
    struct rig *rig = small_rig(SPEED_NDR);
    begin(rig, "h2", 0);
    watch(rig, 700);
    model_train(rig_port(rig, "h2", 1));
    expect(rig, 10, VERIFICATION_FAILED, "It went down.");

    rig = small_rig(SPEED_NDR);
    begin(rig, "h2", 0);
    rig_port(rig, "h2", 1)->errors[LINK_RECOVERIES]++;
    expect(rig, 10, VERIFICATION_FAILED, "h2 mlx5_0: LinkErrorRecoveryCounter +1.");

    rig = small_rig(SPEED_NDR);
    model_plug(rig_port(rig, "leaf", 2), false);
    begin(rig, "leaf/2", 0);
    expect(rig, 0, VERIFICATION_FAILED, "It is down.");
}

TEST(a_link_below_its_rate_fails_at_once_unless_that_is_expected)
{
    struct rig *rig = small_rig(SPEED_NDR);
    model_limit(rig_port(rig, "h2", 1), WIDTH_4X, SPEED_HDR);
    begin(rig, "h2", 0);
    expect(rig, 0, VERIFICATION_FAILED, "It runs at 4X HDR although both ends enable NDR.");

    rig = small_rig(SPEED_NDR);
    model_limit(rig_port(rig, "h2", 1), WIDTH_4X, SPEED_HDR);
    rig->policy.expected[SPEED] = SPEED_HDR;
    begin(rig, "h2", 0);
    expect(rig, 1530, VERIFICATION_PASSED, "");

    rig = small_rig(SPEED_EDR);
    rig->policy.expected[SPEED] = SPEED_HDR;
    begin(rig, "h2", 0);
    expect(rig, 0, VERIFICATION_FAILED, "not the expected HDR");

    rig = small_rig(SPEED_NDR);
    rig->policy.expected_gbps = 1600;
    begin(rig, "h2", 0);
    expect(rig, 0, VERIFICATION_FAILED, "It runs at 4X NDR, not the expected 1600 Gb/s.");
}

TEST(every_plane_of_a_cable_must_hold)
{
    for (int is_missing = 0; is_missing < 2; is_missing++) {
        struct rig *rig = rig_new();
        build_sound_xdr(rig->model);
        rig->config.delay = DELAY_SECONDS * SECOND;
        struct model_port *plane = rig_port(rig, "gpu02", 3);
        if (is_missing)
            model_plug(plane, false);
        begin(rig, "gpu02 mlx5_0", 0);
        plane->errors[SYMBOL_ERRORS] += 50;
        expect(rig, 10, VERIFICATION_FAILED,
               is_missing ? "plane 3 is down" : "(plane 3) RX: 50 errors");
    }
}

TEST(what_hides_errors_gives_no_verdict)
{
    struct rig *rig = small_rig(SPEED_NDR);
    rig_node(rig, "h2")->generation = COUNTS_IN_32_BITS;
    rig_port(rig, "h2", 1)->errors[SYMBOL_ERRORS] = UINT16_MAX;
    begin(rig, "h2", 0);
    expect(rig, 10, VERIFICATION_UNKNOWN, "h2 mlx5_0: SymbolErrorCounter is saturated");

    rig = small_rig(SPEED_NDR);
    rig_port(rig, "h2", 1)->errors[SYMBOL_ERRORS] = 7;
    begin(rig, "h2", 0);
    model_clear(rig_port(rig, "h2", 1), ALL_COUNTERS, ALL_COUNTERS);
    expect(rig, 10, VERIFICATION_UNKNOWN, "h2 mlx5_0: its counters were reset");

    for (int variant = 0; variant < 4; variant++) {
        unsigned fault = variant & 1 ? IS_HUNG : IGNORES_COUNTER_QUERIES;
        rig = small_rig(SPEED_NDR);
        rig_node(rig, "h2")->faults = variant & 2 ? fault : 0;
        begin(rig, "leaf/2", 0);
        rig_node(rig, "h2")->faults = fault;
        expect(rig, 90, VERIFICATION_UNKNOWN, "answer");
    }
}

TEST(a_pass_is_noted_only_where_the_link_is_recorded)
{
    struct rig *rig = small_rig(SPEED_NDR);
    struct text folder = scratch_folder(), other = scratch_folder(), error;
    rig_start_recorder(rig, folder.s, 1798070400 * SECOND);
    rig_run(rig, 12);
    const struct port *port = port_called(rig->fabric, "h2");
    assert_false(note_pass(other.s, rig->fabric, port, HOUR, &error));
    assert_contains(error.s, "holds no recording of this link");
    assert_true(note_pass(folder.s, rig->fabric, port, HOUR, &error));
    rig_run(rig, 12);
    assert_contains(last_event(rig->fabric, EVENT_LINK_VERIFIED),
                    "has passed --verify, after 60 min");
    rig_free(rig);
    scratch_folder_remove(folder.s);
    scratch_folder_remove(other.s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bounds_are_those_of_the_poisson_distribution),
        cmocka_unit_test(
            an_idle_link_passes_once_it_has_carried_enough_bits_whatever_its_old_totals),
        cmocka_unit_test(one_error_asks_for_more_bits_and_many_fail_at_either_end),
        cmocka_unit_test(errors_that_only_the_vendor_counters_show_fail_too),
        cmocka_unit_test(a_ratio_near_the_limit_ends_in_time_and_never_passes),
        cmocka_unit_test(a_drop_or_a_recovery_fails),
        cmocka_unit_test(a_link_below_its_rate_fails_at_once_unless_that_is_expected),
        cmocka_unit_test(every_plane_of_a_cable_must_hold),
        cmocka_unit_test(what_hides_errors_gives_no_verdict),
        cmocka_unit_test(a_pass_is_noted_only_where_the_link_is_recorded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
