#include "probe/poll/lid_check.h"

#include "core/metrics/counter_state.h"

static uint64_t widest(const struct counter_sample *sample, enum counter counter)
{
    return sample->wide.present & COUNTER_BIT(counter) ? sample->wide.value[counter]
                                                       : sample->narrow.value[counter];
}

static uint32_t digest(const struct counter_sample *sample, counter_set counters)
{
    uint32_t sum = 0;
    FOR_EACH_COUNTER (counter, counters)
        sum = sum * 65599 + (uint32_t)(sample->narrow.value[counter] + sample->wide.value[counter]);
    return sum;
}

/* The two counters that are left out here also grow on healthy fabrics. */
#define UNUSUAL_ERRORS \
    (ERROR_COUNTERS & ~COUNTER_BIT(RCV_RELAY_ERRORS) & ~COUNTER_BIT(VL15_DROPPED))

bool sample_needs_confirming(const struct topo_port *port, const struct reading *reading)
{
    const struct polled_port *last = polled(port);
    const struct counter_sample *sample = &reading->counters;
    if (!last->sampled)
        return false;
    double capacity = link_bytes_per_second(port->info.lanes[WIDTH].active,
                                            port->info.lanes[SPEED].active | port->fdr10.active);
    double most = capacity * LOAD_TOLERANCE * to_seconds(reading->time - last->sampled);
    uint64_t sent = widest(sample, XMIT_DATA), received = widest(sample, RCV_DATA),
             waited = widest(sample, XMIT_WAIT);
    if (sent < last->sent || received < last->received || waited < last->waited)
        return true;
    /* A tick of PortXmitWait lasts at least as long as sending one byte. */
    return (double)MAX(sent - last->sent, received - last->received) * BYTES_A_WORD > most ||
           (double)(waited - last->waited) > most ||
           digest(sample, UNUSUAL_ERRORS) != last->error_digest;
}

bool sample_remember(const struct topo_port *port, const struct reading *reading)
{
    const struct counter_sample *sample = &reading->counters;
    struct polled_port *last = polled(port);
    uint32_t hint = digest(sample, COUNTER_BIT(LINK_DOWNED) | COUNTER_BIT(LINK_RECOVERIES));
    uint16_t discards = (uint16_t)digest(sample, COUNTER_BIT(XMIT_DISCARDS));
    bool may_have_retrained = last->sampled && hint != last->link_hint;
    last->is_dropping = last->sampled && discards != last->discards;
    last->discards = discards;
    uint8_t downs = (uint8_t)digest(sample, COUNTER_BIT(LINK_DOWNED));
    last->health.has_dropped |= last->sampled && downs != last->health.downs;
    last->health.downs = downs;
    last->link_hint = hint;
    last->error_digest = digest(sample, UNUSUAL_ERRORS);
    last->sent = widest(sample, XMIT_DATA);
    last->received = widest(sample, RCV_DATA);
    last->waited = widest(sample, XMIT_WAIT);
    last->sampled = reading->time;
    return may_have_retrained;
}
