#include "store/recording/port_filter.h"

#include "core/metrics/phy.h"
#include "core/model/rates.h"

#include <stdlib.h>

/* A port is followed for so many samples after its trouble, so that its averages can settle. */
enum { SAMPLES_AFTER_TROUBLE = 15 };
/* A port has rates from its second sample on. */
enum { FIRST_SAMPLES = 2 };

struct filtered_port {
    struct reading last; /* Until the first sample, it has only the key. */
    bool is_last_omitted, is_omission_told;
    int samples_owed;
};

void port_filter_name(struct port_filter *filter, const struct event *event)
{
    u64_map_put(&filter->named, event->key.guid, filter);
    for (size_t end = 0; end < COUNT_OF(event->link.ends); end++)
        u64_map_put(&filter->named, event->link.ends[end].guid, filter);
}

void port_filter_forget_names(struct port_filter *filter)
{
    u64_map_free(&filter->named);
}

static void forget_ports(struct port_filter *filter)
{
    u64_map_free_with_values(&filter->ports_by_key);
    filter->ports.count = 0;
}

static struct filtered_port *port_at(struct port_filter *filter, struct port_key key)
{
    uint64_t digest = DIGEST(key.guid, key.port);
    struct filtered_port *port = u64_map_get(&filter->ports_by_key, digest);
    if (port)
        return port;
    port = NEW(struct filtered_port);
    *port = (struct filtered_port){.last.key = key, .samples_owed = FIRST_SAMPLES};
    u64_map_put(&filter->ports_by_key, digest, port);
    return VECTOR_ADD(&filter->ports, port);
}

/* Raises `growth` to each counter's, and returns whether any fell or counted an error. */
static bool compare_banks(const struct counter_bank *before, const struct counter_bank *now,
                          uint64_t growth[COUNTER_COUNT])
{
    bool has_trouble = before->present != now->present;
    FOR_EACH_COUNTER (counter, before->present & now->present) {
        uint64_t old = before->value[counter], new = now->value[counter];
        has_trouble |= new < old || (new > old &&counter < ERROR_COUNTER_COUNT);
        growth[counter] = MAX(growth[counter], new - MIN(old, new));
    }
    return has_trouble;
}

static bool shows_trouble(const struct reading *before, const struct reading *now)
{
    uint64_t growth[COUNTER_COUNT] = {0};
    if (compare_banks(&before->counters.wide, &now->counters.wide, growth) ||
        compare_banks(&before->counters.narrow, &now->counters.narrow, growth))
        return true;
    double waits = (double)growth[XMIT_WAIT];
    struct rates rates = {.ratio = waits / (double)MAX(growth[XMIT_PACKETS], 1),
                          .waiting = waits / to_seconds(MAX(now->time - before->time, 1))};
    struct policy policy = policy_default();
    return rates_congested(&rates, &policy);
}

/* The sample that follows this one then has the interval that it had live. */
static void restore_last(const struct port_filter *filter, struct filtered_port *port)
{
    if (port->is_last_omitted)
        sink_put(&filter->out, &port->last);
    port->is_last_omitted = false;
}

static void put_sample(struct port_filter *filter, const struct reading *reading,
                       enum other_ports others)
{
    struct filtered_port *port = port_at(filter, reading->key);
    if (port->last.kind == READING_COUNTERS && shows_trouble(&port->last, reading))
        port->samples_owed = 1 + SAMPLES_AFTER_TROUBLE;
    bool is_concerned = port->samples_owed || u64_map_get(&filter->named, reading->key.guid);
    port->samples_owed -= port->samples_owed > 0;
    if (is_concerned || others == OTHERS_AS_LIVE)
        restore_last(filter, port);
    port->last = *reading;
    port->is_last_omitted = !is_concerned && others == OTHERS_OMITTED;
    port->is_omission_told = false;
    if (!port->is_last_omitted)
        sink_put(&filter->out, reading);
}

/* At one time and in the order of their PortInfo, these readings take almost no room. */
static void tell_omissions(const struct port_filter *filter, micros time)
{
    FOR_EACH (each, &filter->ports) {
        struct filtered_port *port = *each;
        if (port->is_last_omitted && !port->is_omission_told)
            sink_put(&filter->out, &(struct reading){READING_SAMPLE_OMITTED, time, port->last.key});
        port->is_omission_told = true;
    }
}

void port_filter_put(struct port_filter *filter, const struct reading *reading,
                     enum other_ports others)
{
    switch (reading->kind) {
    case READING_COUNTERS:
        put_sample(filter, reading, others);
        return;
    case READING_ATTRIBUTE:
        if (attribute_is_of_phy(reading->attribute.id) &&
            port_at(filter, reading->key)->is_last_omitted)
            return;
        break;
    case READING_ORIGIN:
    case READING_RESTART:
        forget_ports(filter);
        break;
    case READING_PORT:
        port_at(filter, reading->key);
        break;
    case READING_CLEARED:
        restore_last(filter, port_at(filter, reading->key));
        break;
    case READING_SWEEP:
        tell_omissions(filter, reading->time);
        break;
    default:
        break;
    }
    sink_put(&filter->out, reading);
}

void port_filter_release(struct port_filter *filter)
{
    forget_ports(filter);
    port_filter_forget_names(filter);
    free(filter->ports.items);
}
