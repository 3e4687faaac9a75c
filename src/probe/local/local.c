#include "probe/local/local.h"

#include "base/clock.h"
#include "probe/local/own_ports.h"
#include "probe/local/sysfs.h"

#include <stdlib.h>
#include <string.h>

#define SURROUNDINGS_PERIOD SECOND
#define SEARCH_PERIOD (10 * SECOND)

struct local {
    struct source base;
    struct local_request request;
    struct ev_loop *loop;
    struct sink sink;
    adapter_names wanted;
    struct text missing; /* what was last said of those that have no link */
    own_port_list ports;
    micros searched, surveyed;
    bool is_requested;
    ev_timer due;
};

static struct local *self(struct source *base)
{
    return CONTAINER_OF(base, struct local, base);
}

static void sweep_in(struct local *local, micros wait)
{
    ev_timer_stop(local->loop, &local->due);
    ev_now_update(local->loop);
    ev_timer_set(&local->due, to_seconds(wait), 0);
    ev_timer_start(local->loop, &local->due);
}

/* While the phase has a text, no verdict is OK. */
static void warn_of_missing(struct local *local)
{
    struct text missing = own_ports_missing(local->request.sysfs, &local->wanted, &local->ports);
    if (!strcmp(missing.s, local->missing.s))
        return;
    local->missing = missing;
    if (missing.length)
        sink_put_note(&local->sink, clock_steady(), (struct port_key){0}, true,
                      text_of("Of the adapters that -C names, %s.", missing.s).s);
    sink_put_phase(&local->sink, clock_steady(), PHASE_RUNNING, missing.s);
}

static void sweep(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct local *local = watcher->data;
    const struct local_request *request = &local->request;
    micros began = clock_steady();
    bool is_requested = local->is_requested;
    local->is_requested = false;
    sweep_in(local, request->delay);
    if (began - local->searched >= SEARCH_PERIOD) {
        own_ports_find(request->sysfs, &local->wanted, &local->ports, &local->sink);
        local->searched = began;
    }
    FOR_EACH (port, &local->ports)
        own_port_read(request->sysfs, port, &local->sink);
    warn_of_missing(local);
    if (is_requested || began - local->surveyed >= SURROUNDINGS_PERIOD) {
        FOR_EACH (port, &local->ports)
            own_port_read_surroundings(request->sysfs, port, &local->sink);
        local->surveyed = began;
    }
    micros now = clock_steady();
    sink_put(&local->sink, &(struct reading){READING_SWEEP, now,
                                             .sweep = {clock_wall(), now - began, request->delay,
                                                       .requested = is_requested}});
}

static void set_delay(struct source *base, micros delay)
{
    self(base)->request.delay = delay;
    sweep_in(self(base), delay);
}

static void sweep_now(struct source *base)
{
    self(base)->is_requested = true;
    sweep_in(self(base), 0);
}

static void close_local(struct source *base)
{
    struct local *local = self(base);
    ev_timer_stop(local->loop, &local->due);
    FOR_EACH (name, &local->wanted)
        free(*name);
    free(local->wanted.items);
    free(local->ports.items);
    free(local);
}

static void split_names(const char *list, adapter_names *names)
{
    while (*(list += strspn(list, ", "))) {
        size_t length = strcspn(list, ", ");
        VECTOR_ADD(names, memcpy(allocate(length + 1, 1), list, length));
        list += length;
    }
}

struct source *local_open(struct ev_loop *loop, const struct local_request *request,
                          struct sink sink, struct text *error)
{
    struct local *local = NEW(struct local);
    *local = (struct local){{.close = close_local, .set_delay = set_delay, .sweep_now = sweep_now},
                            *request,
                            loop,
                            sink,
                            .searched = clock_steady()};
    local->request.sysfs = request->sysfs ? request->sysfs : SYSFS;
    if (request->adapters && strcmp(request->adapters, "all") != 0)
        split_names(request->adapters, &local->wanted);
    ev_init(&local->due, sweep);
    local->due.data = local;
    sink_put(&sink, &(struct reading){READING_ORIGIN, .origin = {ORIGIN_LOCAL, "this host"}});
    own_ports_find(local->request.sysfs, &local->wanted, &local->ports, &sink);
    if (!local->ports.count) {
        fail_with(error, "there is no InfiniBand port%s%s in %s", request->adapters ? " of " : "",
                  request->adapters ? request->adapters : "", sysfs_adapter(request->sysfs, "").s);
        close_local(&local->base);
        return NULL;
    }
    sink_put_phase(&sink, clock_steady(), PHASE_RUNNING, "");
    sweep_in(local, 0);
    return &local->base;
}
