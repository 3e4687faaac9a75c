/*
 * What is written to a history. An entry gives the whole present state of one record, and replaces
 * any earlier one with the same start, so writing it twice does no harm.
 */
#pragma once

#include "core/history/records.h"
#include "core/ib/counters.h"

/* A history keeps this much. */
#define HISTORY_KEPT_FOR (400 * DAY)

enum entry_kind {
    ENTRY_LINK,
    ENTRY_RETIRED, /* time */
    ENTRY_CABLE,
    ENTRY_ERRORS,
    ENTRY_OUTAGE,
    ENTRY_EPISODE,
    ENTRY_GAUGES,
    ENTRY_PASS, /* time */
    /* The kinds from here on are of no link. */
    ENTRY_REBOOT,
    ENTRY_WATCHED,
    ENTRY_TOTALS,
    ENTRY_CLOCK_STEP,
    ENTRY_END, /* The entries so far agree with each other, and are to be kept all or none. */
    ENTRY_KIND_COUNT,
};

/* The values of one end, with a place for each lane of the light. */
enum gauge_slot {
    SLOT_RATIOS = 0,
    SLOT_RX_POWER = GAUGE_RX_POWER,
    SLOT_TX_POWER = SLOT_RX_POWER + MODULE_LANES,
    SLOT_TEMPERATURE = SLOT_TX_POWER + MODULE_LANES,
    SLOT_COUNT,
};

/* Whatever was not read is NaN. */
struct gauges {
    micros time;
    int end;
    float value[SLOT_COUNT];
    float low[GAUGE_COUNT], high[GAUGE_COUNT];
};

/* These counters' totals tell what happened while nobody watched. */
#define REMEMBERED_COUNTERS (PHYSICAL_COUNTERS | COUNTER_BIT(LINK_DOWNED) | COUNTER_BIT(XMIT_DATA))

/* How far a port's counters have been accounted for. */
struct port_totals {
    struct port_key key;
    micros time;
    uint32_t uncounted_drops; /* They are on record, and LinkDownedCounter has yet to show them. */
    uint64_t value[XMIT_DATA + 1];
};

struct entry {
    enum entry_kind kind;
    struct link_id link;
    union {
        struct {
            micros seen;
            struct link_end ends[2];
        } description;
        micros time;
        struct cable_record cable;
        struct error_record errors;
        struct outage_record outage;
        struct episode_record episode;
        struct gauges gauges;
        struct reboot_record reboot;
        struct stretch watched;
        struct port_totals totals;
        /* The times within `wrong` were given by a clock that has now been corrected. */
        struct {
            struct stretch wrong;
            micros step;
        } clock;
    };
};

/* An entry lasts only for the call. */
struct entry_sink {
    void (*accept)(void *context, const struct entry *entry);
    void *context;
};

/* Gives how many of an entry's first bytes have a meaning. */
size_t entry_size(enum entry_kind kind);

struct gauges gauges_unread(micros time, int end);
int gauge_slot(enum gauge gauge, int lane);
int gauge_lanes(enum gauge gauge);
