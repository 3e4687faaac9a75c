/* Words an isolation, and writes the commands for it. */
#pragma once

#include "core/query/isolation.h"

enum port_command { COMMAND_DISABLE, COMMAND_ENABLE };

/* Scripts see "safe", "risky", "cuts_off" or "disabled". */
const char *isolation_verdict_name(enum isolation_verdict verdict);
/* "The link is safe to disable: 31 of 32 uplinks remain on leaf02." */
struct text isolation_sentence(const struct isolation *isolation);
/* Says where the commands are to be run, and what they need, in a sentence that ends in a colon. */
struct text isolation_instruction(const struct fabric *fabric, const struct isolation *isolation);
/* The line for one plane of the isolation's `end`. It has no text that another host chose. */
struct text isolation_command(const struct fabric *fabric, const struct isolation *isolation,
                              const struct port *plane, enum port_command command);
