#include "core/ib/fans.h"

#include <stdlib.h>
#include <string.h>

enum { DIGITS = 4 };

static_assert(MAX_FANS * DIGITS < ATTRIBUTE_TEXT_SIZE, "all fans fit in one attribute");

struct attribute_value fans_pack(const struct fans *fans)
{
    struct text text = {0};
    for (int fan = 0; fans->present >> fan; fan++) {
        if (!(fans->present >> fan & 1))
            text_add(&text, "----");
        else if (fans->known >> fan & 1)
            text_add(&text, "%04x", fans->rpm[fan]);
        else
            text_add(&text, "????");
    }
    struct attribute_value value = {FAN_SPEEDS, .text = ""};
    text_copy(value.text, sizeof value.text, text.s);
    return value;
}

struct fans fans_unpack(const char *text)
{
    struct fans fans = {0};
    size_t count = MIN(strlen(text) / DIGITS, MAX_FANS);
    for (size_t fan = 0; fan < count; fan++) {
        char digits[DIGITS + 1] = "";
        memcpy(digits, text + fan * DIGITS, DIGITS);
        if (digits[0] != '-')
            fans.present |= 1U << fan;
        if (strspn(digits, "0123456789abcdef") == DIGITS) {
            fans.known |= 1U << fan;
            fans.rpm[fan] = (uint16_t)strtoul(digits, NULL, 16);
        }
    }
    return fans;
}
