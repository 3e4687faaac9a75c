/*
 * What a recorder remembers of one subnet's links and hosts, as plain data. All times are by the
 * wall clock, every list is in order of time, and all text has been cleaned.
 */
#pragma once

#include "core/base/hostlist.h"
#include "core/findings/kinds.h"

/* Trends and "third time this month" need this much history, however short the period is. */
#define HISTORY_LOOKBACK (31 * DAY)

enum { PLACE_SIZE = 64, LABEL_SIZE = DESCRIPTION_SIZE + 24, EITHER_END = -1 };

struct stretch {
    micros since, until;
};

struct link_end {
    struct port_key key;         /* GUID 0 if the end is not known */
    char name[DESCRIPTION_SIZE]; /* the node's, as it was last shown */
    char label[LABEL_SIZE]; /* as `port_label` gives it, and so the same for a cable's planes */
    char host[DESCRIPTION_SIZE]; /* empty for a switch */
    char panel[16];              /* the port's label on the front panel, or empty */
    char rack[PLACE_SIZE];       /* or empty */
};

/* A serial that was read at one end. A cable with separate modules has another at each end. */
struct cable_record {
    micros since; /* when it was plugged in, as nearly as that is known; it stays until the next */
    int end;
    char serial[ATTRIBUTE_TEXT_SIZE];
};

/* The growth of the physical error counters at one end, within an hour or across a gap. */
struct error_record {
    micros first, last;
    uint64_t count;
    int end;
};

enum outage_cause {
    OUTAGE_DROP,     /* nobody meant it, or nothing is known yet */
    OUTAGE_REBOOT,   /* the host or switch at one end went down as a whole, and came back */
    OUTAGE_MEANT,    /* somebody disabled or reset the port */
    OUTAGE_RECABLED, /* it came back with another cable, or one of its ports with another peer */
};

/* Both ends of a link share one record. Drops that only a counter showed have no length. */
struct outage_record {
    micros since, until; /* `until` is NEVER while the link is down */
    uint32_t count;      /* how many times the link went down */
    enum outage_cause cause;
};

/* A finding that stood on either end as a warning or an error, or as a part of one. */
struct episode_record {
    micros since, until; /* `until` is NEVER while it lasts */
    enum finding_kind kind;
    enum severity severity;
    int end;
};

/* The ratios are in the order of `enum ber`. */
enum gauge {
    GAUGE_RAW_RATIO,
    GAUGE_EFFECTIVE_RATIO,
    GAUGE_SYMBOL_RATIO,
    GAUGE_RX_POWER, /* dBm */
    GAUGE_TX_POWER,
    GAUGE_TEMPERATURE, /* C */
    GAUGE_COUNT,
};

static inline bool gauge_is_ratio(enum gauge gauge)
{
    return gauge <= GAUGE_SYMBOL_RATIO;
}

static inline bool gauge_is_light(enum gauge gauge)
{
    return gauge == GAUGE_RX_POWER || gauge == GAUGE_TX_POWER;
}

/* An hour's reading, which holds until the next; or the mean of a day in UTC, dated at its noon. */
struct gauge_sample {
    micros time;
    float value; /* a ratio is 0 if there was no error */
};

/* A series may be left out for a link that has no other record, unless `series_may_matter`. */
struct gauge_series {
    enum gauge gauge;
    int end, lane;    /* the lane counts from 0, and is 0 for all but light */
    float low, high;  /* the latest limits; NaN where there is none */
    micros last_read; /* the last sample held until then */
    VECTOR(struct gauge_sample) samples;
    size_t daily_count; /* so many of the first samples are daily means */
};

struct link_records {
    struct link_end ends[2];
    micros first_seen; /* 0 if it is not known */
    micros retired;    /* when one of its ports got another peer, or it was forgotten; else 0 */
    VECTOR(struct cable_record) cables; /* all that it ever had */
    VECTOR(struct error_record) errors;
    VECTOR(struct outage_record) outages;
    VECTOR(struct episode_record) episodes;
    VECTOR(micros) passes; /* of --verify */
    VECTOR(struct gauge_series) series;
};

struct reboot_record {
    char host[DESCRIPTION_SIZE];
    micros since, until;
};

/*
 * The reader gives all that overlaps the period or the HISTORY_LOOKBACK before its end. It lists
 * every link, sound ones too. All zeros is empty.
 */
struct history_records {
    char subnet[PLACE_SIZE];        /* empty where the folder has only one */
    bool is_made_up;                /* by the demo */
    VECTOR(struct stretch) watched; /* all that the store has; they do not overlap */
    VECTOR(struct link_records) links;
    VECTOR(struct reboot_record) reboots;
};

/* Gives NULL if the link has had none. */
const struct outage_record *last_outage(const struct link_records *link);
/* Gives the end's place in the list, or -1. A host matches with or without its domain. */
long link_end_find(const hostlist *hosts, const struct link_end *end);

/* Leaves the records as they stood at that time, for a replay or a clock that was ahead. */
void history_records_cut(struct history_records *records, micros until);

void history_records_release(struct history_records *records);

/*
 * Whether a series could give a forecast or be near its limit, so that its samples are worth
 * reading. `least` and `most` bound its values, or its daily means, over the lookback.
 */
bool series_may_matter(enum gauge gauge, float least, float most, float low, float high);
