/* Rates, load, congestion ratio and stall time, from what a port counted. NaN means not known. */
#pragma once

#include "core/model/fabric.h"

#include <math.h>

enum scope { SCOPE_INTERVAL, SCOPE_MARK, SCOPE_LIFETIME, SCOPE_COUNT };

#define UNKNOWN_FIGURES ((struct figures){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN})

/* Its counters were read once, but not in the last sweep. */
bool port_is_stale(const struct fabric *fabric, const struct port *port);
/* Nothing is known of a stale port's last interval. `spare` may hold the result. */
const struct tally *port_tally(const struct fabric *fabric, const struct port *port,
                               enum scope scope, struct tally *spare);
struct figures port_figures(const struct fabric *fabric, const struct port *port, enum scope scope);
struct figures tally_figures(const struct tally *tally, const struct port *port);

/* Bytes a second, both ways, by this end's counters or else its peer's; NaN if neither was read. */
double link_traffic(const struct fabric *fabric, const struct port *port, enum scope scope);

double tally_count(const struct tally *tally, enum counter counter);
double tally_rate(const struct tally *tally, enum counter counter);
/* The sum of whatever is known of these counters, lower bounds included. */
double tally_sum(const struct tally *tally, counter_set counters);

struct shares figures_shares(const struct figures *figures, const struct port *port);
/* At or over the threshold, and waiting for long enough to matter. */
bool figures_congested(const struct figures *figures, const struct policy *policy);
/* ibdiagnet's max_retransmission_rate; 0 if it is not known. */
double port_retransmission(const struct port *port);
/* The error counters whose recent growth is over their thresholds. */
counter_set port_alarming_errors(const struct fabric *fabric, const struct port *port);
