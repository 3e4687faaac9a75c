/* What tells a stalled send queue from nodes that do not answer. */
#include "probe/mad/send_queue.h"
#include "support/unit.h"

#define START (1000 * SECOND)

static const struct packet get = {.mad = {1, 0x81, 1, 0x01, [7] = 2}},
                           set = {.mad = {1, 0x81, 1, 0x02, [7] = 2}},
                           local_get = {.mad = {1, 0x81, 1, 0x01}};

TEST(a_queue_that_gives_no_timeout_is_overdue_and_then_stalled)
{
    struct send_queue queue = {0};
    send_queue_note_sent(&queue, &get, START, 2500 * MILLISECOND);
    assert_int_equal(send_queue_state(&queue, START + 2600 * MILLISECOND), SENDS_FLOW);
    send_queue_note_sent(&queue, &get, START, 200 * MILLISECOND);
    for (int seconds = 1; seconds <= 6; seconds++) {
        micros now = START + seconds * SECOND;
        send_queue_note_received(&queue, &local_get);
        assert_non_null(send_queue_next_probe(&queue, now));
        assert_null(send_queue_next_probe(&queue, now + 1));
        assert_int_equal(send_queue_state(&queue, now),
                         seconds < 5 ? SENDS_OVERDUE : SENDS_STALLED);
    }
    send_queue_note_received(&queue, &get);
    assert_int_equal(send_queue_state(&queue, START + MINUTE), SENDS_FLOW);
}

TEST(a_dropped_mad_is_no_stall_until_a_probe_has_had_its_time)
{
    struct send_queue queue = {0};
    send_queue_note_sent(&queue, &get, START, SECOND);
    assert_non_null(send_queue_next_probe(&queue, START + MINUTE));
    assert_int_equal(send_queue_state(&queue, START + MINUTE), SENDS_OVERDUE);
}

TEST(a_set_is_never_sent_again)
{
    struct send_queue queue = {0};
    send_queue_note_sent(&queue, &set, START, SECOND);
    assert_null(send_queue_next_probe(&queue, START + MINUTE));
    send_queue_note_sent(&queue, &get, START, SECOND);
    assert_memory_equal(send_queue_next_probe(&queue, START + MINUTE)->mad, get.mad, MAD_SIZE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_queue_that_gives_no_timeout_is_overdue_and_then_stalled),
        cmocka_unit_test(a_dropped_mad_is_no_stall_until_a_probe_has_had_its_time),
        cmocka_unit_test(a_set_is_never_sent_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
