/* How a page cuts text that does not fit. */
#include "support/unit.h"
#include "ui/page.h"

static void check_cell(int width, enum align align, const char *text, const char *expected)
{
    struct page page = {.width = 80};
    page_cell(&page, STYLE_PLAIN, width, align, text);
    assert_string_equal(page.lines.items[0].bytes.items, expected);
    page_release(&page);
}

TEST(a_cell_is_never_cut_within_a_number_or_before_its_unit)
{
    check_cell(23, ALIGN_LEFT, "stalls 9 ports, job 8812", "stalls 9 ports, job~   ");
    check_cell(24, ALIGN_LEFT, "plane 3: bad cable, 40 errors/s", "plane 3: bad cable~     ");
    check_cell(8, ALIGN_LEFT, "retransmissions", "retrans~");
    check_cell(10, ALIGN_PORT, "a long switch/17", "a long~/17");
}

TEST(a_page_that_is_cut_says_so_within_its_width)
{
    struct page page = {.width = 11};
    page_paragraph(&page, 0, STYLE_PLAIN, "Drain gpu19 and reseat it");
    page_cut(&page, 3);
    assert_string_equal(page.lines.items[2].bytes.items, "it");
    page_cut(&page, 1);
    assert_int_equal(page.lines.count, 1);
    assert_string_equal(page.lines.items[0].bytes.items, "Drain ~");
    page_release(&page);
}

/* curses reads the byte after the text that it is given. */
TEST(a_line_of_any_length_has_a_nul_after_it)
{
    struct page page = {.width = 300};
    for (size_t length = 1; length <= 300; length++) {
        page_put(&page, STYLE_PLAIN, "x");
        assert_true(page.lines.items[0].bytes.capacity > length);
        assert_int_equal(strlen(page.lines.items[0].bytes.items), length);
    }
    page_release(&page);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_is_never_cut_within_a_number_or_before_its_unit),
        cmocka_unit_test(a_page_that_is_cut_says_so_within_its_width),
        cmocka_unit_test(a_line_of_any_length_has_a_nul_after_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
