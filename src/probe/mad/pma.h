/* Performance management attributes, as bytes and as counters. */
#pragma once

#include "core/ib/counters.h"

enum {
    PMA_CLASS_PORT_INFO = 0x01,
    PMA_SAMPLES_CONTROL = 0x10,
    PMA_PORT_COUNTERS = 0x12,
    PMA_ERROR_DETAILS = 0x15,
    PMA_DISCARD_DETAILS = 0x16,
    PMA_VL_XMIT_WAIT = 0x1C,
    PMA_PORT_COUNTERS_EXTENDED = 0x1D,
    PMA_FEC_COUNTERS = 0x1F,
};

/* Every attribute about one port names it here. */
enum { PORT_SELECT_BYTE = 1 };

/* These are the counters that an agent claims. A field that it does not claim may hold anything. */
struct pma_capabilities {
    counter_set narrow, wide;
    bool rs_fec;
    bool optional_attributes; /* not the mlx5 driver, which answers them all with PortCounters */
};

/* An agent that refuses ClassPortInfo is assumed to have these counters. */
#define BASIC_COUNTERS (NARROW_COUNTERS & ~COUNTER_BIT(XMIT_WAIT) & ~COUNTER_BIT(QP1_DROPPED))

/* Any bytes are valid counters, so only the fields around them can show that a reply is garbage. */
bool class_port_info_is_plausible(uint8_t *data);
bool counters_are_plausible(uint8_t *data, unsigned port);

struct pma_capabilities class_port_info_decode(uint8_t *data);
void class_port_info_encode(uint8_t *data, const struct pma_capabilities *pma);

/* `attribute` is PortCounters or PortCountersExtended. Encoding makes narrow counters stick. */
void counters_decode(uint8_t *data, unsigned attribute, counter_set supported,
                     struct counter_bank *bank);
void counters_encode(uint8_t *data, unsigned attribute, const struct counter_bank *bank);

/* Selects the counters that a Set of that attribute clears. */
void counters_select(uint8_t *data, unsigned attribute, counter_set counters);
counter_set counters_selected(uint8_t *data, unsigned attribute);
