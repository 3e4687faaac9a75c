/* Rates, load, congestion ratio and stall time, from what a port counted. NaN means not known. */
#pragma once

#include "core/model/fabric.h"

#include <math.h>

enum scope { SCOPE_INTERVAL, SCOPE_MARK, SCOPE_LIFETIME, SCOPE_COUNT };

#define UNKNOWN_RATES ((struct rates){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN})

/* Its counters were read once, but not in the last sweep. */
bool port_is_stale(const struct fabric *fabric, const struct port *port);
/* Nothing is known of a stale port's last interval. `spare` may hold the result. */
const struct counter_deltas *port_deltas(const struct fabric *fabric, const struct port *port,
                                         enum scope scope, struct counter_deltas *spare);
struct rates port_rates(const struct fabric *fabric, const struct port *port, enum scope scope);
struct rates delta_rates(const struct counter_deltas *deltas, const struct port *port);

/* Bytes a second, both ways, by this end's counters or else its peer's; NaN if neither was read. */
double link_traffic(const struct fabric *fabric, const struct port *port, enum scope scope);
/* These add up the planes of the port's cable. The ratio and the stall are the worst plane's. */
double cable_traffic(const struct fabric *fabric, const struct port *port, enum scope scope);
struct rates cable_rates(const struct fabric *fabric, const struct port *port, enum scope scope);

/* Returns whether the link was up, and did not drop or retrain, all through the scope. */
bool link_was_steady(const struct fabric *fabric, const struct port *port, enum scope scope);

double delta_count(const struct counter_deltas *deltas, enum counter counter);
double delta_rate(const struct counter_deltas *deltas, enum counter counter);
/* The sum of whatever is known of these counters, lower bounds included. */
double delta_sum(const struct counter_deltas *deltas, counter_set counters);

struct time_shares rates_time_shares(const struct rates *rates, const struct port *port);
/* At or over the threshold, and waiting for long enough to matter. */
bool rates_congested(const struct rates *rates, const struct policy *policy);
/* ibdiagnet's max_retransmission_rate; 0 if it is not known. */
double port_retransmission(const struct port *port);
/* Whether errors that were counted at this time still raise an alarm. */
bool errors_are_held(const struct fabric *fabric, micros time);
/* The error counters whose recent growth is over their thresholds. */
counter_set port_alarming_errors(const struct fabric *fabric, const struct port *port);
