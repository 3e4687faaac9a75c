/* A switch's fans, by the numbers of their tachometers, and their form as one attribute. */
#pragma once

#include "core/ib/attributes.h"

enum { MAX_FANS = 16 };

struct fans {
    uint16_t present, known; /* a bit for each fan that there is, and whose speed has been read */
    uint16_t rpm[MAX_FANS];
};

/* A fan takes four characters: its speed in hexadecimal, "????" if unread, or "----" if absent. */
struct attribute_value fans_pack(const struct fans *fans);
struct fans fans_unpack(const char *text);
