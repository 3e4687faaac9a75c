/* How much of the fabric a verdict rests on. */
#pragma once

#include "core/query/selection.h"

struct coverage {
    size_t links;           /* the selected cables that have a link */
    size_t bit_errors_read; /* those of which it is known, at both ends, whether errors grow */
};

/* Files and this host's own ports give no bit errors over time, so nothing is said of them. */
bool coverage_applies(const struct fabric *fabric);
struct coverage coverage_of(const struct fabric *fabric, const struct selection *selection);

/* One port of each selected cable that has a link passes this test. */
bool coverage_counts_cable(const struct selection *selection, const struct port *port);
/* So does each selected adapter and chassis. A list of hosts selects no switch. */
bool coverage_counts_node(const struct selection *selection, const struct node *node);

/* Each plane that has a link counts, so ONE_END_READ also stands for only some planes. */
enum ends_read { NO_END_READ, ONE_END_READ, BOTH_ENDS_READ };

enum ends_read cable_bit_errors_read(const struct port *port);
/* A copper cable has no light, and is read once it is known to be one. */
enum ends_read cable_modules_read(const struct port *port);

/* Whether some selected link's device tells of its modules, and has not told of that one yet. */
bool coverage_awaits_modules(const struct fabric *fabric, const struct selection *selection);
/* With --expect-firmware, the nodes whose version is not known, unless they are silenced. */
size_t coverage_unread_firmware(const struct fabric *fabric, const struct selection *selection);
