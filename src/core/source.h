/*
 * What may be asked of a source of readings. This is how the screen steers a probe without knowing
 * it: answers come back as readings. A source leaves NULL what it cannot do.
 */
#pragma once

#include "core/model/events.h"
#include "core/reading.h"

enum { MAX_WATCHED_PORTS = 10, MAX_ROUTES = 16, SWEEPS_CLOSE = 6, MAX_WANTED_BLOCKS = 500 };

/* The entries for LIDS_A_BLOCK LIDs in a switch's forwarding table. */
struct table_block {
    uint64_t guid;
    uint16_t block;
};

/* The ends of some routes: one pair for each rail between two hosts. */
struct route_ends {
    size_t count;
    struct port_key from[MAX_ROUTES], to[MAX_ROUTES];
};

enum playback { PLAY_PAUSE, PLAY_FASTER, PLAY_SLOWER, PLAY_STEP, PLAY_SKIP_SECONDS, PLAY_LATEST };

/* All of a recording, as far as it has been looked through. Its times count from 1970. */
struct timeline {
    micros first, last;
    VECTOR(struct event) events; /* the oldest first */
};

enum action_kind {
    ACTION_SET_ENABLED,
    ACTION_RETRAIN,
    ACTION_DISABLE,
    ACTION_ENABLE,
    ACTION_CLEAR,
    ACTION_RESTORE, /* enables all that both ends support, retrains, and tells what came of it */
};

/* A change to the fabric. Clearing takes in both ends of the port's link. */
struct action {
    enum action_kind kind;
    struct port_key port;
    enum link_property property; /* these two for ACTION_SET_ENABLED */
    unsigned enabled;
};

/* What PortInfo can enable of `wanted`: SDR is never off, and FDR10 is not its to change. */
static inline unsigned action_complete_mask(enum link_property property, unsigned wanted,
                                            const struct lanes *now)
{
    return property == WIDTH ? wanted
                             : (wanted & ~SPEED_FDR10) | (now->enabled & SPEED_FDR10) | SPEED_SDR;
}

/* "0.5" seconds, within what a sweep's delay may be. */
bool parse_delay(const char *text, micros *delay, struct text *error);

struct source {
    void (*close)(struct source *source);
    void (*set_delay)(struct source *source, micros delay);
    /* Starts a sweep as soon as the current one ends, and marks it `requested`. */
    void (*sweep_now)(struct source *source);
    /* Reads these ports closely, in place of those watched before. */
    void (*watch)(struct source *source, const struct port_key *ports, size_t count);
    /* Keeps reading the forwarding tables along these routes, in place of those before. */
    void (*trace)(struct source *source, const struct route_ends *ends);
    /* Reads every switch's forwarding table, once. */
    void (*check_routes)(struct source *source);
    /* Reads these blocks as the budget of SMPs allows, in place of those not yet asked for. */
    void (*read_blocks)(struct source *source, const struct table_block *blocks, size_t count);
    /* This port has a finding, and so deserves a closer look for a sweep or two. */
    void (*suspect)(struct source *source, struct port_key port);
    /* These two are NULL without --allow-writes. How an action went comes back as a note. */
    bool (*may_act)(struct source *source, const struct action *action, struct text *refusal);
    bool (*act)(struct source *source, const struct action *action, struct text *refusal);
    /* `amount` is for the last two, and may be negative. */
    void (*play)(struct source *source, enum playback command, int amount);
    /* Where a recording stands, for the header. The screen may have arrived before a seek has. */
    struct text (*position)(struct source *source, bool has_arrived);
    /* Goes to the first sweep at or after a time that was typed, or was taken from the timeline. */
    bool (*go_to)(struct source *source, const char *time, struct text *error);
    const struct timeline *timeline;
    bool is_seeking; /* the readings that come now only lead up to the moment that is wanted */
    micros sought;   /* that moment */
    bool is_close;   /* the last sweep is one of the SWEEPS_CLOSE before it, or fewer */
    bool is_present; /* a recording that is being written, and it is at its end */
};
