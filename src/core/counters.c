#include "core/counters.h"

#include <strings.h>

const struct counter_type counter_types[COUNTER_COUNT] = {
    [SYMBOL_ERRORS] = {"SymbolErrorCounter", "SymErr", "symbol_errors", 16},
    [LINK_RECOVERIES] = {"LinkErrorRecoveryCounter", "LinkRecovers", "link_recoveries", 8},
    [LINK_DOWNED] = {"LinkDownedCounter", "LinkDowned", "link_downs", 8},
    [RCV_ERRORS] = {"PortRcvErrors", "RcvErrors", "receive_errors", 16},
    [RCV_REMOTE_ERRORS] = {"PortRcvRemotePhysicalErrors", "RcvRemotePhys",
                           "receive_remote_physical_errors", 16},
    [RCV_RELAY_ERRORS] = {"PortRcvSwitchRelayErrors", "RcvSwRelay", "receive_switch_relay_errors",
                          16},
    [XMIT_DISCARDS] = {"PortXmitDiscards", "XmitDiscards", "transmit_discards", 16},
    [XMIT_CONSTRAINT_ERRORS] = {"PortXmitConstraintErrors", "XmitConstraint",
                                "transmit_constraint_errors", 8},
    [RCV_CONSTRAINT_ERRORS] = {"PortRcvConstraintErrors", "RcvConstraint",
                               "receive_constraint_errors", 8},
    [LINK_INTEGRITY_ERRORS] = {"LocalLinkIntegrityErrors", "LinkIntegrity", "link_integrity_errors",
                               4},
    [BUFFER_OVERRUNS] = {"ExcessiveBufferOverrunErrors", "BufferOverrun", "buffer_overruns", 4},
    [VL15_DROPPED] = {"VL15Dropped", "VL15Dropped", "vl15_drops", 16},
    [QP1_DROPPED] = {"QP1Dropped", "QP1Dropped", "qp1_drops", 16},
    [XMIT_DATA] = {"PortXmitData", "XmitData", "transmit_bytes", 32},
    [RCV_DATA] = {"PortRcvData", "RcvData", "receive_bytes", 32},
    [XMIT_PACKETS] = {"PortXmitPkts", "XmitPkts", "transmit_packets", 32},
    [RCV_PACKETS] = {"PortRcvPkts", "RcvPkts", "receive_packets", 32},
    [XMIT_WAIT] = {"PortXmitWait", "XmitWait", "transmit_wait_ticks", 32},
    [UNICAST_XMIT_PACKETS] = {"PortUnicastXmitPkts", "UnicastXmitPkts", "transmit_unicast_packets",
                              0},
    [UNICAST_RCV_PACKETS] = {"PortUnicastRcvPkts", "UnicastRcvPkts", "receive_unicast_packets", 0},
    [MULTICAST_XMIT_PACKETS] = {"PortMulticastXmitPkts", "MulticastXmitPkts",
                                "transmit_multicast_packets", 0},
    [MULTICAST_RCV_PACKETS] = {"PortMulticastRcvPkts", "MulticastRcvPkts",
                               "receive_multicast_packets", 0},
};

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
