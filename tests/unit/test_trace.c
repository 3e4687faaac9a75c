/* The lines of --trace, and the limit of its file. */
#include "app/trace_file.h"
#include "probe/mad/mad_header.h"
#include "probe/mad/smp.h"
#include "support/unit.h"

#include <endian.h>
#include <sys/stat.h>

static const struct address address = {.lid = 7};

TEST(a_key_is_erased_wherever_a_reply_holds_it)
{
    const struct query query = {SMP_BY_LID, SMP_NODE_INFO};
    const uint64_t key = 0x5EC4E75EC4E70001U;
    char line[TRACE_LINE_SIZE];
    for (size_t offset = 1; offset + sizeof key <= mad_classes[SMP_BY_LID].data_size; offset++) {
        struct packet reply = {0};
        uint8_t *data = mad_header_data(&reply, &query);
        data[0] = 0xAB;
        memcpy(data + offset, &(uint64_t){htobe64(key)}, sizeof key);
        struct traced_try traced = {TRY_ANSWERED, "a/1",  3 * SECOND, 45, &reply,
                                    &address,     &query, 2,          key};
        trace_line(line, &traced, SECOND);
        assert_string_equal(
            line, "2.000000 a/1 0x01 Get 0x0011 0x0 lid=7 2 answered 0x0000 45 reply=ab\n");
    }
}

TEST(a_file_ends_at_its_limit_and_says_so_once)
{
    enum { LIMIT = 4096, NOTES = 300 };
    struct text path = scratch_file(""), warning;
    struct ev_loop *loop = ev_loop_new(EVFLAG_AUTO);
    struct trace_file trace;
    struct query query = {SMP_BY_LID, SMP_NODE_INFO};
    struct traced_try traced = {TRY_TIMED_OUT, "a/1", .address = &address, .query = &query};
    assert_true(trace_file_open(&trace, loop, &(struct trace_request){path.s, LIMIT}, &warning));
    trace_file_add(&trace, &traced);
    assert_true(trace_file_flush(&trace, &warning));
    for (int i = 0; i < LIMIT; i++)
        trace_file_add(&trace, &traced);
    assert_false(trace_file_flush(&trace, &warning));
    assert_contains(warning.s, "its limit");
    assert_true(trace_file_close(&trace, &warning));
    struct stat status;
    assert_int_equal(stat(path.s, &status), 0);
    assert_in_range(status.st_size, LIMIT, LIMIT + NOTES);
    ev_loop_destroy(loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_is_erased_wherever_a_reply_holds_it),
        cmocka_unit_test(a_file_ends_at_its_limit_and_says_so_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
