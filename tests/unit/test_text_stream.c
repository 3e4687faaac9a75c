/* Text files that are read a part at a time. */
#include "base/text_file.h"
#include "support/unit.h"

#include <stdio.h>

enum { START = 1000, LINES = 40000, MOST_HELD = 256 << 10 };

static struct text_file open_streamed(const struct text *path, struct text *error)
{
    struct text_file file;
    assert_true(text_file_open_start(&file, path->s, START, MAX_SETTINGS_BYTES, error));
    assert_true(file.has_more);
    file.is_streamed = true;
    return file;
}

TEST(every_line_comes_whole_and_once_in_flat_memory)
{
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    uint64_t seed = 1;
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    for (long line = 1; line <= LINES; line++) {
        for (int nul = 0; line == LINES / 2 && nul < 100000; nul++)
            fputc('\0', out);
        fprintf(out, "%*ld%s", (int)random_below(&seed, 20), line,
                line < LINES ? endings[random_below(&seed, COUNT_OF(endings))] : "");
    }
    fclose(out);
    struct text path = scratch_bytes(bytes, size), error;
    struct text_file file = open_streamed(&path, &error);
    for (char *line; (line = text_file_next(&file));)
        assert_string_equal(line, text_of("%ld", file.line).s);
    assert_int_equal(file.line, LINES);
    assert_true(!file.has_failed && file.capacity < MOST_HELD);
    text_file_close(&file);
    free(bytes);
}

TEST(an_endless_line_stops_the_stream_with_its_cause)
{
    size_t size = (size_t)2 * MAX_LINE_BYTES;
    char *bytes = memset(allocate(size, 1), 'a', size);
    bytes[1] = '\n';
    struct text path = scratch_bytes(bytes, size), error;
    struct text_file file = open_streamed(&path, &error);
    assert_string_equal(text_file_next(&file), "a");
    assert_null(text_file_next(&file));
    assert_true(file.has_failed);
    assert_contains(error.s, "longer than the limit");
    text_file_close(&file);
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_line_comes_whole_and_once_in_flat_memory),
        cmocka_unit_test(an_endless_line_stops_the_stream_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
