/* What a subnet manager's log says, summed by event and place. */
#pragma once

#include "core/ib/path.h"

/* Recordings store these numbers. */
enum log_event {
    LOG_PERIOD, /* It counts the log's messages, and its place is the subnet manager's port. */
    LOG_LINK_DOWN,
    LOG_PORT_REMOVED,
    LOG_TRAP_128,
    LOG_TRAP_129,
    LOG_TRAP_130,
    LOG_TRAP_131,
    LOG_KEY_TRAP,
    LOG_TIMEOUT,
    LOG_UNKNOWN_PEER,
    LOG_JOIN_REFUSED,
    LOG_GROUP_ABSENT,
    LOG_SM_PORT_DOWN,
    LOG_SETUP_FAILED,
    LOG_DUPLICATE_GUID,
    LOG_OTHER_ERROR,
    LOG_SM_EXITED,
    LOG_EVENT_COUNT
};

enum { LOG_TEXT_SIZE = 65 };

/* The times are those of `log_time_of`. Lines that have none are numbered from 1 instead. */
struct log_tally {
    uint64_t count;
    uint64_t harmless; /* those of them that are no sign of trouble */
    micros first, last;
    micros recovered; /* when the log last said that the trouble was over */
};

/* A member that the log does not give is 0. */
struct log_place {
    uint64_t guid; /* a port's or a switch's */
    uint16_t lid;
    uint8_t port;  /* of a switch */
    bool is_start; /* The GUID and the LID are the subnet manager's, where the path starts. */
    struct path path;
};

struct log_entry {
    uint8_t event; /* enum log_event */
    uint16_t code; /* OpenSM's number for the error, where an event has several */
    struct log_place place;
    struct log_tally tally;
    char name[LOG_TEXT_SIZE];   /* the node's description */
    char detail[LOG_TEXT_SIZE]; /* a group's MGID, or how a message begins */
};

void log_tally_add(struct log_tally *sum, const struct log_tally *more);

/*
 * A log gives the time on its host's wall, with no year and no zone. The result is in the year that
 * fits the time `before`, which may be 0. It serves only to order and print. January is month 0.
 */
micros log_time_of(int month, int day, int seconds, micros before);
/* "from Jun 17 17:21:28 to Jun 18 02:00:00" or "at Jun 17 17:21:28"; empty if it has no times. */
struct text log_times_text(const struct log_tally *tally);
/* The month whose short name begins the text, or -1. */
int log_month_named(const char *text);
