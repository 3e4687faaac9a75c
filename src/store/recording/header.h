/*
 * What a recording says of itself: which counters and attributes it holds, by name. Records refer
 * to them by their place here, so a file stays readable when our tables grow or change order.
 */
#pragma once

#include "core/reading.h"
#include "store/recording/streams.h"

/* With this many, a bit for each counter of both banks still fits in a sample's mask. */
enum { MOST_COUNTERS = 31, MOST_ATTRIBUTES = 4096, DECLARED_NAME_SIZE = 64 };

/* A counter's growth is guessed from nothing, from time, or from BY_FIRST_COUNTER plus a place. */
enum { NO_GUIDE, BY_TIME, BY_FIRST_COUNTER };

struct declared_counter {
    char name[DECLARED_NAME_SIZE];
    uint8_t narrow_bits, guide;
    enum counter counter;
    uint8_t opposite;  /* 1 plus the place that counts the same at the link's other end, or 0 */
    bool equals_guide; /* It is guessed to grow by as much as its guide, and not in proportion. */
};

struct declared_attribute {
    char name[DECLARED_NAME_SIZE], unit[DECLARED_NAME_SIZE];
    uint8_t type;
    enum attribute attribute;
};

struct header {
    int counter_count;
    struct declared_counter counters[MOST_COUNTERS];
    VECTOR(struct declared_attribute) attributes;
    bool has_relative_keys; /* a fact's key is stored as its difference from the last one's */
    bool is_compact;        /* It has version 3's coding: numbered keys, peers and usual misses. */
    uint32_t equal_to_guides; /* the places that have `equals_guide` */
};

/* Declares this program's own tables, each row in its place. */
void header_declare_own(struct header *header);
/* Writes the header, or reads it in place of what it held. */
void header_code(struct header *header, struct streams *streams);
void header_release(struct header *header);

/* These convert between sets of counters and sets of their places. */
uint32_t header_places(const struct header *header, counter_set counters);
counter_set header_counters(const struct header *header, uint32_t places);
