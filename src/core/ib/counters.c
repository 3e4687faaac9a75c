#include "core/ib/counters.h"

#include <strings.h>

#define COUNTER_TYPE(id, ...) {__VA_ARGS__},

const struct counter_type counter_types[COUNTER_COUNT] = {COUNTER_TABLE(COUNTER_TYPE)};

const char *const detail_names[DETAIL_COUNT] = {
    [DETAIL_LOCAL_PHYSICAL] = "PortLocalPhysicalErrors",
    [DETAIL_MALFORMED] = "PortMalformedPacketErrors",
    [DETAIL_BUFFER_OVERRUN] = "PortBufferOverrunErrors",
    [DETAIL_DLID_MAPPING] = "PortDLIDMappingErrors",
    [DETAIL_VL_MAPPING] = "PortVLMappingErrors",
    [DETAIL_LOOPING] = "PortLoopingErrors",
    [DETAIL_INACTIVE_DISCARDS] = "PortInactiveDiscards",
    [DETAIL_MTU_DISCARDS] = "PortNeighborMTUDiscards",
    [DETAIL_LIFETIME_DISCARDS] = "PortSwLifetimeLimitDiscards",
    [DETAIL_HOQ_DISCARDS] = "PortSwHOQLifetimeLimitDiscards",
    [DETAIL_SYNC_HEADER] = "SyncHeaderErrorCounter",
    [DETAIL_UNKNOWN_BLOCK] = "UnknownBlockCounter",
    [DETAIL_FEC_CORRECTED_BLOCKS] = "FECCorrectableBlocks",
    [DETAIL_FEC_LOST_BLOCKS] = "FECUncorrectableBlocks",
    [DETAIL_FEC_CORRECTED_SYMBOLS] = "FECCorrectedSymbols",
    [DETAIL_MAX_RETRANSMISSION] = "max_retransmission_rate",
};

int counter_named(const char *name)
{
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        if (!strcasecmp(name, counter_types[counter].name) ||
            !strcasecmp(name, counter_types[counter].brief))
            return counter;
    return -1;
}
