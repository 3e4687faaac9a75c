/*
 * Counts what each of OpenSM's messages says. A message is known by how it begins, since the rest
 * may be a node's description, which any host can set.
 */
#pragma once

#include "probe/import/opensm/log_sums.h"

/* A message is cut if it is known and lacks its end, which a mail may have put on the next line. */
enum message_outcome { MESSAGE_UNKNOWN, MESSAGE_CUT, MESSAGE_READ };

/* One timeout takes several lines, and an excerpt may have any of them. */
enum timeout_line { SEND_ERROR, MAD_ERROR, GET_ERROR, TIMEOUT_LINE_COUNT };

/* What the messages have said so far. All zeros is the start of a log. */
struct log_state {
    micros now; /* The caller sets this and the level before each message. */
    unsigned level;
    struct log_sums sums;
    struct log_tally timeout_lines[TIMEOUT_LINE_COUNT];
    uint64_t placed_timeouts;
    struct u64_map traps;                     /* from a tally to its `struct awaiting_traps` */
    VECTOR(struct awaiting_traps *) awaiting; /* those with a count, the latest last */
    uint64_t dumped_switch;                   /* the GUID of the one whose path comes next */
    bool is_starting, has_traps, has_swept, is_standby;
    bool has_swept_traps; /* A sweep has ended since the last trap 128. */
};

bool log_message_is_known(char *text);
/* It is true of a message that only OpenSM would begin so, and which therefore needs no heading. */
bool log_message_stands_alone(char *text);
/* Counts nothing unless the outcome is MESSAGE_READ, so a longer text may be tried again. */
enum message_outcome log_message_read(struct log_state *state, char *text);
/* Takes a message that stays cut. It is false if what the message had to say is lost. */
bool log_message_read_cut(struct log_state *state, char *text);
/* Completes the sums after the last message, and releases the rest of the state. */
void log_messages_end(struct log_state *state);
