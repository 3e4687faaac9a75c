/* Takes a line of OpenSM's apart: of its own log, of syslog or the journal, or of grep's output. */
#pragma once

#include "core/base/base.h"

enum { LEVEL_ERROR = 0x01 };

struct log_line {
    bool has_time;
    int month, day, seconds; /* January is month 0 */
    bool is_opensm;          /* It has OpenSM's heading, or its tag in syslog. */
    unsigned level;          /* 0 if it is not given */
    char *message;           /* what follows the heading; the whole line if it has none */
};

struct log_line log_line_parse(char *line);
/* Gives what follows the "function_name: " that begins a message, or else the message. */
char *log_past_function(char *message);
