#include "ui/report/buffer.h"

#include "core/base/text.h"

#include <math.h>
#include <stdlib.h>

enum { SPILL_SIZE = 128 * 1024 };

/* Those that a double holds exactly. */
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* With a point before the last `decimals` digits. */
static void add_digits(struct buffer *buffer, uint64_t digits, int decimals)
{
    char text[32], *const end = text + sizeof text, *first = end;
    for (int place = 0; place < decimals; place++, digits /= 10)
        *--first = '0' + digits % 10;
    if (decimals)
        *--first = '.';
    do
        *--first = '0' + digits % 10;
    while (digits /= 10);
    buffer_add_bytes(buffer, first, end - first);
}

void buffer_add_whole(struct buffer *buffer, uint64_t value)
{
    if (value < 10)
        buffer_add_char(buffer, '0' + value);
    else
        add_digits(buffer, value, 0);
}

/*
 * The whole number nearest to value * 10^shift; false if that is in doubt. The product is rounded
 * once, which can bring it onto a half but never across one.
 */
static bool round_shifted(double value, int shift, uint64_t *nearest)
{
    if (signbit(value) || abs(shift) >= (int)COUNT_OF(powers_of_ten))
        return false;
    double shifted = shift < 0 ? value / powers_of_ten[-shift] : value * powers_of_ten[shift];
    if (!isless(shifted, 0x1p52))
        return false;
    uint64_t below = (uint64_t)shifted;
    double fraction = shifted - (double)below;
    *nearest = below + (fraction > 0.5);
    return fraction != 0.5;
}

void buffer_add_fixed(struct buffer *buffer, double value, int decimals)
{
    uint64_t digits;
    assert(decimals >= 0 && decimals <= MOST_DIGITS);
    if (round_shifted(value, decimals, &digits))
        add_digits(buffer, digits, decimals);
    else
        buffer_add(buffer, text_of("%.*f", decimals, value).s);
}

static void add_trimmed_digits(struct buffer *buffer, uint64_t digits, int decimals)
{
    for (; decimals && digits % 10 == 0; decimals--)
        digits /= 10;
    add_digits(buffer, digits, decimals);
}

/* False, with nothing added, for the few values that are better left to printf. */
static bool add_rounded(struct buffer *buffer, double value, int precision)
{
    if (!isnormal(value) || value < 0)
        return false;
    int exponent = (int)floor(log10(value)), shift = precision - 1 - exponent;
    uint64_t digits;
    /* At either end of a decade, the logarithm or the rounding may have changed the exponent. */
    if (!round_shifted(value, shift, &digits) || (double)digits <= powers_of_ten[precision - 1] ||
        (double)digits >= powers_of_ten[precision])
        return false;
    if (exponent >= -4 && exponent < precision) {
        add_trimmed_digits(buffer, digits, shift);
        return true;
    }
    add_trimmed_digits(buffer, digits, precision - 1);
    buffer_add(buffer, exponent < 0 ? "e-" : "e+");
    buffer_add_char(buffer, '0' + abs(exponent) / 10);
    buffer_add_char(buffer, '0' + abs(exponent) % 10);
    return true;
}

void buffer_add_significant(struct buffer *buffer, double value, int digits)
{
    assert(digits >= 1 && digits <= MOST_DIGITS);
    if (!signbit(value) && value < powers_of_ten[digits] && value == floor(value))
        buffer_add_whole(buffer, (uint64_t)value);
    else if (!add_rounded(buffer, value, digits))
        buffer_add(buffer, text_of("%.*g", digits, value).s);
}

void buffer_spill(struct buffer *buffer, FILE *out)
{
    if (buffer->length < SPILL_SIZE)
        return;
    fwrite(buffer->bytes, 1, buffer->length, out);
    buffer->length = 0;
}

void buffer_finish(struct buffer *buffer, FILE *out)
{
    if (buffer->length)
        fwrite(buffer->bytes, 1, buffer->length, out);
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
