/* The reports' own number formatting, against printf. */
#include "support/unit.h"
#include "ui/report/buffer.h"

#include <float.h>
#include <inttypes.h>

static struct buffer buffer;

static void expect_added(const char *expected)
{
    buffer_add_char(&buffer, '\0');
    assert_string_equal(buffer.bytes, expected);
    buffer.length = 0;
}

static void compare_whole(uint64_t value)
{
    buffer_add_whole(&buffer, value);
    expect_added(text_of("%" PRIu64, value).s);
}

static void compare_real(double value, int precision)
{
    buffer_add_fixed(&buffer, value, precision);
    expect_added(text_of("%.*f", precision, value).s);
    buffer_add_significant(&buffer, value, MAX(precision, 1));
    expect_added(text_of("%.*g", MAX(precision, 1), value).s);
}

static void compare_around(double value, int precision)
{
    compare_real(nextafter(value, -INFINITY), precision);
    compare_real(value, precision);
    compare_real(nextafter(value, INFINITY), precision);
}

TEST(whole_numbers_are_exact)
{
    uint64_t seed = 1;
    buffer_add_whole(&buffer, UINT64_MAX);
    expect_added("18446744073709551615");
    for (int round = 0; round < 100000; round++)
        compare_whole(random_magnitude(&seed));
}

TEST(reals_at_the_edges_come_out_as_printf_has_them)
{
    static const double edges[] = {0, -0.0, 0.5, 2.5, -9.2, 0x1p52, 0x1p64, DBL_MIN, DBL_MAX, NAN};
    for (int precision = 0; precision <= MOST_DIGITS; precision++) {
        for (size_t i = 0; i < COUNT_OF(edges); i++)
            compare_around(edges[i], precision);
        for (int exponent = -30; exponent <= 40; exponent++)
            for (int nines = 1; nines <= 17; nines++) {
                compare_around(pow(10, exponent) * (1 - pow(10, -nines)), precision);
                compare_around(pow(10, exponent) * (1 - pow(10, -nines) / 2), precision);
            }
    }
}

TEST(any_real_comes_out_as_printf_has_it)
{
    uint64_t seed = 2;
    for (int round = 0; round < 50000; round++) {
        int precision = (int)random_below(&seed, MOST_DIGITS + 1);
        uint64_t bits = random_next(&seed);
        double any, count = (double)random_magnitude(&seed);
        memcpy(&any, &bits, sizeof any);
        compare_real(any, precision);
        compare_real(count, precision);
        compare_real(count / (double)random_magnitude(&seed), precision);
    }
}

TEST(reals_halfway_between_two_roundings_come_out_as_printf_has_them)
{
    uint64_t seed = 3;
    for (int round = 0; round < 50000; round++) {
        int precision = (int)random_below(&seed, MOST_DIGITS + 1);
        double half = (double)random_below(&seed, (uint64_t)pow(10, precision)) + 0.5;
        compare_around(half / pow(10, precision), precision);
        compare_around(half * pow(10, (double)random_below(&seed, 30) - 20), precision);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_numbers_are_exact),
        cmocka_unit_test(reals_at_the_edges_come_out_as_printf_has_them),
        cmocka_unit_test(any_real_comes_out_as_printf_has_it),
        cmocka_unit_test(reals_halfway_between_two_roundings_come_out_as_printf_has_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
