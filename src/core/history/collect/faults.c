/* Keeps each link's latest errors and outage until nothing more can be learnt of them. */
#include "core/history/collect/state.h"
#include "core/model/downtime.h"
#include "core/model/drops.h"
#include "core/model/own_gap.h"

/* A recorder reads a module within this time, even if nothing has told it to. */
#define SERIAL_DELAY (HOUR + 10 * MINUTE)

static bool is_down(const struct tracked_link *link)
{
    return link->faults && link->faults->outage.until == NEVER;
}

static enum excuse excuse_of(const struct tracked_link *link)
{
    return link->port ? port_outages(cable_first(link->port))->excuse : EXCUSE_NONE;
}

/* Whoever clears the counters of a whole fabric clears both ends. */
static bool looks_like_reboot(const struct tracked_link *link)
{
    uint8_t cleared = link->faults->cleared_ends;
    return excuse_of(link) == EXCUSE_REBOOT || cleared == 1 || cleared == 2;
}

static void put_errors(const struct collector *collector, const struct tracked_link *link, int end)
{
    const struct error_record *errors = &link->faults->errors[end];
    if (errors->count)
        collector_put(collector, &(struct entry){ENTRY_ERRORS, link->id, .errors = *errors});
}

static void close_errors(const struct collector *collector, struct tracked_link *link, int end)
{
    put_errors(collector, link, end);
    link->faults->errors[end].count = 0;
}

static void put_outage(const struct collector *collector, const struct tracked_link *link)
{
    struct entry entry = {ENTRY_OUTAGE, link->id, .outage = link->faults->outage};
    entry.outage.until = collector_until(collector, entry.outage.since, entry.outage.until);
    if (entry.outage.since)
        collector_put(collector, &entry);
}

/* Errors that were counted across an outage came before it, and so on the cable of that time. */
static bool spans_outage(const struct collector *collector, const struct port *port,
                         const struct outage_record *outage)
{
    const struct counter_state *counters = &port->activity->counter_state;
    micros previous_sample = counters->time - counters->interval.span + collector->offset;
    return outage->until > outage->since && previous_sample < outage->since;
}

static void add_errors(struct collector *collector, const struct port *port, uint64_t count)
{
    if (!count)
        return;
    struct tracked_link *link = tracked_link_of(collector, port);
    struct faults *faults = tracked_link_touch(collector, link);
    if (port_outages(port)->planned)
        return;
    int end = tracked_link_end(link, port);
    struct error_record *errors = &faults->errors[end];
    micros time = collector_now(collector);
    if (spans_outage(collector, port, &faults->outage) && errors->first <= faults->outage.since)
        time = faults->outage.since;
    bool is_after_outage = errors->first <= faults->outage.since && time > faults->outage.since;
    /* The errors of link training are kept apart, so that they may be excused with the outage. */
    micros trained = MIN(faults->outage.until, time) + OUTAGE_TRAIL;
    bool is_after_training = errors->first <= trained && time > trained;
    if (errors->count &&
        (time / HOUR != errors->first / HOUR || is_after_outage || is_after_training))
        close_errors(collector, link, end);
    /* A record is known by its start, so no two may share one. */
    if (!errors->count && time == errors->first)
        time++;
    if (!errors->count)
        *errors = (struct error_record){time, time, .end = end};
    errors->last = MAX(errors->last, time);
    errors->count += count;
}

void faults_take_sample(struct collector *collector, const struct port *port)
{
    struct gap_growth growth;
    bool is_first = totals_take_growth(collector, port, &growth);
    /* The fabric's totals from before the gap may be an hour newer than the history's. */
    if (is_first)
        growth.reset |= port->activity->counter_state.reset;
    if (is_first && (growth.errors || growth.drops || growth.reset))
        VECTOR_ADD(&collector->gap_growths, growth);
    if (!is_first && port->has_errors && !collector->is_in_gap) {
        struct counter_deltas interval = counter_state_interval(&port->activity->counter_state);
        add_errors(collector, port, deltas_physical_errors(&interval));
    }
}

/* Only the last of several drops can prove to have been something else, so it is kept apart. */
static void begin_outage(struct collector *collector, struct tracked_link *link, uint32_t count,
                         enum outage_cause cause)
{
    struct faults *faults = tracked_link_touch(collector, link);
    struct outage_record *outage = &faults->outage;
    micros time = collector_now(collector);
    if (time >= outage->since - SECOND)
        time = MAX(time, outage->since + 2);
    if (outage->until == NEVER)
        outage->until = time;
    put_outage(collector, link);
    if (count > 1) {
        *outage = (struct outage_record){time - 1, time - 1, count - 1, cause};
        put_outage(collector, link);
    }
    *outage = (struct outage_record){time, NEVER, MIN(count, 1), cause};
    collector->has_news = true;
}

void faults_add_drops(struct collector *collector, const struct port *port,
                      const struct event *event)
{
    const struct fabric *fabric = collector->fabric;
    struct tracked_link *link = tracked_link_of(collector, port);
    struct faults *faults = tracked_link_touch(collector, link);
    /* The planes of a cable that is pulled go down together, and that is one drop. */
    bool is_same_moment = fabric->now - faults->last_drop <= link_skew(fabric);
    uint32_t known = is_same_moment ? MIN(event->count, faults->owed[port->plane]) : 0;
    uint32_t fresh = event->count - known;
    for (int plane = 0; plane <= MAX_PLANES; plane++)
        faults->owed[plane] = (is_same_moment ? faults->owed[plane] : 0) + fresh;
    faults->owed[port->plane] -= event->count;
    if (!fresh)
        return;
    faults->last_drop = fabric->now;
    faults->cleared_ends = 0;
    totals_expect_drops(collector, link, fresh);
    /* The links of a switch that was lost tell of that outage only when it is back. */
    if (faults->outage.since && !faults->outage.count && event->cause == EVENT_CAUSE_COUNTER &&
        fabric->now <= faults->settles)
        faults->outage.count = fresh;
    else
        begin_outage(collector, link, fresh, event->is_planned ? OUTAGE_MEANT : OUTAGE_DROP);
}

/* A cable is down while any of its planes is. Of a link that cannot be seen, nothing is known. */
static enum port_status status_of(const struct collector *collector, struct tracked_link *link)
{
    const struct port *port = tracked_link_port(collector, link);
    if (!port || port->info.state == STATE_UNKNOWN)
        return PORT_UNREACHABLE;
    enum port_status status = PORT_UP;
    FOR_EACH_PLANE (plane, port)
        if (status != PORT_DOWN && !port_is_up(plane))
            status = port_status(plane);
    return status;
}

static bool is_on_lost_switch(const struct port *port)
{
    return port && port->peer &&
           (downtime_lasts(&port->node->downtime) || downtime_lasts(&port->peer->node->downtime));
}

static void add_gap_growth(struct collector *collector, const struct gap_growth *growth)
{
    /* What a port counted before it was recabled belongs to the link that it had then. */
    struct tracked_link *link = tracked_link_at(collector, growth->port);
    if (!link || link->is_retired)
        link = tracked_link_of(collector, growth->port);
    struct faults *faults = tracked_link_touch(collector, link);
    int end = tracked_link_end(link, growth->port);
    bool is_own = source_traits(collector->fabric)->sees_own_host;
    bool has_restarted = growth->reset & COUNTER_BIT(XMIT_DATA) ||
                         (is_own && port_outages(growth->port)->excuse == EXCUSE_REBOOT);
    uint64_t drops = growth->drops;
    if (has_restarted)
        faults->cleared_ends |= 1 << end;
    /* Our own host's boot is one outage, whatever its link counted as it trained. */
    if (has_restarted && is_own && drops < TOO_MANY_FOR_TRAINING)
        drops = !is_down(link);
    faults->gap_errors[end] += growth->errors;
    /* Both ends and all planes count a drop, so there were as many as the highest count. */
    faults->gap_drops = MAX(faults->gap_drops, drops);
}

static void note_gap_errors(struct collector *collector, struct tracked_link *link, int end)
{
    struct faults *faults = link->faults;
    micros now = collector_now(collector), first = now + 1;
    if (!faults->gap_errors[end])
        return;
    /* A reboot in the gap is the likeliest cause of its errors, so they are dated with that. */
    bool has_rebooted = looks_like_reboot(link) && (faults->gap_drops || is_down(link));
    if (collector->is_in_gap && collector->watched.until && !has_rebooted)
        first = MIN(collector->watched.until, now) + 1;
    close_errors(collector, link, end);
    faults->errors[end] =
        (struct error_record){first, MAX(first, now), faults->gap_errors[end], end};
    close_errors(collector, link, end);
    faults->gap_errors[end] = 0;
}

/* With fewer than half of the links in sight, this is another fabric, or we are cut off. */
static bool sees_most_links(const struct collector *collector)
{
    long balance = 0;
    FOR_EACH (link, &collector->links)
        if (!(*link)->is_retired && !is_down(*link))
            balance += tracked_link_port(collector, *link) ? 1 : -1;
    return balance >= 0;
}

/*
 * A fabric that has lost its recordings does not know what is missing, so the history keeps that
 * down until it is back or is forgotten. An adapter of this host may just have been left out, and
 * an old recording may be of a run that knew nothing of the one before.
 */
static void follow_missing_links(struct collector *collector)
{
    bool finds_new_losses = sees_most_links(collector);
    FOR_EACH (each, &collector->links) {
        struct tracked_link *link = *each;
        if (link->is_retired || tracked_link_port(collector, link))
            continue;
        bool should_be_there = link->id.ends[1].guid && !collector->is_of_past;
        if (is_down(link) && !should_be_there)
            tracked_link_touch(collector, link)->outage.until = collector->watched.until;
        else if (!is_down(link) && should_be_there && finds_new_losses)
            begin_outage(collector, link, 0, OUTAGE_DROP);
    }
}

static void compare_states(struct collector *collector)
{
    follow_missing_links(collector);
    FOR_EACH_PORT_IN (port, &collector->fabric->ports) {
        struct tracked_link *link = port_has_link(port) ? NULL : tracked_link_at(collector, port);
        if (!link || link->is_retired || is_down(link) || status_of(collector, link) != PORT_DOWN)
            continue;
        struct faults *faults = tracked_link_touch(collector, link);
        faults->gap_drops = MAX(faults->gap_drops, 1);
    }
}

void faults_account_for_gap(struct collector *collector)
{
    if (!collector->is_in_gap && !collector->gap_growths.count)
        return;
    FOR_EACH (growth, &collector->gap_growths)
        add_gap_growth(collector, growth);
    collector->gap_growths.count = 0;
    if (collector->is_in_gap)
        compare_states(collector);
    FOR_EACH (each, &collector->active_links) {
        struct tracked_link *link = *each;
        uint32_t drops = (uint32_t)MIN(link->faults->gap_drops, UINT16_MAX);
        note_gap_errors(collector, link, 0);
        note_gap_errors(collector, link, 1);
        link->faults->gap_drops = 0;
        if (!drops)
            continue;
        begin_outage(collector, link, drops, OUTAGE_DROP);
        totals_expect_drops(collector, link, drops);
    }
}

void faults_note_found_down(struct collector *collector, struct tracked_link *link)
{
    if (!is_down(link) && !link->is_retired &&
        (status_of(collector, link) == PORT_DOWN || is_on_lost_switch(link->port)))
        begin_outage(collector, link, 0, OUTAGE_DROP);
}

static enum outage_cause cause_of(const struct tracked_link *link)
{
    enum outage_cause cause = link->faults->outage.cause;
    if (cause == OUTAGE_RECABLED || link->is_retired)
        return OUTAGE_RECABLED;
    if (looks_like_reboot(link))
        return OUTAGE_REBOOT;
    return cause == OUTAGE_DROP && excuse_of(link) == EXCUSE_MEANT ? OUTAGE_MEANT : cause;
}

static bool has_switch_restarted(const struct fabric *fabric, const struct tracked_link *link,
                                 const struct port *host_port)
{
    return downtime_covers(fabric, &host_port->peer->node->downtime,
                           port_outages(host_port)->last) ||
           link->faults->cleared_ends >> tracked_link_end(link, host_port->peer) & 1;
}

/* A host has rebooted once all its links are back from one. */
static void note_reboot(const struct collector *collector, const struct host *host)
{
    struct entry entry = {ENTRY_REBOOT, .reboot = {.since = NEVER}};
    micros last_down = 0, first_back = NEVER;
    FOR_EACH_HOST_CABLE (port, host) {
        const struct tracked_link *link = tracked_link_at(collector, port);
        const struct outage_record *outage = link && link->faults ? &link->faults->outage : NULL;
        if (!outage || outage->cause != OUTAGE_REBOOT || outage->until == NEVER ||
            has_switch_restarted(collector->fabric, link, port))
            return;
        entry.reboot.since = MIN(entry.reboot.since, outage->since);
        entry.reboot.until = MAX(entry.reboot.until, outage->until);
        last_down = MAX(last_down, outage->since);
        first_back = MIN(first_back, outage->until);
    }
    if (!last_down || last_down - first_back > OUTAGE_TRAIL + link_skew(collector->fabric))
        return;
    text_copy(entry.reboot.host, sizeof entry.reboot.host, host_name(host).s);
    collector_put(collector, &entry);
}

static micros end_of_outage(const struct collector *collector, struct tracked_link *link)
{
    const struct outage_record *outage = &link->faults->outage;
    enum port_status status = status_of(collector, link);
    if (!link->is_retired && status == PORT_DOWN)
        return NEVER;
    if (outage->until != NEVER || (!link->is_retired && status == PORT_UNREACHABLE))
        return outage->until;
    bool is_brief = collector_now(collector) - outage->since <= link_skew(collector->fabric);
    if (!link->is_retired && port_outages(link->port)->only_counted && is_brief)
        return outage->since;
    micros came_up = link->port ? link->port->state_since + collector->offset : 0;
    bool is_known = !link->is_retired && link->port->state_since && came_up >= outage->since;
    return is_known ? came_up : collector_now(collector);
}

static void follow_outage(struct collector *collector, struct tracked_link *link)
{
    const struct fabric *fabric = collector->fabric;
    struct faults *faults = link->faults;
    struct outage_record *outage = &faults->outage;
    if (outage->until == NEVER)
        faults->settles = fabric->now + OUTAGE_TRAIL + 2 * link_skew(fabric);
    if (!outage->since || fabric->now > faults->settles)
        return;
    if (status_of(collector, link) == PORT_REPLACED)
        tracked_link_retire(collector, link);
    micros until = end_of_outage(collector, link);
    enum outage_cause cause = cause_of(link);
    if (until == outage->until && cause == outage->cause)
        return;
    outage->until = until;
    outage->cause = cause;
    faults->is_changed = collector->has_news = true;
    if (cause == OUTAGE_REBOOT && link->port && link_host(link->port))
        note_reboot(collector, link_host(link->port));
}

void faults_follow_outages(struct collector *collector)
{
    faults_account_for_gap(collector);
    FOR_EACH (link, &collector->active_links)
        follow_outage(collector, *link);
}

void faults_note_new_cable(struct collector *collector, struct tracked_link *link)
{
    if (!link->faults || !link->faults->outage.since ||
        collector_now(collector) - SERIAL_DELAY > link->faults->outage.until)
        return;
    tracked_link_touch(collector, link)->outage.cause = OUTAGE_RECABLED;
}

static void put_link(const struct collector *collector, struct tracked_link *link)
{
    const struct port *port = tracked_link_port(collector, link);
    if (port && !link->description)
        tracked_link_describe(collector, link, port);
    put_errors(collector, link, 0);
    put_errors(collector, link, 1);
    put_outage(collector, link);
    totals_put(collector, link);
}

void faults_flush(struct collector *collector)
{
    size_t kept = 0;
    faults_account_for_gap(collector);
    FOR_EACH (each, &collector->active_links) {
        struct tracked_link *link = *each;
        struct faults *faults = link->faults;
        /* A counter may show a drop, or be cleared, at any time until the outage is settled. */
        faults->is_active = is_down(link) || collector->fabric->now <= faults->settles;
        if (faults->is_changed || !faults->is_active || (is_down(link) && collector->is_of_past))
            put_link(collector, link);
        faults->is_changed = false;
        if (!faults->is_active)
            faults->cleared_ends = 0;
        if (faults->is_active)
            collector->active_links.items[kept++] = link;
    }
    collector->active_links.count = kept;
}
