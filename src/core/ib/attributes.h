/*
 * Facts about a port or a node that change slowly, and so are read apart from the sweeps. The
 * prober, the recordings, the link pane and the reports all work from the one table here.
 */
#pragma once

#include "core/base/text.h"

enum attribute_owner { OF_PORT, OF_NODE };

/* Recordings store these numbers. A total only grows, until somebody clears it. */
enum attribute_type { TYPE_TOTAL = 0, TYPE_WHOLE = 1, TYPE_REAL = 2, TYPE_TEXT = 3 };

/* Periods that are no span of time. */
#define UNPOLLED ((micros)0)
#define ONCE NEVER
#define BY_SWEEP ((micros)1) /* after each, of the ports that its query says are due */

/*
 * The fields of `struct attribute_spec`. Recordings know an attribute by its name, so rows may move
 * but a name never changes.
 */
// clang-format off
#define ATTRIBUTE_TABLE(ROW) \
    /*  id                     owner    type        unit    period      when watched  name */ \
    ROW(LOCAL_PHYSICAL_ERRORS, OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   SECOND,     "PortLocalPhysicalErrors") \
    ROW(MALFORMED_PACKETS,     OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   SECOND,     "PortMalformedPacketErrors") \
    ROW(RCV_BUFFER_OVERRUNS,   OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   SECOND,     "PortBufferOverrunErrors") \
    ROW(DLID_MAPPING_ERRORS,   OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   SECOND,     "PortDLIDMappingErrors") \
    ROW(VL_MAPPING_ERRORS,     OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   SECOND,     "PortVLMappingErrors") \
    ROW(LOOPING_ERRORS,        OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   SECOND,     "PortLoopingErrors") \
    ROW(INACTIVE_DISCARDS,     OF_PORT, TYPE_TOTAL, "",     2 * SECOND, SECOND,     "PortInactiveDiscards") \
    ROW(MTU_DISCARDS,          OF_PORT, TYPE_TOTAL, "",     2 * SECOND, SECOND,     "PortNeighborMTUDiscards") \
    ROW(LIFETIME_DISCARDS,     OF_PORT, TYPE_TOTAL, "",     2 * SECOND, SECOND,     "PortSwLifetimeLimitDiscards") \
    ROW(HOQ_DISCARDS,          OF_PORT, TYPE_TOTAL, "",     2 * SECOND, SECOND,     "PortSwHOQLifetimeLimitDiscards") \
    ROW(SYNC_HEADER_ERRORS,    OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   SECOND,     "SyncHeaderErrorCounter") \
    ROW(UNKNOWN_BLOCKS,        OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   SECOND,     "UnknownBlockCounter") \
    ROW(FEC_CORRECTED_BLOCKS,  OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   SECOND,     "FECCorrectableBlocks") \
    ROW(FEC_LOST_BLOCKS,       OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   SECOND,     "FECUncorrectableBlocks") \
    ROW(FEC_CORRECTED_SYMBOLS, OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   SECOND,     "FECCorrectedSymbols") \
    ROW(FEC_MODE,              OF_PORT, TYPE_TEXT,  "",     UNPOLLED,   SECOND,     "FECModeActive") \
    ROW(WAITS_BY_LANE,         OF_PORT, TYPE_TEXT,  "",     UNPOLLED,   SECOND,     "PortVLXmitWait") \
    ROW(MAX_RETRANSMISSION,    OF_PORT, TYPE_WHOLE, "",     UNPOLLED,   UNPOLLED,   "max_retransmission_rate") \
    ROW(ACK_TIMEOUTS,          OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   UNPOLLED,   "local_ack_timeout_err") \
    ROW(SEQUENCE_ERRORS,       OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   UNPOLLED,   "packet_seq_err") \
    ROW(OUT_OF_SEQUENCE,       OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   UNPOLLED,   "out_of_sequence") \
    ROW(IMPLIED_NAKS,          OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   UNPOLLED,   "implied_nak_seq_err") \
    ROW(RNR_RETRIES,           OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   UNPOLLED,   "rnr_nak_retry_err") \
    ROW(DUPLICATE_REQUESTS,    OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   UNPOLLED,   "duplicate_request") \
    ROW(OUT_OF_BUFFER,         OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   UNPOLLED,   "out_of_buffer") \
    ROW(COUNTERS_HIDDEN,       OF_PORT, TYPE_WHOLE, "",     UNPOLLED,   UNPOLLED,   "Counters hidden") \
    ROW(CPU_GOVERNOR,          OF_PORT, TYPE_TEXT,  "",     UNPOLLED,   UNPOLLED,   "CPU governor") \
    ROW(MEMORY_CORRECTED,      OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   UNPOLLED,   "Memory errors, corrected") \
    ROW(MEMORY_UNCORRECTED,    OF_PORT, TYPE_TOTAL, "",     UNPOLLED,   UNPOLLED,   "Memory errors, uncorrected") \
    ROW(ROUND_TRIP_BY_PATH,    OF_PORT, TYPE_REAL,  "s",    UNPOLLED,   SECOND,     "Round trip by direct path") \
    ROW(ROUND_TRIP_BY_LID,     OF_PORT, TYPE_REAL,  "s",    UNPOLLED,   SECOND,     "Round trip by LID") \
    ROW(IBDIAGNET_ALARM,       OF_PORT, TYPE_TEXT,  "",     UNPOLLED,   UNPOLLED,   "ibdiagnet warns") \
    ROW(IBDIAGNET_NOTE,        OF_PORT, TYPE_TEXT,  "",     UNPOLLED,   UNPOLLED,   "ibdiagnet notes") \
    ROW(STATED_RATE,           OF_PORT, TYPE_REAL,  "Gb/s", UNPOLLED,   UNPOLLED,   "Rate") \
    ROW(CARD_PORTS,            OF_NODE, TYPE_WHOLE, "",     UNPOLLED,   UNPOLLED,   "Ports on the card") \
    ROW(ETHERNET_PORTS,        OF_NODE, TYPE_TEXT,  "",     UNPOLLED,   UNPOLLED,   "Its host's Ethernet ports") \
    ROW(JOBS,                  OF_NODE, TYPE_TEXT,  "",     UNPOLLED,   UNPOLLED,   "Slurm jobs") \
    ROW(SAMPLE_TICK,           OF_NODE, TYPE_WHOLE, "",     ONCE,       ONCE,       "PortSamplesControl.Tick") \
    ROW(HEALTH,                OF_NODE, TYPE_TEXT,  "",     BY_SWEEP,   UNPOLLED,   "Health data") \
    ROW(FIRMWARE,              OF_NODE, TYPE_TEXT,  "",     UNPOLLED,   UNPOLLED,   "Firmware") \
    ROW(PSID,                  OF_NODE, TYPE_TEXT,  "",     UNPOLLED,   UNPOLLED,   "PSID") \
    ROW(CHIP_TEMPERATURE,      OF_NODE, TYPE_REAL,  "C",    BY_SWEEP,   UNPOLLED,   "Chip temperature") \
    ROW(CHIP_LIMIT,            OF_NODE, TYPE_REAL,  "C",    UNPOLLED,   UNPOLLED,   "Chip temperature, high limit") \
    ROW(CHIP_NORMAL,           OF_NODE, TYPE_REAL,  "C",    UNPOLLED,   UNPOLLED,   "Chip temperature, end of warning") \
    ROW(BOARD_TEMPERATURE,     OF_NODE, TYPE_REAL,  "C",    UNPOLLED,   UNPOLLED,   "Board temperature") \
    ROW(BOARD_LIMIT,           OF_NODE, TYPE_REAL,  "C",    UNPOLLED,   UNPOLLED,   "Board temperature, high limit") \
    ROW(BOARD_NORMAL,          OF_NODE, TYPE_REAL,  "C",    UNPOLLED,   UNPOLLED,   "Board temperature, end of warning") \
    ROW(FAN_SPEEDS,            OF_NODE, TYPE_TEXT,  "rpm",  UNPOLLED,   UNPOLLED,   "Fan speeds") \
    ROW(SLOW_FANS,             OF_NODE, TYPE_WHOLE, "",     UNPOLLED,   UNPOLLED,   "Fans below their limit") \
    ROW(FAST_FANS,             OF_NODE, TYPE_WHOLE, "",     UNPOLLED,   UNPOLLED,   "Fans above their limit") \
    ROW(POWER_SUPPLIES,        OF_NODE, TYPE_TEXT,  "",     UNPOLLED,   UNPOLLED,   "Power supplies") \
    ROW(PCIE_SLOT_SPEED,       OF_NODE, TYPE_REAL,  "GT/s", 5 * SECOND, 5 * SECOND, "PCIe slot's best speed") \
    ROW(PCIE_SPEED,            OF_NODE, TYPE_REAL,  "GT/s", 5 * SECOND, 5 * SECOND, "PCIe speed") \
    ROW(PCIE_MAX_SPEED,        OF_NODE, TYPE_REAL,  "GT/s", 5 * SECOND, 5 * SECOND, "PCIe maximum speed") \
    ROW(PCIE_WIDTH,            OF_NODE, TYPE_WHOLE, "lanes", 5 * SECOND, 5 * SECOND, "PCIe width") \
    ROW(PCIE_MAX_WIDTH,        OF_NODE, TYPE_WHOLE, "lanes", 5 * SECOND, 5 * SECOND, "PCIe maximum width") \
    ROW(PCIE_WRITE_STALL,      OF_NODE, TYPE_WHOLE, "%",    UNPOLLED,   SECOND,     "PCIe writes stalled") \
    ROW(DEFAULT_MEMBERSHIP,    OF_PORT, TYPE_TEXT,  "",     UNPOLLED,   UNPOLLED,   "Default partition") \
    ROW(PANEL_LABEL,           OF_PORT, TYPE_TEXT,  "",     UNPOLLED,   UNPOLLED,   "Front-panel label") \
    ROW(PHY_MILLISECONDS,      OF_PORT, TYPE_TOTAL, "ms",   BY_SWEEP,   SECOND,     "Time since the last clear") \
    ROW(PHY_BITS,              OF_PORT, TYPE_TOTAL, "",     BY_SWEEP,   SECOND,     "Bits received") \
    ROW(PHY_RAW_ERRORS,        OF_PORT, TYPE_TOTAL, "",     BY_SWEEP,   SECOND,     "Raw errors") \
    ROW(PHY_EFFECTIVE_ERRORS,  OF_PORT, TYPE_TOTAL, "",     BY_SWEEP,   SECOND,     "Effective errors") \
    ROW(PHY_SYMBOL_ERRORS,     OF_PORT, TYPE_TOTAL, "",     BY_SWEEP,   SECOND,     "Symbol errors") \
    ROW(PLR_CODEWORDS,         OF_PORT, TYPE_TOTAL, "",     BY_SWEEP,   SECOND,     "PLR codewords received") \
    ROW(PLR_RETRIES,           OF_PORT, TYPE_TOTAL, "",     BY_SWEEP,   SECOND,     "PLR retry events") \
    ROW(DOWN_INTENT,           OF_PORT, TYPE_WHOLE, "",     BY_SWEEP,   UNPOLLED,   "Link-down intent") \
    ROW(DOWN_REASON,           OF_PORT, TYPE_WHOLE, "",     BY_SWEEP,   UNPOLLED,   "Link-down reason") \
    ROW(LINK_STATUS,           OF_PORT, TYPE_TEXT,  "",     UNPOLLED,   5 * SECOND, "Troubleshooting status") \
    ROW(STATUS_OPCODE,         OF_PORT, TYPE_WHOLE, "",     UNPOLLED,   UNPOLLED,   "Status opcode") \
    ROW(STATED_RAW_BER,        OF_PORT, TYPE_REAL,  "",     UNPOLLED,   UNPOLLED,   "Raw BER since the clear") \
    ROW(STATED_EFFECTIVE_BER,  OF_PORT, TYPE_REAL,  "",     UNPOLLED,   UNPOLLED,   "Effective BER since the clear") \
    ROW(STATED_SYMBOL_BER,     OF_PORT, TYPE_REAL,  "",     UNPOLLED,   UNPOLLED,   "Symbol BER since the clear") \
    ROW(FEC_HISTOGRAM,         OF_PORT, TYPE_TEXT,  "",     UNPOLLED,   5 * SECOND, "FEC histogram") \
    ROW(LANES_IN_MODULE,       OF_PORT, TYPE_TEXT,  "",     BY_SWEEP,   UNPOLLED,   "Lanes in the module") \
    ROW(CABLE_VENDOR,          OF_PORT, TYPE_TEXT,  "",     BY_SWEEP,   10 * SECOND, "Cable vendor") \
    ROW(CABLE_PART,            OF_PORT, TYPE_TEXT,  "",     BY_SWEEP,   10 * SECOND, "Cable part") \
    ROW(CABLE_SERIAL,          OF_PORT, TYPE_TEXT,  "",     BY_SWEEP,   10 * SECOND, "Cable serial") \
    ROW(CABLE_TYPE,            OF_PORT, TYPE_TEXT,  "",     BY_SWEEP,   10 * SECOND, "Cable type") \
    ROW(CABLE_LENGTH,          OF_PORT, TYPE_REAL,  "m",    BY_SWEEP,   10 * SECOND, "Cable length") \
    ROW(MODULE_TEMPERATURE,    OF_PORT, TYPE_REAL,  "C",    BY_SWEEP,   10 * SECOND, "Module temperature") \
    ROW(TEMPERATURE_LOW,       OF_PORT, TYPE_REAL,  "C",    BY_SWEEP,   10 * SECOND, "Module temperature, low limit") \
    ROW(TEMPERATURE_HIGH,      OF_PORT, TYPE_REAL,  "C",    BY_SWEEP,   10 * SECOND, "Module temperature, high limit") \
    ROW(MODULE_VOLTAGE,        OF_PORT, TYPE_REAL,  "V",    BY_SWEEP,   10 * SECOND, "Module voltage") \
    ROW(VOLTAGE_LOW,           OF_PORT, TYPE_REAL,  "V",    BY_SWEEP,   10 * SECOND, "Module voltage, low limit") \
    ROW(VOLTAGE_HIGH,          OF_PORT, TYPE_REAL,  "V",    BY_SWEEP,   10 * SECOND, "Module voltage, high limit") \
    ROW(RX_POWER_0,            OF_PORT, TYPE_REAL,  "dBm",  BY_SWEEP,   10 * SECOND, "RX power, lane 1") \
    ROW(RX_POWER_1,            OF_PORT, TYPE_REAL,  "dBm",  BY_SWEEP,   10 * SECOND, "RX power, lane 2") \
    ROW(RX_POWER_2,            OF_PORT, TYPE_REAL,  "dBm",  BY_SWEEP,   10 * SECOND, "RX power, lane 3") \
    ROW(RX_POWER_3,            OF_PORT, TYPE_REAL,  "dBm",  BY_SWEEP,   10 * SECOND, "RX power, lane 4") \
    ROW(RX_POWER_LOW,          OF_PORT, TYPE_REAL,  "dBm",  BY_SWEEP,   10 * SECOND, "RX power, low limit") \
    ROW(RX_POWER_HIGH,         OF_PORT, TYPE_REAL,  "dBm",  BY_SWEEP,   10 * SECOND, "RX power, high limit") \
    ROW(TX_POWER_0,            OF_PORT, TYPE_REAL,  "dBm",  BY_SWEEP,   10 * SECOND, "TX power, lane 1") \
    ROW(TX_POWER_1,            OF_PORT, TYPE_REAL,  "dBm",  BY_SWEEP,   10 * SECOND, "TX power, lane 2") \
    ROW(TX_POWER_2,            OF_PORT, TYPE_REAL,  "dBm",  BY_SWEEP,   10 * SECOND, "TX power, lane 3") \
    ROW(TX_POWER_3,            OF_PORT, TYPE_REAL,  "dBm",  BY_SWEEP,   10 * SECOND, "TX power, lane 4") \
    ROW(TX_POWER_LOW,          OF_PORT, TYPE_REAL,  "dBm",  BY_SWEEP,   10 * SECOND, "TX power, low limit") \
    ROW(TX_POWER_HIGH,         OF_PORT, TYPE_REAL,  "dBm",  BY_SWEEP,   10 * SECOND, "TX power, high limit")
// clang-format on

#define ATTRIBUTE_ENUMERATOR(id, ...) id,

enum attribute { ATTRIBUTE_TABLE(ATTRIBUTE_ENUMERATOR) ATTRIBUTE_COUNT };

/* A device's own health data runs from HEALTH to the end, and a module's from CABLE_VENDOR. */
enum { MODULE_LANES = 4, LAST_OF_A_MODULE = TX_POWER_HIGH };
/* No limit of light in microwatts is this low, and none in dBm this high. */
enum { LEAST_MICROWATT_LIMIT = 100, NO_LIGHT_DBM = -40 };
/* Values of STATUS_OPCODE. The last is ours, for a complaint whose number a file leaves out. */
enum { STATUS_SOUND = 0, STATUS_NOT_KNOWN = 1023, STATUS_NOT_SHOWN = 0xFFFF };

struct attribute_spec {
    enum attribute_owner owner;
    enum attribute_type type;
    const char *unit;
    micros period;         /* between readings of every port or node that has it */
    micros watched_period; /* the same, of one that the operator is looking at */
    const char *name;
};

extern const struct attribute_spec attribute_specs[ATTRIBUTE_COUNT];

/* -1 if there is none such. */
int attribute_named(const char *name);

enum { ATTRIBUTE_TEXT_SIZE = 65 };

/* The attribute's type says which member holds. A real is NaN if it was asked for in vain. */
struct attribute_value {
    enum attribute id;
    union {
        uint64_t whole;
        double real;
        char text[ATTRIBUTE_TEXT_SIZE];
    };
};

/* The latest values of one port or node, packed, since most have few. All zeros is empty. */
struct attributes {
    uint8_t *bytes;
    uint32_t size;
};

/* Text is cleaned on the way in. */
void attributes_put(struct attributes *attributes, const struct attribute_value *value);
void attributes_remove(struct attributes *attributes, enum attribute id);
/* False if it has never been read. */
bool attributes_get(const struct attributes *attributes, enum attribute id,
                    struct attribute_value *value);
/* Empty if it is not known. */
struct text attributes_text(const struct attributes *attributes, enum attribute id);
/* Of any type but text; NaN if it is not known. */
double attributes_number(const struct attributes *attributes, enum attribute id);

/* Why an NVIDIA port's link went down: "retransmission timeout", or "reason 99" if not known. */
struct text down_reason_text(unsigned code);

/* These are the device's own codes, which recordings store. */
enum down_intent { INTENT_UNKNOWN = 0, INTENT_MEANT = 1, INTENT_FAULT = 2 };

/* Somebody took the link down on purpose. The reason tells only where the device does not. */
bool down_was_meant(uint64_t reason, uint64_t intent);
