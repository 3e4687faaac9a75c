/* Performance management attributes, as bytes and as counters. */
#pragma once

#include "core/ib/attributes.h"
#include "core/ib/counters.h"

enum {
    PMA_CLASS_PORT_INFO = 0x01,
    PMA_SAMPLES_CONTROL = 0x10,
    PMA_PORT_COUNTERS = 0x12,
    PMA_ERROR_DETAILS = 0x15,
    PMA_DISCARD_DETAILS = 0x16,
    PMA_PORT_COUNTERS_EXTENDED = 0x1D,
    PMA_FEC_COUNTERS = 0x1F,
};

/* What a node's agent has. A field that it does not offer may hold anything. */
struct offer {
    counter_set narrow, wide;
    bool rs_fec;
    bool details; /* false for the mlx5 driver, which answers any attribute with PortCounters */
};

/* What can be assumed of an agent that refuses ClassPortInfo. */
#define BASIC_OFFER           \
    ((struct offer){.narrow = \
                        NARROW_COUNTERS & ~COUNTER_BIT(XMIT_WAIT) & ~COUNTER_BIT(QP1_DROPPED)})

/* Any bytes are valid counters, so only the fields round them can give nonsense away. */
bool offer_is_plausible(uint8_t *class_port_info);
bool counters_are_plausible(uint8_t *data, unsigned port);

struct offer offer_decode(uint8_t *class_port_info);
void offer_encode(uint8_t *class_port_info, const struct offer *offer);

/* `attribute` is PortCounters or PortCountersExtended. Encoding makes narrow counters stick. */
void counters_decode(uint8_t *data, unsigned attribute, counter_set offered,
                     struct counter_bank *bank);
void counters_encode(uint8_t *data, unsigned attribute, const struct counter_bank *bank);

/* Which counters a Set of that attribute clears. */
void counters_select(uint8_t *data, unsigned attribute, counter_set counters);
counter_set counters_selected(uint8_t *data, unsigned attribute);

struct attribute_values {
    size_t count;
    struct attribute_value value[ATTRIBUTE_COUNT];
};

/* Adds what one of the three optional attributes holds. */
void details_decode(uint8_t *data, unsigned attribute, bool rs_fec,
                    struct attribute_values *details);
uint8_t tick_decode(uint8_t *samples_control);
