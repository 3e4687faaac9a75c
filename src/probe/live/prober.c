#include "probe/live/prober.h"

#include "probe/control/guards.h"
#include "probe/control/restore.h"
#include "probe/control/writes.h"
#include "probe/discover/manager.h"
#include "probe/discover/portinfo_refresh.h"
#include "probe/poll/bit_error_pass.h"
#include "probe/poll/focus_poll.h"
#include "probe/poll/scheduler.h"
#include "probe/poll/tables.h"
#include "probe/poll/tracer.h"
#include "probe/poll/vendor.h"
#include "probe/poll/wanted_blocks.h"

#include <stdlib.h>

/* Each part knows only those before it. */
struct prober {
    struct probe_context probe;
    struct walk walk;
    struct portinfo_refresh refresh;
    struct manager manager;
    struct agents agents;
    struct sweeper sweeper;
    struct scheduler scheduler;
    struct bit_error_pass bit_error_pass;
    struct focus_poll focus_poll;
    struct tracer tracer;
    struct tables tables;
    struct wanted_blocks wanted_blocks;
    struct writes writes;
    struct restore restore;
    micros earliest_periodic;
};

static void on_endpoint_answered(void *context, struct endpoint *endpoint, bool new_lid)
{
    struct prober *prober = context;
    agents_note_endpoint(&prober->agents, endpoint, new_lid);
    if (!new_lid)
        return;
    sweep_note_new_lid(endpoint);
    vendor_recheck(&prober->probe, endpoint);
}

static void on_endpoint_unplugged(void *context, struct endpoint *endpoint)
{
    struct prober *prober = context;
    sweep_leave_behind(&prober->sweeper, endpoint);
}

static bool on_sampled(void *context, struct topo_port *port, const struct counter_sample *sample)
{
    struct prober *prober = context;
    return writes_clear_saturated(&prober->writes, port, sample);
}

static void on_sweep_ended(void *context, const struct sweep *sweep)
{
    struct prober *prober = context;
    scheduler_note_sweep(&prober->scheduler);
    bit_error_pass_note_sweep(&prober->bit_error_pass, sweep);
}

struct prober *prober_new(struct transport *transport, const struct probe_config *config,
                          struct sink sink)
{
    struct prober *prober = NEW(struct prober);
    struct probe_context *probe = &prober->probe;
    struct ports *ports = &prober->walk.ports;
    struct sweep_listener of_sweeps = {on_sampled, on_sweep_ended, prober};
    probe_init(probe, transport, config, sink);
    walk_start(&prober->walk, probe,
               (struct walk_listener){on_endpoint_answered, on_endpoint_unplugged, prober});
    prober->refresh = (struct portinfo_refresh){probe, ports};
    prober->manager = (struct manager){probe, ports};
    prober->agents = (struct agents){probe, &prober->walk};
    prober->sweeper = (struct sweeper){probe, ports, &prober->agents, of_sweeps};
    scheduler_init(&prober->scheduler, probe);
    prober->bit_error_pass = (struct bit_error_pass){probe, &prober->scheduler, &prober->sweeper};
    prober->focus_poll = (struct focus_poll){probe, ports};
    prober->tracer = (struct tracer){probe};
    prober->tables = (struct tables){probe, .due = config->check_routes ? 0 : NEVER};
    prober->wanted_blocks = (struct wanted_blocks){probe, &prober->refresh};
    prober->writes = (struct writes){probe, ports, &prober->sweeper};
    prober->restore = (struct restore){&prober->writes};
    return prober;
}

void prober_free(struct prober *prober)
{
    probe_close(&prober->probe);
    tables_release(&prober->tables);
    wanted_blocks_release(&prober->wanted_blocks);
    agents_release(&prober->agents);
    walk_release(&prober->walk);
    topology_release(&prober->probe.topology);
    free(prober);
}

/* The first sweep waits for the whole picture, so that the first report is a full one. */
static void advance_stage(struct prober *prober, micros now)
{
    struct probe_context *probe = &prober->probe;
    if (probe->stage == STAGE_WALKING && walk_is_done(&prober->walk)) {
        /* The walk took the first way that it found, not the shortest. */
        paths_recompute(&prober->walk.paths);
        probe_enter(probe, STAGE_SEEKING_SM);
        FOR_EACH (endpoint, &probe->topology.endpoints)
            if (probe->config.only.includes)
                agents_retry_if_due(&prober->agents, *endpoint, now);
    }
    if (probe->stage != STAGE_SEEKING_SM)
        return;
    manager_step(&prober->manager, now);
    if (manager_is_done(&prober->manager) && !prober->agents.pending) {
        probe_enter(probe, STAGE_SWEEPING);
        sweep_start(&prober->sweeper, now);
        sink_put_phase(&probe->sink, now, PHASE_RUNNING, "");
    }
}

static void run_periodic(struct prober *prober, micros now)
{
    prober->earliest_periodic = now + PERIODIC_INTERVAL;
    agents_step(&prober->agents);
    walk_step(&prober->walk, now);
    if (prober->probe.stage == STAGE_SWEEPING) {
        portinfo_refresh_step(&prober->refresh, now);
        manager_step(&prober->manager, now);
        restore_step(&prober->restore, now);
    }
}

bool prober_run(struct prober *prober)
{
    struct probe_context *probe = &prober->probe;
    if (!engine_run(probe->engine) || probe->stage == STAGE_LOST)
        return false;
    micros now = probe_now(probe);
    if (now >= prober->earliest_periodic)
        run_periodic(prober, now);
    advance_stage(prober, now);
    if (probe->stage == STAGE_SWEEPING) {
        tracer_step(&prober->tracer, now);
        tables_step(&prober->tables, now);
        focus_poll_step(&prober->focus_poll, now);
        bit_error_pass_step(&prober->bit_error_pass, now);
        sweep_step(&prober->sweeper, now);
        wanted_blocks_step(&prober->wanted_blocks, now, prober->sweeper.running);
        scheduler_step(&prober->scheduler, now, prober->sweeper.running);
    }
    return true;
}

/* A part that waits for a reply says NEVER, since the reply or its timeout wakes the prober. */
static micros next_periodic(const struct prober *prober)
{
    micros next = walk_next_deadline(&prober->walk);
    if (prober->probe.stage == STAGE_WALKING)
        return next;
    next = MIN(next, manager_next_deadline(&prober->manager));
    if (prober->probe.stage != STAGE_SWEEPING)
        return next;
    next = MIN(next, portinfo_refresh_next_deadline(&prober->refresh));
    next = MIN(next, restore_next_deadline(&prober->restore));
    next = MIN(next, tracer_next_deadline(&prober->tracer));
    next = MIN(next, tables_next_deadline(&prober->tables));
    return MIN(next, scheduler_next_deadline(&prober->scheduler));
}

micros prober_next_deadline(const struct prober *prober)
{
    micros next = engine_next_deadline(prober->probe.engine);
    if (prober->probe.stage == STAGE_SWEEPING) {
        if (prober->scheduler.has_more)
            return 0;
        next = MIN(next, focus_poll_next_deadline(&prober->focus_poll));
        next = MIN(next, bit_error_pass_next_deadline(&prober->bit_error_pass));
        next = MIN(next, wanted_blocks_next_deadline(&prober->wanted_blocks));
        next = MIN(next, sweep_next_deadline(&prober->sweeper));
    }
    /* This spares a sweep from asking every part after every reply. */
    if (next <= prober->earliest_periodic)
        return next;
    micros periodic = next_periodic(prober);
    return CLAMP(periodic, prober->earliest_periodic, next);
}

bool prober_expects_replies(const struct prober *prober)
{
    return engine_expects_replies(prober->probe.engine);
}

bool prober_has_started(const struct prober *prober)
{
    return prober->probe.topology.local;
}

void prober_set_delay(struct prober *prober, micros delay)
{
    sweep_set_delay(&prober->sweeper, delay);
}

void prober_sweep_now(struct prober *prober)
{
    sweep_request(&prober->sweeper);
}

void prober_watch(struct prober *prober, const struct port_key *ports, size_t count)
{
    focus_poll_set_ports(&prober->focus_poll, ports, count);
    scheduler_watch(&prober->scheduler, ports, count);
}

void prober_trace(struct prober *prober, const struct route_ends *ends)
{
    tracer_set_routes(&prober->tracer, ends);
}

void prober_check_routes(struct prober *prober)
{
    tables_request(&prober->tables);
}

void prober_read_blocks(struct prober *prober, const struct table_block *blocks, size_t count)
{
    wanted_blocks_set(&prober->wanted_blocks, blocks, count);
}

bool prober_may_act(struct prober *prober, const struct action *action, struct text *refusal)
{
    return guards_allow(&prober->probe, action, refusal);
}

bool prober_act(struct prober *prober, const struct action *action, struct text *refusal)
{
    return action->kind == ACTION_RESTORE ? restore_begin(&prober->restore, action, refusal)
                                          : writes_act(&prober->writes, action, refusal);
}

void prober_suspect(struct prober *prober, struct port_key key)
{
    const struct topo_port *port = topology_find(&prober->probe.topology, key);
    if (port)
        vendor_suspect(&prober->probe, port);
}
