#include "probe/poll/bit_error_pass.h"

#include "probe/poll/switch_sensors.h"
#include "probe/poll/vendor.h"
#include "probe/poll/vendor_capabilities.h"

/* The pass may take this long, and a little more for each MAD of a sweep. */
#define LONGEST_PASS (2200 * MILLISECOND)
#define SECONDS_A_MAD 50e-6

/* The sweep's own duration would be a poor guide, since unresponsive nodes stretch it. */
static micros time_allowed(const struct probe_context *probe, const struct sweep *sweep)
{
    double seconds_a_mad = SECONDS_A_MAD;
    if (probe->config.engine.max_rate > 0)
        seconds_a_mad += 2 / probe->config.engine.max_rate;
    return LONGEST_PASS + (micros)(sweep->mads * seconds_a_mad * SECOND);
}

void bit_error_pass_note_sweep(struct bit_error_pass *pass, const struct sweep *sweep)
{
    struct probe_context *probe = pass->probe;
    if (!probe->config.checks_bit_errors || probe->config.health == HEALTH_OFF ||
        probe->sweeps != 1)
        return;
    probe->is_in_bit_error_pass = true;
    pass->due = probe_now(probe) + PERIODIC_INTERVAL;
    pass->ends = probe_now(probe) + time_allowed(probe, sweep);
    sweep_hold(pass->sweeper, true);
}

static bool awaits_any_port(const struct probe_context *probe)
{
    FOR_EACH (endpoint, &probe->topology.endpoints) {
        const struct topo_port *last = last_port(*endpoint);
        for (const struct topo_port *port = first_port(*endpoint); port <= last; port++)
            if (probe_reads_counters_of(probe, port) &&
                (capabilities_are_awaited(probe, port) || vendor_awaits_bit_errors(probe, port) ||
                 sensors_are_awaited(probe, port)))
                return true;
    }
    return false;
}

void bit_error_pass_step(struct bit_error_pass *pass, micros now)
{
    if (now < bit_error_pass_next_deadline(pass))
        return;
    pass->due = now + PERIODIC_INTERVAL;
    if (now >= pass->ends || !awaits_any_port(pass->probe)) {
        pass->probe->is_in_bit_error_pass = false;
        sweep_hold(pass->sweeper, false);
    }
    /* More ports have become due, or else the queries that stood back for this pass have. */
    scheduler_note_sweep(pass->scheduler);
}

micros bit_error_pass_next_deadline(const struct bit_error_pass *pass)
{
    return pass->probe->is_in_bit_error_pass ? pass->due : NEVER;
}
