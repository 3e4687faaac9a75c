/* The engine against a transport that the test answers by hand, on a clock that it turns. */
#include "probe/mad/engine.h"
#include "support/unit.h"

enum { MOST = 4096, METHOD_BYTE = 3, STATUS_BYTE = 5, MODIFIER_BYTE = 23, DATA_BYTE = 64 };

struct bench {
    struct transport transport;
    struct engine *engine;
    micros clock;
    struct packet sent[MOST], replies[MOST];
    size_t sent_count, reply_count, replies_taken;
    bool gone;
    struct channel channels[300];
    struct address address;
    int finished[MOST];
    struct answer last;
};

static enum delivery send_packet(struct transport *transport, const struct packet *packet,
                                 int timeout_ms)
{
    struct bench *bench = CONTAINER_OF(transport, struct bench, transport);
    assert_true(timeout_ms > 0 && bench->sent_count < MOST);
    bench->sent[bench->sent_count++] = *packet;
    return DELIVERED;
}

static enum delivery receive_packet(struct transport *transport, struct packet *packet)
{
    struct bench *bench = CONTAINER_OF(transport, struct bench, transport);
    if (bench->gone || bench->replies_taken == bench->reply_count)
        return bench->gone ? DEVICE_GONE : UNDELIVERED;
    *packet = bench->replies[bench->replies_taken++ % MOST];
    return DELIVERED;
}

static micros now(struct transport *transport)
{
    return CONTAINER_OF(transport, struct bench, transport)->clock;
}

static void on_answer(void *context, void *row, const struct answer *answer)
{
    ++*(int *)row;
    ((struct bench *)context)->last = *answer;
}

static struct bench *bench_new(struct engine_config config)
{
    struct bench *bench = NEW(struct bench);
    bench->transport =
        (struct transport){.send = send_packet, .receive = receive_packet, .now = now};
    bench->engine = engine_new(&bench->transport, &config);
    bench->address.lid = 5;
    bench->clock = SECOND;
    return bench;
}

static void bench_free(struct bench *bench)
{
    engine_free(bench->engine);
    free(bench);
}

static void ask_for(struct bench *bench, struct query query, int node, int request)
{
    engine_ask(bench->engine, &bench->channels[node], &bench->address, &query, on_answer, bench,
               &bench->finished[request]);
}

static void ask(struct bench *bench, enum mad_class mad_class, int node, int request)
{
    ask_for(bench, (struct query){mad_class, 0x12}, node, request);
}

/* The request's number goes out as the modifier. */
static void ask_at(struct bench *bench, enum priority priority, int node, int request)
{
    ask_for(bench, (struct query){PERFORMANCE, 0x12, request, .priority = priority}, node, request);
}

static struct packet *reply_to(struct bench *bench, size_t index, int status)
{
    struct packet *reply = &bench->replies[bench->reply_count++ % MOST];
    *reply = bench->sent[index];
    reply->mad[METHOD_BYTE] = 0x81;
    reply->mad[STATUS_BYTE] = status;
    reply->mad[8] = 0xAB; /* the kernel's half of the ID */
    return reply;
}

static void pass(struct bench *bench, int milliseconds)
{
    engine_run(bench->engine);
    for (int i = 0; i < milliseconds; i++) {
        bench->clock += MILLISECOND;
        engine_run(bench->engine);
    }
}

TEST(the_windows_hold_and_nodes_take_turns)
{
    struct bench *bench = bench_new(ENGINE_DEFAULTS);
    for (int i = 0; i < 10; i++)
        ask(bench, PERFORMANCE, 0, i);
    pass(bench, 0);
    assert_int_equal(bench->sent_count, 2);
    for (int i = 10; i < 300; i++)
        ask(bench, i < 30 ? SMP_BY_PATH : PERFORMANCE, i, i);
    pass(bench, 0);
    assert_int_equal(bench->sent_count, 8 + 128);
    bench_free(bench);
}

TEST(unresponsive_costs_four_tries_and_one_callback)
{
    struct bench *bench = bench_new(ENGINE_DEFAULTS);
    ask(bench, PERFORMANCE, 0, 0);
    pass(bench, 799);
    assert_int_equal(bench->finished[0], 0);
    pass(bench, 500);
    assert_int_equal(bench->sent_count, 4);
    assert_int_equal(bench->finished[0], 1);
    assert_int_equal(bench->last.outcome, TIMED_OUT);
    assert_int_equal(engine_next_deadline(bench->engine), NEVER);
    bench_free(bench);
}

TEST(an_overdue_request_gives_up_its_place)
{
    struct bench *bench = bench_new(ENGINE_DEFAULTS);
    for (int i = 0; i < 9; i++)
        ask(bench, SMP_BY_PATH, i, i);
    pass(bench, 9);
    assert_int_equal(bench->sent_count, 8);
    pass(bench, 2);
    assert_int_equal(bench->sent_count, 9);
    bench_free(bench);
}

TEST(a_sample_is_timed_from_the_try_that_was_answered)
{
    struct bench *bench = bench_new(ENGINE_DEFAULTS);
    ask(bench, PERFORMANCE, 0, 0);
    pass(bench, 210);
    reply_to(bench, 0, 0); /* late */
    pass(bench, 1);
    assert_int_equal(bench->finished[0], 1);
    assert_int_equal(bench->last.sent, SECOND);
    reply_to(bench, 1, 0);
    reply_to(bench, 1, 0); /* doubled */
    pass(bench, 1);
    assert_int_equal(bench->finished[0], 1);
    assert_int_equal(engine_totals(bench->engine).strays, 2);

    micros asked = bench->clock;
    ask(bench, PERFORMANCE, 1, 1);
    pass(bench, 210);
    reply_to(bench, 3, 0);
    pass(bench, 1);
    assert_int_equal(bench->last.sent, asked + 200 * MILLISECOND);
    assert_int_equal(engine_totals(bench->engine).lost, 1);
    bench_free(bench);
}

TEST(a_reply_that_waited_while_we_were_stopped_still_counts)
{
    struct bench *bench = bench_new(ENGINE_DEFAULTS);
    ask(bench, PERFORMANCE, 0, 0);
    pass(bench, 0);
    reply_to(bench, 0, 0);
    bench->clock += MINUTE;
    pass(bench, 0);
    assert_int_equal(bench->last.outcome, ANSWERED);
    assert_int_equal(bench->last.sent, SECOND);
    assert_int_equal(engine_totals(bench->engine).timeouts, 0);
    bench_free(bench);
}

TEST(a_busy_node_and_an_instant_timeout_both_get_time)
{
    struct bench *bench = bench_new(ENGINE_DEFAULTS);
    ask(bench, PERFORMANCE, 0, 0);
    pass(bench, 0);
    reply_to(bench, 0, 1);
    pass(bench, 200);
    reply_to(bench, 1, 0)->expired = true;
    pass(bench, 199);
    assert_int_equal(bench->sent_count, 2);
    pass(bench, 1);
    reply_to(bench, 2, 0x0C);
    pass(bench, 0);
    assert_true(bench->last.outcome == REFUSED && bench->last.status == 0x0C);
    bench_free(bench);
}

TEST(a_redirect_is_followed_and_remembered_but_not_for_ever)
{
    struct bench *bench = bench_new(ENGINE_DEFAULTS);
    ask(bench, PERFORMANCE, 0, 0);
    for (pass(bench, 0); !bench->finished[0]; pass(bench, 0)) {
        uint8_t *info = reply_to(bench, bench->sent_count - 1, 2)->mad + DATA_BYTE;
        info[29] = 77;
        info[35] = 9;
    }
    assert_int_equal(bench->sent_count, 4);
    assert_int_equal(bench->last.outcome, REFUSED);
    ask(bench, PERFORMANCE, 0, 1);
    pass(bench, 0);
    assert_true(bench->sent[4].to.lid == 77 && bench->sent[4].to.qp == 9);
    ask(bench, ADMINISTRATION, 1, 2);
    pass(bench, 0);
    assert_int_equal(bench->sent[5].to.lid, 5); /* another class is not redirected */
    bench_free(bench);
}

TEST(the_m_key_goes_in_smps_only)
{
    struct engine_config config = ENGINE_DEFAULTS;
    config.m_key = 0x42;
    struct bench *bench = bench_new(config);
    ask(bench, SMP_BY_PATH, 0, 0);
    ask(bench, PERFORMANCE, 1, 1);
    pass(bench, 0);
    assert_true(bench->sent[0].mad[31] == 0x42 && bench->sent[0].to.qp == 0);
    assert_true(bench->sent[1].mad[31] == 0 && bench->sent[1].to.qp == 1 &&
                bench->sent[1].to.qkey == 0x80010000);
    bench_free(bench);
}

TEST(the_cap_paces_what_is_sent)
{
    struct engine_config config = ENGINE_DEFAULTS;
    config.max_rate = 500;
    struct bench *bench = bench_new(config);
    for (int i = 0; i < 300; i++)
        ask(bench, PERFORMANCE, i, i);
    pass(bench, 100);
    assert_in_range(bench->sent_count, 50, 54);
    assert_true(engine_next_deadline(bench->engine) > bench->clock);
    bench->gone = true;
    assert_false(engine_run(bench->engine));
    bench_free(bench);
}

TEST(every_request_finishes_exactly_once_whatever_comes_back)
{
    for (uint64_t run = 1; run <= 10; run++) {
        uint64_t seed = run;
        struct bench *bench = bench_new(ENGINE_DEFAULTS);
        for (int request = 0; request < 500; request++) {
            struct query query = {random_below(&seed, MAD_CLASS_COUNT), 0x12};
            query.priority = random_below(&seed, 3);
            ask_for(bench, query, (int)random_below(&seed, 20), request);
            pass(bench, (int)random_below(&seed, 8));
            for (uint64_t replies = random_below(&seed, 4); bench->sent_count && replies > 0;
                 replies--)
                reply_to(bench,
                         bench->sent_count - 1 - random_below(&seed, MIN(bench->sent_count, 12)),
                         (int)random_below(&seed, 3))
                    ->expired = !random_below(&seed, 5);
            if (!random_below(&seed, 50))
                engine_cancel(bench->engine, &bench->channels[random_below(&seed, 20)], GMP_QUEUE);
        }
        engine_free(bench->engine);
        for (int request = 0; request < 500; request++)
            assert_int_equal(bench->finished[request], 1);
        free(bench);
    }
}

TEST(urgent_goes_first_and_background_last)
{
    struct engine_config config = ENGINE_DEFAULTS;
    config.gmp_window = 1;
    struct bench *bench = bench_new(config);
    ask_at(bench, PRIORITY_BACKGROUND, 0, 3);
    ask_at(bench, PRIORITY_NORMAL, 1, 1);
    ask_at(bench, PRIORITY_NORMAL, 2, 2);
    ask_at(bench, PRIORITY_URGENT, 2, 0);
    for (size_t i = 0; i < 4; i++) {
        pass(bench, 0);
        reply_to(bench, i, 0);
    }
    assert_int_equal(bench->sent[0].mad[MODIFIER_BYTE], 0);
    assert_int_equal(bench->sent[3].mad[MODIFIER_BYTE], 3);
    bench_free(bench);
}

TEST(background_is_paced_and_stays_within_the_window_of_its_node)
{
    struct bench *bench = bench_new(ENGINE_DEFAULTS);
    for (int i = 0; i < 128; i++)
        ask_at(bench, PRIORITY_BACKGROUND, i / 2, i);
    pass(bench, 0);
    assert_int_equal(bench->sent_count, 6); /* 1,000 a second, and a burst of 5 ms */
    assert_int_equal(bench->sent[1].mad[MODIFIER_BYTE], 2); /* one a node */
    assert_true(engine_expects_replies(bench->engine) && !engine_is_busy(bench->engine, GMP_QUEUE));
    for (int i = 0; i < 128; i++)
        ask_at(bench, PRIORITY_NORMAL, i / 2, 128 + i);
    pass(bench, 0);
    assert_int_equal(bench->sent_count, 128); /* two a node, of either kind */
    bench_free(bench);
}

TEST(background_keeps_out_of_the_way_with_every_try_and_is_not_counted)
{
    struct bench *bench = bench_new(ENGINE_DEFAULTS);
    engine_end_background_by(bench->engine, bench->clock + 205 * MILLISECOND);
    ask_at(bench, PRIORITY_BACKGROUND, 0, 0);
    pass(bench, 1000);
    assert_int_equal(bench->sent_count, 1);
    assert_int_equal(engine_next_deadline(bench->engine), NEVER);
    assert_false(engine_expects_replies(bench->engine));
    engine_end_background_by(bench->engine, NEVER);
    pass(bench, 1000);
    assert_true(bench->sent_count == 4 && bench->finished[0] == 1);
    assert_true(bench->last.outcome == TIMED_OUT && bench->last.first_sent == SECOND);
    assert_int_equal(engine_totals(bench->engine).sent + engine_totals(bench->engine).timeouts, 0);
    bench_free(bench);
}

TEST(every_class_carries_a_payload_of_its_full_size)
{
    uint8_t payload[MAX_PAYLOAD_SIZE], expected[MAX_PAYLOAD_SIZE];
    memset(expected, 0xA5, sizeof expected);
    for (enum mad_class id = 0; id < MAD_CLASS_COUNT; id++) {
        const struct mad_class_spec *spec = &mad_classes[id];
        struct bench *bench = bench_new(ENGINE_DEFAULTS);
        memcpy(payload, expected, sizeof payload);
        ask_for(bench, (struct query){id, 0x12, .payload = payload}, 0, 0);
        memset(payload, 0, sizeof payload); /* the engine has its own copy */
        pass(bench, 0);
        const uint8_t *mad = bench->sent[0].mad;
        assert_true(mad_class_of(mad) == id && mad[2] == spec->version);
        assert_memory_equal(mad + spec->data_offset, expected, spec->data_size);
        assert_int_equal(mad[MAD_SIZE - 1], spec->is_smp ? 0 : 0xA5);
        bench_free(bench);
    }
}

TEST(retries_that_fall_due_together_go_out_in_small_bursts)
{
    struct bench *bench = bench_new(ENGINE_DEFAULTS);
    for (int i = 0; i < 128; i++)
        ask_at(bench, PRIORITY_NORMAL, i / 2, i);
    pass(bench, 0);
    pass(bench, 200);
    assert_int_equal(bench->sent_count, 128 + 64);
    pass(bench, 1);
    assert_int_equal(bench->sent_count, 128 + 128);
    bench_free(bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_windows_hold_and_nodes_take_turns),
        cmocka_unit_test(unresponsive_costs_four_tries_and_one_callback),
        cmocka_unit_test(an_overdue_request_gives_up_its_place),
        cmocka_unit_test(a_sample_is_timed_from_the_try_that_was_answered),
        cmocka_unit_test(a_reply_that_waited_while_we_were_stopped_still_counts),
        cmocka_unit_test(a_busy_node_and_an_instant_timeout_both_get_time),
        cmocka_unit_test(a_redirect_is_followed_and_remembered_but_not_for_ever),
        cmocka_unit_test(the_m_key_goes_in_smps_only),
        cmocka_unit_test(the_cap_paces_what_is_sent),
        cmocka_unit_test(every_request_finishes_exactly_once_whatever_comes_back),
        cmocka_unit_test(urgent_goes_first_and_background_last),
        cmocka_unit_test(background_is_paced_and_stays_within_the_window_of_its_node),
        cmocka_unit_test(background_keeps_out_of_the_way_with_every_try_and_is_not_counted),
        cmocka_unit_test(every_class_carries_a_payload_of_its_full_size),
        cmocka_unit_test(retries_that_fall_due_together_go_out_in_small_bursts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
