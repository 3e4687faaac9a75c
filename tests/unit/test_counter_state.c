/* Deltas: zero, unknown, stuck and reset are four different things. */
#include "core/model/rates.h"
#include "support/unit.h"

#define NONE UINT64_C(0xDEAD) /* the bank lacks the counter */

static void feed(struct counter_state *counter_state, double seconds, enum counter counter,
                 uint64_t narrow, uint64_t wide)
{
    struct counter_sample sample = {{narrow == NONE ? 0 : COUNTER_BIT(counter)},
                                    {wide == NONE ? 0 : COUNTER_BIT(counter)}};
    sample.narrow.value[counter] = narrow;
    sample.wide.value[counter] = wide;
    counter_state_sample(counter_state, (micros)(seconds * SECOND), &sample, NAN);
}

static double interval_rate(const struct counter_state *counter_state, enum counter counter)
{
    struct counter_deltas interval = counter_state_interval(counter_state);
    return delta_rate(&interval, counter);
}

TEST(errors_take_no_room_until_the_first_and_are_known_to_be_zero_before)
{
    struct counter_state counter_state = {0};
    feed(&counter_state, 1, RCV_ERRORS, 0, 0);
    feed(&counter_state, 2, RCV_ERRORS, 0, 0);
    assert_null(counter_state.error_totals);
    assert_null(counter_state.errors);
    assert_near(interval_rate(&counter_state, RCV_ERRORS), 0, 0);
    feed(&counter_state, 3, RCV_ERRORS, 7, 7);
    assert_near(interval_rate(&counter_state, RCV_ERRORS), 7, 0);
    assert_int_equal(counter_state_last_sample(&counter_state).narrow.value[RCV_ERRORS], 7);
    feed(&counter_state, 4, XMIT_DATA, NONE, 1);
    assert_int_equal(counter_state_growth(&counter_state, RCV_ERRORS), 0);
    assert_int_equal(counter_state_since_mark(&counter_state).count[RCV_ERRORS], 7);
    counter_state_mark(&counter_state);
    assert_int_equal(counter_state_since_mark(&counter_state).count[RCV_ERRORS], 0);
    counter_state_release(&counter_state);
}

TEST(a_history_of_errors_keeps_zero_and_unknown_apart_across_the_first_error)
{
    struct history history = {0};
    history_put(&history, 1, SERIES_ERRORS, 0);
    history_put(&history, 2, SERIES_ERRORS, NAN);
    assert_null(history.errors);
    history_put(&history, 3, SERIES_ERRORS, 1000);
    assert_near(history_get(&history, 1, SERIES_ERRORS), 0, 0);
    assert_true(isnan(history_get(&history, 2, SERIES_ERRORS)));
    assert_near(history_get(&history, 3, SERIES_ERRORS), 1000, 0.05);
    history_put(&history, 3 + HISTORY_LENGTH, SERIES_ERRORS, NAN);
    assert_true(isnan(history_get(&history, 3 + HISTORY_LENGTH, SERIES_ERRORS)));
    history_clear(&history);
}

TEST(one_sample_gives_a_total_and_no_rate)
{
    struct counter_state counter_state = {0};
    feed(&counter_state, 1, XMIT_DATA, NONE, 500);
    assert_int_equal(counter_state_total(&counter_state, XMIT_DATA), 500);
    assert_true(isnan(interval_rate(&counter_state, XMIT_DATA)));
    feed(&counter_state, 3, XMIT_DATA, NONE, 500);
    assert_near(interval_rate(&counter_state, XMIT_DATA), 0, 0);
}

TEST(wide_counters_are_exact_above_2_to_the_63)
{
    struct counter_state counter_state = {0};
    feed(&counter_state, 1, XMIT_DATA, UINT32_MAX, UINT64_MAX - 1000);
    feed(&counter_state, 1.5, XMIT_DATA, UINT32_MAX, UINT64_MAX - 993);
    assert_near(interval_rate(&counter_state, XMIT_DATA), 14, 0);
    assert_int_equal(counter_state.saturated, 0);
}

TEST(a_counter_that_sticks_gives_no_rate_but_its_growth_is_kept)
{
    struct counter_state counter_state = {0};
    feed(&counter_state, 1, SYMBOL_ERRORS, 65000, NONE);
    feed(&counter_state, 2, SYMBOL_ERRORS, 65535, NONE);
    assert_true(isnan(interval_rate(&counter_state, SYMBOL_ERRORS)));
    assert_int_equal(counter_state.saturated, COUNTER_BIT(SYMBOL_ERRORS));
    assert_int_equal(counter_state.errors[SYMBOL_ERRORS].since_start, 535);
    counter_state_release(&counter_state);
}

TEST(a_wide_twin_that_stays_zero_hides_nothing)
{
    struct counter_state counter_state = {0};
    for (int second = 1; second <= 3; second++)
        feed(&counter_state, second, SYMBOL_ERRORS, UINT64_C(10) * second, 0);
    assert_near(interval_rate(&counter_state, SYMBOL_ERRORS), 10, 0);
    assert_int_equal(counter_state_total(&counter_state, SYMBOL_ERRORS), 30);
    feed(&counter_state, 4, SYMBOL_ERRORS, 65535, 0);
    assert_int_equal(counter_state.saturated, COUNTER_BIT(SYMBOL_ERRORS));
    counter_state_release(&counter_state);
}

TEST(an_error_between_the_two_reads_counts_once)
{
    uint64_t seed = 1, errors = 100;
    struct counter_state counter_state = {0};
    feed(&counter_state, 1, RCV_ERRORS, errors, errors);
    for (int second = 2; second < 500; second++) {
        uint64_t wide = errors += random_below(&seed, 4);
        feed(&counter_state, second, RCV_ERRORS, errors += random_below(&seed, 2), wide);
        assert_int_equal(counter_state_since_mark(&counter_state).count[RCV_ERRORS], errors - 100);
    }
    counter_state_release(&counter_state);
}

TEST(a_reset_costs_one_interval_and_none_of_what_came_before)
{
    struct counter_state counter_state = {0};
    feed(&counter_state, 1, XMIT_DATA, NONE, 1000);
    feed(&counter_state, 2, XMIT_DATA, NONE, 1700);
    feed(&counter_state, 3, XMIT_DATA, NONE, 50);
    assert_int_equal(counter_state.reset, COUNTER_BIT(XMIT_DATA));
    assert_true(isnan(interval_rate(&counter_state, XMIT_DATA)));
    feed(&counter_state, 4, XMIT_DATA, NONE, 150);
    assert_near(interval_rate(&counter_state, XMIT_DATA), 100, 0);
    assert_int_equal(counter_state_since_mark(&counter_state).count[XMIT_DATA], 850);
    assert_true(counter_state.since_mark.at_least & COUNTER_BIT(XMIT_DATA));
}

TEST(a_counter_that_outgrew_its_reset_is_given_away_by_its_siblings)
{
    struct counter_state counter_state = {0};
    counter_state_sample(
        &counter_state, SECOND,
        &(struct counter_sample){.wide = {TRAFFIC_COUNTERS, {[XMIT_DATA] = 10, [RCV_DATA] = 9000}}},
        NAN);
    counter_state_sample(
        &counter_state, 2 * SECOND,
        &(struct counter_sample){.wide = {TRAFFIC_COUNTERS, {[XMIT_DATA] = 500, [RCV_DATA] = 3}}},
        NAN);
    assert_true(isnan(interval_rate(&counter_state, XMIT_DATA)));
}

TEST(a_leap_that_no_hardware_could_count_is_no_rate)
{
    struct counter_state counter_state = {0};
    feed(&counter_state, 1, XMIT_DATA, NONE, 5);
    feed(&counter_state, 2, XMIT_DATA, NONE, UINT64_C(1) << 60);
    assert_true(isnan(interval_rate(&counter_state, XMIT_DATA)));
    assert_int_equal(counter_state_since_mark(&counter_state).count[XMIT_DATA], 0);
}

TEST(our_own_clearing_carries_the_total_across)
{
    struct counter_state counter_state = {0};
    feed(&counter_state, 1, XMIT_WAIT, 4000000000, NONE);
    counter_state_cleared(&counter_state, COUNTER_BIT(XMIT_WAIT), 0, true);
    feed(&counter_state, 2, XMIT_WAIT, 500000000, NONE);
    assert_int_equal(counter_state_total(&counter_state, XMIT_WAIT), 4500000000);
    assert_near(interval_rate(&counter_state, XMIT_WAIT), 5e8, 0);
    assert_int_equal(counter_state.reset, 0);
    counter_state_release(&counter_state);
}

TEST(whatever_befalls_a_counter_a_known_delta_is_true_and_the_sum_never_too_high)
{
    uint64_t seed = 2, stored = 0, truth = 0;
    struct counter_state counter_state = {0};
    feed(&counter_state, 1, XMIT_WAIT, 0, NONE);
    for (int second = 2; second < 5000; second++) {
        uint64_t growth = random_below(&seed, 1U << 29), before = stored;
        bool cleared = random_below(&seed, 20) == 0 && growth < stored;
        stored = MIN((cleared ? 0 : stored) + growth, UINT32_MAX);
        truth += growth;
        feed(&counter_state, second, XMIT_WAIT, stored, NONE);
        assert_int_equal(counter_state.interval.known != 0,
                         stored >= before && stored < UINT32_MAX);
        assert_true(counter_state.interval.known
                        ? counter_state_interval(&counter_state).count[XMIT_WAIT] == growth
                        : counter_state_interval(&counter_state).count[XMIT_WAIT] <= growth);
        assert_true(counter_state_since_mark(&counter_state).count[XMIT_WAIT] <= truth);
    }
}

TEST(history_keeps_a_value_to_within_five_percent)
{
    uint64_t seed = 3;
    struct history history = {0};
    assert_true(isnan(history_get(&history, 7, SERIES_RATIO)));
    for (uint64_t sweep = 0; sweep < 1000; sweep++) {
        double ratio = 10 + (double)random_below(&seed, 1000000);
        history_put(&history, sweep, SERIES_RATIO, ratio);
        assert_near(history_get(&history, sweep, SERIES_RATIO), ratio, 0.05);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_take_no_room_until_the_first_and_are_known_to_be_zero_before),
        cmocka_unit_test(a_history_of_errors_keeps_zero_and_unknown_apart_across_the_first_error),
        cmocka_unit_test(one_sample_gives_a_total_and_no_rate),
        cmocka_unit_test(wide_counters_are_exact_above_2_to_the_63),
        cmocka_unit_test(a_counter_that_sticks_gives_no_rate_but_its_growth_is_kept),
        cmocka_unit_test(a_wide_twin_that_stays_zero_hides_nothing),
        cmocka_unit_test(an_error_between_the_two_reads_counts_once),
        cmocka_unit_test(a_reset_costs_one_interval_and_none_of_what_came_before),
        cmocka_unit_test(a_counter_that_outgrew_its_reset_is_given_away_by_its_siblings),
        cmocka_unit_test(a_leap_that_no_hardware_could_count_is_no_rate),
        cmocka_unit_test(our_own_clearing_carries_the_total_across),
        cmocka_unit_test(
            whatever_befalls_a_counter_a_known_delta_is_true_and_the_sum_never_too_high),
        cmocka_unit_test(history_keeps_a_value_to_within_five_percent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
