#include "probe/mad/pma.h"

#include <endian.h>
#include <infiniband/mad.h>
#include <string.h>

enum {
    HAS_WIDE = 0x0200,
    HAS_WIDE_WITHOUT_CASTS = 0x0400,
    HAS_XMIT_WAIT = 0x1000,
    HAS_RS_FEC = 0x4000,
    HAS_QP1_DROPPED = 0x8000,
    MASK2_WIDE_ERRORS = 0x2,
    QP1_DROPPED_BYTE = 20, /* IB_PC_QP1_DROP_F wrongly points at VL15Dropped */
};

#define CAST_COUNTERS (ALL_COUNTERS & ~NARROW_COUNTERS)

/* A bit of CounterSelect2 rather than of CounterSelect. */
#define SELECT2(bit) (16 + (bit))

/*
 * Each counter's field, first bit and select bit in PortCounters, and then in PortCountersExtended.
 * Decoding goes by the first bit, since a call of libibmad for each counter would slow a sweep.
 */
// clang-format off
#define FIELD_TABLE(ROW) \
    ROW(SYMBOL_ERRORS,          IB_PC_ERR_SYM_F,         32,  0,          IB_PC_EXT_ERR_SYM_F,         576,  SELECT2(0)) \
    ROW(LINK_RECOVERIES,        IB_PC_LINK_RECOVERS_F,   48,  1,          IB_PC_EXT_LINK_RECOVERS_F,   640,  SELECT2(1)) \
    ROW(LINK_DOWNED,            IB_PC_LINK_DOWNED_F,     56,  2,          IB_PC_EXT_LINK_DOWNED_F,     704,  SELECT2(2)) \
    ROW(RCV_ERRORS,             IB_PC_ERR_RCV_F,         64,  3,          IB_PC_EXT_ERR_RCV_F,         768,  SELECT2(3)) \
    ROW(RCV_REMOTE_ERRORS,      IB_PC_ERR_PHYSRCV_F,     80,  4,          IB_PC_EXT_ERR_PHYSRCV_F,     832,  SELECT2(4)) \
    ROW(RCV_RELAY_ERRORS,       IB_PC_ERR_SWITCH_REL_F,  96,  5,          IB_PC_EXT_ERR_SWITCH_REL_F,  896,  SELECT2(5)) \
    ROW(XMIT_DISCARDS,          IB_PC_XMT_DISCARDS_F,    112, 6,          IB_PC_EXT_XMT_DISCARDS_F,    960,  SELECT2(6)) \
    ROW(XMIT_CONSTRAINT_ERRORS, IB_PC_ERR_XMTCONSTR_F,   128, 7,          IB_PC_EXT_ERR_XMTCONSTR_F,   1024, SELECT2(7)) \
    ROW(RCV_CONSTRAINT_ERRORS,  IB_PC_ERR_RCVCONSTR_F,   136, 8,          IB_PC_EXT_ERR_RCVCONSTR_F,   1088, SELECT2(8)) \
    ROW(LINK_INTEGRITY_ERRORS,  IB_PC_ERR_LOCALINTEG_F,  152, 9,          IB_PC_EXT_ERR_LOCALINTEG_F,  1152, SELECT2(9)) \
    ROW(BUFFER_OVERRUNS,        IB_PC_ERR_EXCESS_OVR_F,  156, 10,         IB_PC_EXT_ERR_EXCESS_OVR_F,  1216, SELECT2(10)) \
    ROW(VL15_DROPPED,           IB_PC_VL15_DROPPED_F,    176, 11,         IB_PC_EXT_VL15_DROPPED_F,    1280, SELECT2(11)) \
    ROW(QP1_DROPPED,            IB_NO_FIELD,             160, SELECT2(1), IB_PC_EXT_QP1_DROP_F,        1408, SELECT2(13)) \
    ROW(XMIT_DATA,              IB_PC_XMT_BYTES_F,       192, 12,         IB_PC_EXT_XMT_BYTES_F,       64,   0) \
    ROW(RCV_DATA,               IB_PC_RCV_BYTES_F,       224, 13,         IB_PC_EXT_RCV_BYTES_F,       128,  1) \
    ROW(XMIT_PACKETS,           IB_PC_XMT_PKTS_F,        256, 14,         IB_PC_EXT_XMT_PKTS_F,        192,  2) \
    ROW(RCV_PACKETS,            IB_PC_RCV_PKTS_F,        288, 15,         IB_PC_EXT_RCV_PKTS_F,        256,  3) \
    ROW(XMIT_WAIT,              IB_PC_XMT_WAIT_F,        320, SELECT2(0), IB_PC_EXT_XMT_WAIT_F,        1344, SELECT2(12)) \
    ROW(UNICAST_XMIT_PACKETS,   IB_NO_FIELD,             0,   0,          IB_PC_EXT_XMT_UPKTS_F,       320,  4) \
    ROW(UNICAST_RCV_PACKETS,    IB_NO_FIELD,             0,   0,          IB_PC_EXT_RCV_UPKTS_F,       384,  5) \
    ROW(MULTICAST_XMIT_PACKETS, IB_NO_FIELD,             0,   0,          IB_PC_EXT_XMT_MPKTS_F,       448,  6) \
    ROW(MULTICAST_RCV_PACKETS,  IB_NO_FIELD,             0,   0,          IB_PC_EXT_RCV_MPKTS_F,       512,  7)
// clang-format on

#define FIELD_ROW_NUMBER(id, ...) ROW_OF_##id,
#define FIELD_ROW(id, ...) [id] = {__VA_ARGS__},

enum { FIELD_TABLE(FIELD_ROW_NUMBER) FIELD_ROW_COUNT };
static_assert(+FIELD_ROW_COUNT == +COUNTER_COUNT, "every counter needs its row in FIELD_TABLE");

static const struct {
    enum MAD_FIELDS narrow;
    int narrow_at, narrow_select;
    enum MAD_FIELDS wide;
    int wide_at, wide_select;
} fields[COUNTER_COUNT] = {FIELD_TABLE(FIELD_ROW)};

/* The mlx5 driver leaves all of these fields 0. */
bool class_port_info_is_plausible(uint8_t *data)
{
    return mad_get_field(data, 0, IB_CPI_BASEVER_F) <= 1 &&
           mad_get_field(data, 0, IB_CPI_CLASSVER_F) <= 2;
}

bool counters_are_plausible(uint8_t *data, unsigned port)
{
    unsigned selected = data[PORT_SELECT_BYTE];
    return data[0] == 0 && (selected == port || selected == 0);
}

struct pma_capabilities class_port_info_decode(uint8_t *data)
{
    unsigned mask = mad_get_field(data, 0, IB_CPI_CAPMASK_F);
    unsigned mask2 = mad_get_field(data, 0, IB_CPI_CAPMASK2_F);
    struct pma_capabilities pma = {.narrow = BASIC_COUNTERS};
    if (mask & HAS_XMIT_WAIT)
        pma.narrow |= COUNTER_BIT(XMIT_WAIT);
    if (mask & HAS_QP1_DROPPED)
        pma.narrow |= COUNTER_BIT(QP1_DROPPED);
    if (mask & (HAS_WIDE | HAS_WIDE_WITHOUT_CASTS)) {
        pma.wide = TRAFFIC_COUNTERS;
        if (mask & HAS_WIDE)
            pma.wide |= CAST_COUNTERS;
        if (mask2 & MASK2_WIDE_ERRORS)
            pma.wide |= pma.narrow | COUNTER_BIT(XMIT_WAIT);
    }
    pma.rs_fec = mask & HAS_RS_FEC;
    pma.optional_attributes = mask != HAS_WIDE;
    return pma;
}

void class_port_info_encode(uint8_t *data, const struct pma_capabilities *pma)
{
    unsigned wide = 0;
    if (pma->wide)
        wide = pma->wide & CAST_COUNTERS ? HAS_WIDE : HAS_WIDE_WITHOUT_CASTS;
    mad_set_field(data, 0, IB_CPI_BASEVER_F, 1);
    mad_set_field(data, 0, IB_CPI_CLASSVER_F, 1);
    mad_set_field(data, 0, IB_CPI_CAPMASK_F,
                  wide | (pma->narrow & COUNTER_BIT(XMIT_WAIT) ? HAS_XMIT_WAIT : 0) |
                      (pma->narrow & COUNTER_BIT(QP1_DROPPED) ? HAS_QP1_DROPPED : 0));
    mad_set_field(data, 0, IB_CPI_CAPMASK2_F, pma->wide & ERROR_COUNTERS ? MASK2_WIDE_ERRORS : 0);
}

static uint64_t bits_at(const uint8_t *data, int first, int count)
{
    uint64_t word;
    memcpy(&word, data + first / 8, sizeof word);
    return be64toh(word) << first % 8 >> (64 - count);
}

void counters_decode(uint8_t *data, unsigned attribute, counter_set supported,
                     struct counter_bank *bank)
{
    bank->present = supported;
    if (attribute == PMA_PORT_COUNTERS_EXTENDED) {
#pragma GCC unroll 32
        for (int counter = 0; counter < COUNTER_COUNT; counter++)
            if (supported & COUNTER_BIT(counter))
                bank->value[counter] = bits_at(data, fields[counter].wide_at, 64);
        return;
    }
    FOR_EACH_COUNTER (counter, supported & NARROW_COUNTERS)
        bank->value[counter] =
            bits_at(data, fields[counter].narrow_at, counter_types[counter].narrow_bits);
}

void counters_encode(uint8_t *data, unsigned attribute, const struct counter_bank *bank)
{
    FOR_EACH_COUNTER (counter, bank->present) {
        uint32_t narrow = MIN(bank->value[counter], counter_narrow_limit(counter));
        if (attribute == PMA_PORT_COUNTERS_EXTENDED) {
            mad_set_field64(data, 0, fields[counter].wide, bank->value[counter]);
        } else if (counter == QP1_DROPPED) {
            data[QP1_DROPPED_BYTE] = narrow >> 8;
            data[QP1_DROPPED_BYTE + 1] = narrow & 0xFF;
        } else {
            mad_set_field(data, 0, fields[counter].narrow, narrow);
        }
    }
}

static uint32_t select_bit(unsigned attribute, enum counter counter)
{
    if (attribute == PMA_PORT_COUNTERS_EXTENDED)
        return 1U << fields[counter].wide_select;
    return counter < NARROW_COUNTER_COUNT ? 1U << fields[counter].narrow_select : 0;
}

static enum MAD_FIELDS second_select_field(unsigned attribute)
{
    return attribute == PMA_PORT_COUNTERS_EXTENDED ? IB_PC_EXT_COUNTER_SELECT2_F
                                                   : IB_PC_COUNTER_SELECT2_F;
}

void counters_select(uint8_t *data, unsigned attribute, counter_set counters)
{
    uint32_t bits = 0;
    FOR_EACH_COUNTER (counter, counters)
        bits |= select_bit(attribute, counter);
    mad_set_field(data, 0, IB_PC_COUNTER_SELECT_F, bits & UINT16_MAX);
    mad_set_field(data, 0, second_select_field(attribute), bits >> SELECT2(0));
}

counter_set counters_selected(uint8_t *data, unsigned attribute)
{
    uint32_t bits = mad_get_field(data, 0, IB_PC_COUNTER_SELECT_F) |
                    mad_get_field(data, 0, second_select_field(attribute)) << SELECT2(0);
    counter_set counters = 0;
    FOR_EACH_COUNTER (counter, ALL_COUNTERS)
        counters |= bits & select_bit(attribute, counter) ? COUNTER_BIT(counter) : 0;
    return counters;
}
