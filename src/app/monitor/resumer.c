#include "app/monitor/resumer.h"

#include "core/key_frame/key_frame.h"
#include "store/forget_requests.h"
#include "store/verified_links.h"

#include <malloc.h>
#include <stdlib.h>

/* So many links tell one fabric from another, and the rest of the walk need not be held back. */
enum { LINKS_TO_DECIDE = 256 };

struct resumer {
    struct resumer_request request;
    struct fabric *past; /* NULL once it is decided, or if the folder held nothing */
    micros past_shift;   /* the `clock_shift` that goes on from it */
    struct origin origin;
    VECTOR(struct reading) held;
    size_t links, known_links, known_nodes;
    bool has_same_local_port;
};

/*
 * The fabric's clock runs on through the gap, so that what is remembered ages as it would have.
 * The steady clock measures the gap until the host reboots, and then only the time of day can.
 */
static micros continuing_shift(const struct fabric *past, const struct resumer_request *request)
{
    const struct run_setup *old = &past->origin.setup;
    bool is_same_boot = old->boot_id && old->boot_id == request->setup.boot_id;
    if (is_same_boot && request->steady + old->clock_shift > past->now)
        return old->clock_shift;
    micros now = request->wall - past->wall_offset;
    /* A time of day that has gone back says nothing, and a reboot takes about this long. */
    if (now <= past->now)
        now = past->now + MINUTE;
    return now - request->steady;
}

struct resumer *resumer_open(const struct resumer_request *request)
{
    struct resumer *resumer = NEW(struct resumer);
    resumer->request = *request;
    resumer->past = judgement_read_last_state(request->judgement, request->folder);
    if (resumer->past)
        resumer->past_shift = continuing_shift(resumer->past, request);
    return resumer;
}

static int take_forgotten_links(const struct resumer_request *request, const struct reading *sweep)
{
    port_key_list ports = {0};
    int descriptor = forget_requests_take(request->folder, &ports);
    FOR_EACH (port, &ports)
        sink_put(&request->sink, &(struct reading){READING_FORGET, sweep->time, *port});
    free(ports.items);
    return descriptor;
}

static int take_verified_links(const struct resumer_request *request, const struct reading *sweep)
{
    verified_link_list links = {0};
    int descriptor = verified_links_take(request->folder, &links);
    FOR_EACH (link, &links) {
        micros age = MAX(sweep->sweep.wall - link->wall, 0);
        sink_put(&request->sink, &(struct reading){READING_VERIFIED, sweep->time, link->ends[0],
                                                   .verified = {link->ends[1], age, link->duration,
                                                                link->link_downs}});
    }
    free(links.items);
    return descriptor;
}

/* Requests are deleted only after the sweep has put them on the disk, so a kill loses none. */
static void end_sweep(struct resumer *resumer, const struct reading *sweep)
{
    const struct resumer_request *request = &resumer->request;
    int forgotten = -1, verified = -1;
    /* Findings are renewed, and reported, only from a run's second sweep on. */
    if (request->fabric->sweeps) {
        forgotten = take_forgotten_links(request, sweep);
        verified = take_verified_links(request, sweep);
    }
    sink_put(&request->sink, sweep);
    forget_requests_finish(request->folder, forgotten);
    verified_links_finish(request->folder, verified);
}

static void pass_on(struct resumer *resumer, const struct reading *reading)
{
    struct reading shifted;
    if (reading->time && resumer->origin.setup.clock_shift) {
        shifted = *reading;
        shifted.time += resumer->origin.setup.clock_shift;
        reading = &shifted;
    }
    if (reading->kind == READING_SWEEP)
        end_sweep(resumer, reading);
    else
        sink_put(&resumer->request.sink, reading);
}

static void compare_with_past(struct resumer *resumer, const struct reading *reading)
{
    const struct fabric *past = resumer->past;
    const struct port *port = fabric_port(past, reading->key);
    if (reading->kind == READING_LINK) {
        resumer->links++;
        resumer->known_links +=
            port && port->peer && key_equal(port_key(port->peer), reading->peer);
    } else if (reading->kind == READING_NODE) {
        resumer->known_nodes += fabric_node(past, reading->key.guid) != NULL;
    } else if (reading->kind == READING_LOCAL) {
        resumer->has_same_local_port = port && port == past->local;
    }
}

/* Cables tell, since one adapter may be on two fabrics, and a host or a switch may be moved. */
static bool is_same_fabric(const struct resumer *resumer)
{
    const struct fabric *past = resumer->past;
    size_t past_links = 0;
    if (past->origin.kind != resumer->origin.kind)
        return false;
    if (!source_traits(past)->sees_peers)
        return resumer->known_nodes > 0;
    FOR_EACH_PORT_IN (port, &past->ports)
        past_links += port->peer && port->index < port->peer->index;
    if (!resumer->links || !past_links)
        return resumer->has_same_local_port;
    return 2 * resumer->known_links >= MIN(resumer->links, past_links);
}

/*
 * The fabric is built from the same key frame as the new file, so a replay of that agrees. It is
 * built under the old settings, so that an incident which the new ones end or begin has its event.
 */
static void resume(struct resumer *resumer)
{
    const struct resumer_request *request = &resumer->request;
    struct event_sink event_sink = request->fabric->event_sink;
    struct sink unrecorded = fabric_sink(request->fabric);
    const struct policy *policy = request->fabric->policy;
    const struct fabric *reference = request->fabric->reference;
    archive_writer_begin_with(request->writer, resumer->past);
    request->fabric->event_sink = (struct event_sink){0};
    fabric_change_policy(request->fabric, resumer->past->policy, resumer->past->reference);
    key_frame_emit(resumer->past, &unrecorded);
    fabric_change_policy(request->fabric, policy, reference);
    request->fabric->event_sink = event_sink;
    resumer->origin.setup.clock_shift = resumer->past_shift;
    pass_on(resumer,
            &(struct reading){READING_RESTART, request->steady, .origin = resumer->origin});
}

static void decide(struct resumer *resumer)
{
    if (is_same_fabric(resumer)) {
        resume(resumer);
    } else {
        pass_on(resumer, &(struct reading){READING_ORIGIN, .origin = resumer->origin});
        sink_put_note(&resumer->request.sink, resumer->request.steady, (struct port_key){0}, false,
                      "The folder was last recorded on another fabric, so nothing is resumed.");
    }
    fabric_free(resumer->past);
    resumer->past = NULL;
    malloc_trim(0); /* The old state was as large as the fabric, and the service runs for months. */
    FOR_EACH (reading, &resumer->held)
        pass_on(resumer, reading);
    free(resumer->held.items);
    resumer->held = (__typeof__(resumer->held)){0};
}

static void hold(struct resumer *resumer, const struct reading *reading)
{
    bool is_phase = reading->kind == READING_PHASE;
    if (is_phase && reading->phase.phase == PHASE_LOST) {
        /* The user must hear of it, and the walk will begin again if the adapter comes back. */
        resumer->held.count = resumer->links = resumer->known_links = resumer->known_nodes = 0;
        pass_on(resumer, reading);
        return;
    }
    VECTOR_ADD(&resumer->held, *reading);
    compare_with_past(resumer, reading);
    if (resumer->links >= LINKS_TO_DECIDE || (is_phase && reading->phase.phase == PHASE_RUNNING))
        decide(resumer);
}

static void accept_reading(void *context, const struct reading *reading)
{
    struct resumer *resumer = context;
    if (reading->kind == READING_ORIGIN) {
        resumer->origin = reading->origin;
        resumer->origin.setup = resumer->request.setup;
        struct reading origin = {READING_ORIGIN, .origin = resumer->origin};
        /* While it is undecided, the origin only gives the screen its label. */
        if (resumer->past)
            fabric_apply(resumer->request.fabric, &origin);
        else
            pass_on(resumer, &origin);
    } else if (resumer->past) {
        hold(resumer, reading);
    } else {
        pass_on(resumer, reading);
    }
}

struct sink resumer_sink(struct resumer *resumer)
{
    return (struct sink){accept_reading, resumer};
}

void resumer_close(struct resumer *resumer)
{
    if (!resumer)
        return;
    fabric_free(resumer->past);
    free(resumer->held.items);
    free(resumer);
}
