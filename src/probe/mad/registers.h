/*
 * NVIDIA's vendor class, as mstflint's openly licensed tables lay it out. Places count from MAD
 * byte 24, where the key is. Some bits of a request clear counters even in a Get, so every request
 * is built from zeros by the one function here, and never from a reply.
 */
#pragma once

#include "core/ib/module_lanes.h"

enum { VENDOR_GENERAL_INFO = 0x17, VENDOR_ACCESS_REGISTER = 0x51 };
enum { STATUS_NO_REGISTER = 0x14, STATUS_BAD_PARAMETER = 0x1C };

enum {
    PMLP = 0x5002,
    PPCNT = 0x5008,
    PLIB = 0x500A,
    PDDR = 0x5031,
    PPHCR = 0x503E,
    PCAM = 0x507F,
    MFCR = 0x9001,
    MFSM = 0x9003,
    MFSL = 0x9004,
    FORE = 0x9007,
    MTMP = 0x900A,
    MTWE = 0x900B,
    MSPS = 0x900D,
    MPEIN = 0x9050,
    MPCNT = 0x9051
};
enum { GROUP_STATISTICS = 0x16, GROUP_PLR = 0x22, GROUP_HISTOGRAM = 0x23 };
enum { PAGE_STATUS = 1, PAGE_MODULE = 3, PAGE_LINK_DOWN = 6 };
enum { PCIE_ENDPOINT = 0, PCIE_UPSTREAM_PORT = 5 };
enum { POWER_SUPPLY_COUNT = 2, POWER_SUPPLY_SIZE = 80 };
enum { INFO = 8, REGISTER = 12, BODY = REGISTER + 8, VENDOR_TEXT_SIZE = 16, MOST_BINS = 16 };

/* A place is bits `high` to `low` of the big-endian word at `at`, or double word if `high` > 31. */
struct place {
    uint8_t at, high, low;
};

// clang-format off
#define PLACE(at, high, low) ((struct place){at, high, low})
#define WORD_AT(at)          PLACE(at, 31, 0)
#define COUNTER_AT(at)       PLACE(at, 63, 0)
#define HALF_AT(at)          PLACE((at) & ~3, (at) & 2 ? 15 : 31, (at) & 2 ? 0 : 16)

#define VS_KEY               COUNTER_AT(0)
#define INFO_PSID            (INFO + 0x30)
#define INFO_FIRMWARE(part)  WORD_AT(INFO + 0x44 + 4 * (part))
#define INFO_OLD_FIRMWARE(part) PLACE(INFO + 0x20, 23 - 8 * (part), 16 - 8 * (part))
#define INFO_HAS_REGISTERS   PLACE(INFO + 0x80, 20, 20)
#define REGISTER_PORT        PLACE(REGISTER, 23, 16) /* for MPEIN, the PCIe link's index */
#define REGISTER_PORT_HIGH   PLACE(REGISTER, 13, 12)
#define REGISTER_PLANE       PLACE(REGISTER, 11, 8) /* of PDDR and PMLP */
#define PPCNT_PLANE          PLACE(REGISTER + 4, 11, 8)
#define PPHCR_PLANE          PLACE(REGISTER, 7, 4)
#define REGISTER_BY_IB_PORT  PLACE(REGISTER, 15, 14)
#define PPCNT_GROUP          PLACE(REGISTER, 5, 0)
#define PDDR_PAGE            PLACE(REGISTER + 4, 7, 0)
#define PDDR_IN_MICROWATTS   PLACE(REGISTER + 4, 30, 29)
#define PLIB_IB_PORT         PLACE(REGISTER, 9, 0)
#define PPHCR_BINS           PLACE(REGISTER + 4, 23, 16)
#define PCAM_HAS_EFFECTIVE   PLACE(REGISTER + 0x30, 22, 22)
#define MPEIN_WIDTH_ENABLED  PLACE(REGISTER + 0x08, 23, 16)
#define MPEIN_SPEED_ENABLED  PLACE(REGISTER + 0x08, 15, 0)
#define MPEIN_WIDTH_ACTIVE   PLACE(REGISTER + 0x0C, 23, 16)
#define MPEIN_SPEED_ACTIVE   PLACE(REGISTER + 0x0C, 15, 0)
#define MPEIN_ADDRESS        PLACE(REGISTER + 0x14, 31, 16)
#define MPEIN_PORT_TYPE      PLACE(REGISTER + 0x18, 15, 12)
#define MPEIN_SLOT_SPEED     PLACE(REGISTER + 0x1C, 31, 16)
#define PMLP_WIDTH           PLACE(REGISTER, 7, 0)
#define PMLP_HAS_RX_LANES    PLACE(REGISTER, 31, 31)
#define PMLP_TX_LANE(lane)   PLACE(REGISTER + 4 + 4 * (lane), 19, 16)
#define PMLP_RX_LANE(lane)   PLACE(REGISTER + 4 + 4 * (lane), 27, 24)
#define MTMP_SENSOR          PLACE(REGISTER, 11, 0)
#define MTMP_TEMPERATURE     PLACE(REGISTER + 0x04, 15, 0)
#define MTMP_LIMIT           PLACE(REGISTER + 0x0C, 15, 0)
#define MTMP_NORMAL          PLACE(REGISTER + 0x10, 15, 0)
#define MTWE_BOARD_SENSORS   PLACE(REGISTER + 0x0C, 31, 1) /* a bit each, from sensor 1 */
#define MFCR_TACHOMETERS     PLACE(REGISTER + 0x04, 31, 16)
#define FAN_TACHOMETER       PLACE(REGISTER, 31, 24) /* of MFSM and MFSL */
#define MFSM_RPM             PLACE(REGISTER + 0x04, 15, 0)
#define MFSL_LEAST_RPM       PLACE(REGISTER + 0x04, 15, 0)
#define MFSL_MOST_RPM        PLACE(REGISTER + 0x08, 15, 0)
#define FORE_TOO_SLOW        PLACE(REGISTER, 31, 16)
#define FORE_TOO_FAST        PLACE(REGISTER + 0x04, 31, 16)
#define MSPS_STATE(supply)   PLACE(REGISTER + POWER_SUPPLY_SIZE * (supply), 31, 28)
#define MSPS_OUTPUT(supply)  PLACE(REGISTER + POWER_SUPPLY_SIZE * (supply), 7, 4)
#define MSPS_FAN(supply)     PLACE(REGISTER + POWER_SUPPLY_SIZE * (supply) + 4, 3, 0)
#define MPCNT_WRITE_STALL    WORD_AT(BODY + 0x34)
#define STATISTICS_TIME      COUNTER_AT(BODY)
#define STATISTICS_BITS      COUNTER_AT(BODY + 0x08)
#define STATISTICS_SYMBOL    COUNTER_AT(BODY + 0x10)
#define STATISTICS_RAW(lane) COUNTER_AT(BODY + 0x20 + 8 * (lane))
#define STATISTICS_EFFECTIVE COUNTER_AT(BODY + 0x7C)
#define PLR_RECEIVED         COUNTER_AT(BODY)
#define PLR_RETRY_EVENTS     COUNTER_AT(BODY + 0x28)
#define HISTOGRAM_BIN(bin)   COUNTER_AT(BODY + 8 * (bin))
#define STATUS_CODE          PLACE(BODY + 0x04, 15, 0)
#define STATUS_TEXT          (BODY + 0x0C)
#define LINK_DOWN_INTENT     PLACE(BODY, 7, 4)
#define LINK_DOWN_REASON     PLACE(BODY + 0x04, 7, 0)
#define MODULE_TECHNOLOGY    PLACE(BODY, 31, 24)
#define MODULE_TYPE          PLACE(BODY + 0x04, 31, 28)
#define MODULE_LENGTH        PLACE(BODY + 0x04, 23, 16)
#define MODULE_FORM          PLACE(BODY + 0x04, 15, 8)
// clang-format on

uint64_t place_get(const uint8_t *data, struct place place);
void place_set(uint8_t *data, struct place place, uint64_t value);
/* Returns the text without surrounding blanks. The caller must still clean it. */
struct text vendor_text(const uint8_t *data, size_t at, size_t size);

struct register_request {
    uint16_t id;
    uint8_t part;    /* PPCNT's group, PDDR's page, a sensor or a tachometer */
    uint16_t index;  /* the port, or the PCIe link */
    bool by_ib_port; /* else by the chip's own number */
    uint8_t plane;   /* from 1; 0 for the whole port */
};

/* Clears the whole payload first. An `id` of 0 makes it one for GeneralInfo. */
void register_request_build(uint8_t *payload, const struct register_request *request, uint64_t key);
/* A device leaves the key in its reply as it came, or blanks it. `request` may be NULL. */
bool vendor_reply_is_nonsense(const uint8_t *reply, const uint8_t *request);

/* Converts MPEIN's speed mask to GT/s, or to 0 if no speed is set. */
double pcie_speed_of_mask(unsigned mask);
struct text general_info_firmware(const uint8_t *data);

/* Reads MSPS, as in "1 ok, 2 in state 4/0/2". It is empty if the switch tells of no supply. */
struct text power_supplies_text(const uint8_t *data);

/* Reads PMLP. The map is empty if it names a lane that the module's page does not have. */
struct lane_map lane_map_read(const uint8_t *data);
/* Returns the offset of a module's attribute in page 3, for the module's first four lanes. */
size_t module_offset(enum attribute id);
/* Reads CABLE_VENDOR or a later attribute. What the module does not measure is NaN or empty. */
void module_read(const uint8_t *data, const struct lane_map *lanes, struct attribute_value *value);
