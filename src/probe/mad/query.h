/* A query says what to ask, and an address says which node to ask. */
#pragma once

#include "probe/mad/transport.h"

/* The engine reads this at each try, so a waiting request follows a change of path or LID. */
struct address {
    struct path path;
    uint16_t lid;
    uint8_t sl;
    struct destination redirect; /* where the node has asked us to send instead; LID 0 if nowhere */
    enum mad_class redirected;   /* the class that it asked that for */
    uint64_t guid;               /* the port's, which chooses the M_Key; 0 if not known */
};

enum priority {
    PRIORITY_NORMAL,
    PRIORITY_URGENT,     /* goes ahead of what is waiting */
    PRIORITY_BACKGROUND, /* goes when nothing else is waiting, and takes nobody's place */
    PRIORITY_UNPACED,    /* a GMP of the background that goes as fast as a sweep's would */
};

struct query {
    enum mad_class mad_class;
    uint16_t attribute;
    uint32_t modifier;
    uint8_t port_select; /* of a counter query */
    uint8_t beyond;      /* go one hop past the path, out of this port */
    uint8_t tries;       /* 0 for the engine's own number */
    bool is_set;
    enum priority priority;
    micros *response_time;   /* of whoever answers, if not the channel's node; it must not move */
    uint64_t component_mask; /* of an SA query */
    const uint8_t *payload;  /* the class's `data_size` bytes, which the engine copies; or NULL */
    uint64_t beyond_guid;    /* of the port that is expected there; 0 if not known */
};
