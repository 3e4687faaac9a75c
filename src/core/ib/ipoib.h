/* The rate codes of multicast groups, as the subnet manager compares them. */
#pragma once

#include "core/reading.h"

enum {
    DEFAULT_PKEY = 0x7FFF,
    FULL_MEMBER = 0x8000,
    RESERVED_RATE = 1,
    DEFAULT_GROUP_RATE = 3,
    DEFAULT_GROUP_MTU = 4
};

/* 0 for a code that is no rate. */
double rate_gbps(unsigned code);
/* The code of a link's rate; 0 if that is not known. */
unsigned rate_of_link(unsigned width, unsigned speed);
/* Whether a port at the one rate is refused by a group at the other. */
bool rate_is_below(unsigned port_code, unsigned group_code);
/* The default partition's broadcast group, or NULL. */
const struct group *groups_default(const struct groups *groups);

/* A port's place in a partition. Two limited members cannot reach each other. */
enum membership { MEMBER_FULL, MEMBER_LIMITED, MEMBER_NONE };

/* Recordings store these words. */
static inline const char *membership_name(enum membership membership)
{
    static const char *const names[] = {"full", "limited", "none"};
    return names[membership];
}
