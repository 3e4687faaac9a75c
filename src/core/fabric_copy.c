/*
 * A member that is added to one of these structures gets its entry here, and is then copied and
 * freed with the rest. A test fails for one that has none.
 */
#include "core/fabric_copy.h"

#include "core/findings/findings.h"

#include <stdlib.h>

static size_t attribute_bytes(const void *attributes)
{
    return ((const struct attributes *)attributes)->size;
}

static size_t port_slots(const void *node)
{
    return ((const struct node *)node)->port_slots;
}

static const struct anatomy port_anatomy, node_anatomy, host_anatomy;

// clang-format off
#define PART(name, of) MEMBER(TYPE, name, HOLDS_PART, of)
#define OWNED(name, ...) MEMBER(TYPE, name, HOLDS_OWNED, __VA_ARGS__)
#define LIST(name, of) MEMBER(TYPE, name, HOLDS_VECTOR, of)
#define REFERENCE(name, to) MEMBER(TYPE, name, HOLDS_REFERENCE, &to##_anatomy)
#define OUTSIDE(name) MEMBER(TYPE, name, HOLDS_OUTSIDE)
#define VALUE(name) MEMBER(TYPE, name, HOLDS_VALUE)
#define MEMBERS(name, ...) {name, sizeof(TYPE), (const struct member[]){__VA_ARGS__, {0}}}

#define PLAIN(type) &(const struct anatomy){#type, sizeof(type)}
/* An element that is itself a pointer. */
#define POINTER(holding, to) &(const struct anatomy){"pointer", sizeof(void *), \
    (const struct member[]){{"to", 0, sizeof(void *), holding, &to##_anatomy}, {0}}}

#define TYPE struct attributes
static const struct anatomy attributes_anatomy = MEMBERS("attributes",
    OWNED(bytes, PLAIN(uint8_t), attribute_bytes),
    VALUE(size));
#undef TYPE

#define TYPE struct counter_state
static const struct anatomy counter_state_anatomy = MEMBERS("meter",
    OWNED(errors, PLAIN(struct error_growth[ERROR_COUNTER_COUNT])),
    OWNED(carried, PLAIN(uint64_t[COUNTER_COUNT])),
    VALUE(time), VALUE(narrow_present), VALUE(wide_present), VALUE(saturated), VALUE(reset),
    VALUE(nonzero), VALUE(interval), VALUE(since_mark), VALUE(narrow), VALUE(wide));
#undef TYPE

#define TYPE struct activity
static const struct anatomy activity_anatomy = MEMBERS("activity",
    PART(counter_state, &counter_state_anatomy),
    VALUE(peaks), VALUE(history));
#undef TYPE

#define TYPE struct trace
static const struct anatomy trace_anatomy = MEMBERS("trace",
    PART(counter_state, &counter_state_anatomy),
    VALUE(count), VALUE(point));
#undef TYPE

#define TYPE struct port
static const struct anatomy port_anatomy = MEMBERS("port",
    REFERENCE(node, node), REFERENCE(peer, port),
    OWNED(activity, &activity_anatomy), OWNED(trace, &trace_anatomy),
    OWNED(phy, PLAIN(struct phy)),
    OWNED(unresponsive, PLAIN(struct unresponsive)), OWNED(reachability, PLAIN(struct reachability)),
    PART(attributes, &attributes_anatomy),
    VALUE(sampled), VALUE(alarms), VALUE(index), VALUE(rank), VALUE(sweep_order), VALUE(number), VALUE(was_up),
    VALUE(out_of_reach), VALUE(replaced), VALUE(recabled), VALUE(is_primary_end), VALUE(of_host),
    VALUE(has_module_fault), VALUE(has_phy_errors), VALUE(is_as_in_reference),
    VALUE(smoothed), VALUE(congestion), VALUE(max_severity),
    VALUE(looped), VALUE(left_inactive), VALUE(pending_link_up), VALUE(discard_reason),
    VALUE(is_plain), VALUE(has_errors), VALUE(info), VALUE(outages), VALUE(latest), VALUE(state_since));
#undef TYPE

#define TYPE struct node
static const struct anatomy node_anatomy = MEMBERS("node",
    OWNED(ports, POINTER(HOLDS_REFERENCE, port), port_slots),
    PART(attributes, &attributes_anatomy),
    LIST(forwarding, PLAIN(uint8_t)),
    REFERENCE(host, host), REFERENCE(next_of_host, node),
    VALUE(guid), VALUE(index), VALUE(info), VALUE(port_slots), VALUE(first_seen), VALUE(downtime),
    VALUE(tier), VALUE(uplinks), VALUE(downlinks), VALUE(guid_digits), VALUE(replaced),
    VALUE(is_aggregation), VALUE(host_length), VALUE(name), VALUE(description));
#undef TYPE

#define TYPE struct host
static const struct anatomy host_anatomy = MEMBERS("host",
    REFERENCE(adapters, node),
    VALUE(index));
#undef TYPE

#define TYPE struct finding
static const struct anatomy finding_anatomy = MEMBERS("finding",
    REFERENCE(port, port), REFERENCE(peer, port), REFERENCE(reference_port, port),
    REFERENCE(cause, port), REFERENCE(cause_peer, port), REFERENCE(next, port),
    REFERENCE(related_port, port),
    VALUE(key), VALUE(kind), VALUE(severity), VALUE(instance), VALUE(since), VALUE(ended),
    VALUE(part_of), VALUE(parts), VALUE(same_kind_count), VALUE(impact), VALUE(peak), VALUE(silenced), VALUE(evidence));
#undef TYPE

#define TYPE struct routing
static const struct anatomy routing_anatomy = MEMBERS("routing",
    LIST(findings, &finding_anatomy), LIST(routes, PLAIN(uint32_t)),
    VALUE(read), VALUE(total), VALUE(checked));
#undef TYPE

#define TYPE struct fabric
const struct anatomy fabric_anatomy = MEMBERS("fabric",
    LIST(nodes, POINTER(HOLDS_OWNED, node)), LIST(ports, POINTER(HOLDS_OWNED, port)),
    LIST(linked_ports, POINTER(HOLDS_REFERENCE, port)), LIST(traced, POINTER(HOLDS_REFERENCE, port)),
    LIST(notable, POINTER(HOLDS_REFERENCE, port)), LIST(in_sweep_order, POINTER(HOLDS_REFERENCE, port)),
    LIST(host_ports, POINTER(HOLDS_REFERENCE, port)), LIST(doubtful, POINTER(HOLDS_REFERENCE, port)),
    LIST(flagged, POINTER(HOLDS_REFERENCE, port)), LIST(cached_findings, &finding_anatomy),
    LIST(restored, &finding_anatomy), LIST(hosts, &host_anatomy), LIST(findings, &finding_anatomy),
    LIST(unplaced, PLAIN(struct unresponsive)), OWNED(events, PLAIN(struct event_log)),
    PART(routing, &routing_anatomy),
    REFERENCE(local, port), REFERENCE(master, port),
    OUTSIDE(policy), OUTSIDE(reference), OUTSIDE(by_guid), OUTSIDE(version), OUTSIDE(event_sink),
    VALUE(origin), VALUE(phase), VALUE(phase_text), VALUE(now), VALUE(started), VALUE(marked),
    VALUE(wall_offset), VALUE(clock_step),
    VALUE(sweeps), VALUE(sweep), VALUE(has_counters), VALUE(has_jobs), VALUE(has_interval),
    VALUE(order_is_stale), VALUE(statuses_are_stale), VALUE(longest_label), VALUE(counts), VALUE(sm),
    VALUE(sm_since), VALUE(adapter_outage), VALUE(previous_sweep), VALUE(groups), VALUE(reroute_began),
    VALUE(is_retraining), VALUE(links_as_in_reference), VALUE(cables), VALUE(resumed),
    VALUE(ports_swept), VALUE(layout), VALUE(surveyed), VALUE(checked_layout), VALUE(is_congested));
#undef TYPE
// clang-format on

struct fabric *fabric_new(const struct policy *policy)
{
    return duplicate(&(struct fabric){.policy = policy, .events = NEW(struct event_log)},
                     sizeof(struct fabric));
}

static void release(struct fabric *fabric)
{
    anatomy_release(&fabric_anatomy, fabric);
    u64_map_free(&fabric->by_guid);
}

void fabric_clear(struct fabric *fabric)
{
    struct event_log *events = NEW(struct event_log);
    events->count = events->forgotten = fabric->events->count;
    release(fabric);
    *fabric = (struct fabric){.policy = fabric->policy,
                              .reference = fabric->reference,
                              .version = fabric->version + 1,
                              .layout = fabric->layout + 1,
                              .events = events,
                              .event_sink = fabric->event_sink};
}

void fabric_free(struct fabric *fabric)
{
    if (fabric)
        release(fabric);
    free(fabric);
}

struct copying {
    const struct fabric *original, *copy;
};

static const void *twin(void *context, const struct anatomy *of, const void *target)
{
    const struct copying *copying = context;
    const struct fabric *original = copying->original, *copy = copying->copy;
    if (of == &node_anatomy)
        return copy->nodes.items[((const struct node *)target)->index];
    if (of == &host_anatomy)
        return &copy->hosts.items[((const struct host *)target)->index];
    assert(of == &port_anatomy);
    size_t index = ((const struct port *)target)->index;
    bool of_the_reference =
        index >= original->ports.count || original->ports.items[index] != target;
    return of_the_reference ? target : copy->ports.items[index];
}

struct fabric *fabric_snapshot(const struct fabric *fabric)
{
    struct fabric *copy = duplicate(fabric, sizeof *fabric);
    anatomy_unshare(&fabric_anatomy, copy);
    anatomy_redirect(&fabric_anatomy, copy, twin, &(struct copying){fabric, copy});
    copy->by_guid = (struct u64_map){0};
    FOR_EACH (node, &copy->nodes)
        u64_map_put(&copy->by_guid, (*node)->guid, *node);
    return copy;
}
