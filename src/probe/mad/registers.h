/*
 * NVIDIA's vendor class, as mstflint's openly licensed tables lay it out. Places count from MAD
 * byte 24, where the key is. Some bits of a request clear counters even in a Get, so every request
 * is built from zeros by the one function here, and never from a reply.
 */
#pragma once

#include "core/ib/attributes.h"

enum { VENDOR_GENERAL_INFO = 0x17, VENDOR_ACCESS_REGISTER = 0x51, STATUS_BAD_PARAMETER = 0x1C };

enum {
    PPCNT = 0x5008,
    PLIB = 0x500A,
    PDDR = 0x5031,
    PPHCR = 0x503E,
    PCAM = 0x507F,
    MPEIN = 0x9050,
    MPCNT = 0x9051
};
enum { GROUP_STATISTICS = 0x16, GROUP_PLR = 0x22, GROUP_HISTOGRAM = 0x23 };
enum { PAGE_STATUS = 1, PAGE_MODULE = 3, PAGE_LINK_DOWN = 6 };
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
    uint8_t part;    /* PPCNT's group, or PDDR's page */
    uint8_t index;   /* the port, or the PCIe link */
    bool by_ib_port; /* else by the chip's own number */
};

/* Clears the whole payload first. An `id` of 0 makes it one for GeneralInfo. */
void register_request_build(uint8_t *payload, const struct register_request *request, uint64_t key);
/* A device leaves the key in its reply as it came, or blanks it. `request` may be NULL. */
bool vendor_reply_is_nonsense(const uint8_t *reply, const uint8_t *request);

/* Converts MPEIN's speed mask to GT/s, or to 0 if no speed is set. */
double pcie_speed_of_mask(unsigned mask);
struct text general_info_firmware(const uint8_t *data);

/* Returns the offset of a module's attribute in page 3. */
size_t module_offset(enum attribute id);
/* Reads CABLE_VENDOR or a later attribute. What the module does not measure is NaN or empty. */
void module_read(const uint8_t *data, struct attribute_value *value);
