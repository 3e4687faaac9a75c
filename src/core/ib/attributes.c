#include "core/ib/attributes.h"

#include <math.h>
#include <string.h>

#define ATTRIBUTE_SPEC(id, owner, type, unit, period, watched_period, name) \
    {owner, type, unit, period, watched_period, name},

const struct attribute_spec attribute_specs[ATTRIBUTE_COUNT] = {ATTRIBUTE_TABLE(ATTRIBUTE_SPEC)};

/* A packed value is its attribute, its length, and that many bytes. */
enum { ID, LENGTH, CONTENT };

static_assert(ATTRIBUTE_COUNT <= UINT8_MAX, "a packed value names its attribute in one byte");

int attribute_named(const char *name)
{
    for (int id = 0; id < ATTRIBUTE_COUNT; id++)
        if (!strcmp(name, attribute_specs[id].name))
            return id;
    return -1;
}

static uint8_t *find(const struct attributes *attributes, enum attribute id)
{
    for (uint32_t at = 0; at < attributes->size; at += CONTENT + attributes->bytes[at + LENGTH])
        if (attributes->bytes[at + ID] == id)
            return attributes->bytes + at;
    return NULL;
}

static void drop(struct attributes *attributes, uint8_t *packed)
{
    const uint8_t *next = packed + CONTENT + packed[LENGTH];
    memmove(packed, next, attributes->bytes + attributes->size - next);
    attributes->size -= next - packed;
}

static uint8_t *append(struct attributes *attributes, enum attribute id, size_t length)
{
    attributes->bytes = reallocate(attributes->bytes, attributes->size + CONTENT + length, 1);
    uint8_t *packed = attributes->bytes + attributes->size;
    attributes->size += CONTENT + length;
    packed[ID] = id;
    packed[LENGTH] = length;
    return packed;
}

static void put_bytes(struct attributes *attributes, enum attribute id, const void *content,
                      size_t length)
{
    uint8_t *packed = find(attributes, id);
    if (packed && packed[LENGTH] != length) {
        drop(attributes, packed);
        packed = NULL;
    }
    memcpy((packed ? packed : append(attributes, id, length)) + CONTENT, content, length);
}

/* A number is kept without the zero bytes at one end: a whole's high end, and a real's low one. */
static uint64_t zeros_last(enum attribute id, uint64_t bits)
{
    return attribute_specs[id].type == TYPE_REAL ? __builtin_bswap64(bits) : bits;
}

void attributes_put(struct attributes *attributes, const struct attribute_value *value)
{
    assert(value->id < ATTRIBUTE_COUNT);
    if (attribute_specs[value->id].type == TYPE_TEXT) {
        char clean[ATTRIBUTE_TEXT_SIZE];
        text_clean(clean, sizeof clean, value->text);
        put_bytes(attributes, value->id, clean, strlen(clean));
        return;
    }
    uint64_t bits = zeros_last(value->id, value->whole);
    uint8_t low_first[] = {bits,       bits >> 8,  bits >> 16, bits >> 24,
                           bits >> 32, bits >> 40, bits >> 48, bits >> 56};
    put_bytes(attributes, value->id, low_first, bits ? 8 - __builtin_clzll(bits) / 8 : 0);
}

static uint64_t unpack_number(const uint8_t *packed)
{
    uint64_t bits = 0;
    for (int at = packed[LENGTH]; at-- > 0;)
        bits = bits << 8 | packed[CONTENT + at];
    return zeros_last(packed[ID], bits);
}

void attributes_remove(struct attributes *attributes, enum attribute id)
{
    uint8_t *packed = find(attributes, id);
    if (packed)
        drop(attributes, packed);
}

bool attributes_get(const struct attributes *attributes, enum attribute id,
                    struct attribute_value *value)
{
    const uint8_t *packed = find(attributes, id);
    if (!packed)
        return false;
    *value = (struct attribute_value){id, .text = ""};
    if (attribute_specs[id].type == TYPE_TEXT)
        memcpy(value->text, packed + CONTENT, packed[LENGTH]);
    else
        value->whole = unpack_number(packed);
    return true;
}

double attributes_number(const struct attributes *attributes, enum attribute id)
{
    assert(attribute_specs[id].type != TYPE_TEXT);
    const uint8_t *packed = find(attributes, id);
    if (!packed)
        return NAN;
    struct attribute_value value = {id, .whole = unpack_number(packed)};
    return attribute_specs[id].type == TYPE_REAL ? value.real : (double)value.whole;
}

struct text attributes_text(const struct attributes *attributes, enum attribute id)
{
    struct attribute_value value;
    assert(attribute_specs[id].type == TYPE_TEXT);
    return text_of("%s", attributes_get(attributes, id, &value) ? value.text : "");
}

struct text down_reason_text(unsigned code)
{
    static const char *const reasons[] = {[0] = "no reason given",
                                          [1] = "reason unknown",
                                          [2] = "high bit-error ratio",
                                          [3] = "block lock lost",
                                          [4] = "alignment lost",
                                          [5] = "FEC sync lost",
                                          [6] = "PLL lock lost",
                                          [7] = "FIFO overflow",
                                          [8] = "false SKIP",
                                          [9] = "too many minor errors",
                                          [10] = "retransmission timeout",
                                          [11] = "heartbeat lost",
                                          [12] = "credit watchdog",
                                          [13] = "link integrity errors",
                                          [14] = "buffer overrun",
                                          [15] = "by command",
                                          [16] = "by command, with a high bit-error ratio",
                                          [17] = "by command",
                                          [18] = "by command, with a high bit-error ratio",
                                          [19] = "by a test command",
                                          [20] = "remote fault",
                                          [21] = "the peer retrained",
                                          [22] = "by command",
                                          [23] = "cable unplugged",
                                          [24] = "cable unreadable",
                                          [25] = "overheated",
                                          [26] = "overcurrent",
                                          [27] = "power budget exceeded",
                                          [28] = "fast recovery, for raw bit errors",
                                          [29] = "fast recovery, for effective bit errors",
                                          [30] = "fast recovery, for symbol errors",
                                          [31] = "fast recovery, for credits",
                                          [32] = "the peer went to sleep",
                                          [33] = "the peer was disabled",
                                          [34] = "the peer was locked",
                                          [35] = "the peer overheated",
                                          [36] = "the peer was forced down",
                                          [37] = "the peer was reset",
                                          [38] = "reset",
                                          [39] = "fast recovery, for retransmissions",
                                          [40] = "forced down by hardware",
                                          [41] = "overheated",
                                          [42] = "failed to wake from power saving",
                                          [43] = "too many recoveries",
                                          [44] = "error containment",
                                          [45] = "too much bandwidth lost",
                                          [46] = "external laser fault",
                                          [47] = "high symbol-error rate",
                                          [48] = "by command",
                                          [49] = "poor bit-error ratio just after link-up",
                                          [50] = "local fault received",
                                          [51] = "link interruption received",
                                          [52] = "by command, for debugging",
                                          [53] = "recovery by command",
                                          [58] = "too much bandwidth lost to recoveries",
                                          [59] = "error containment at the peer",
                                          [60] = "the module reset or lost power",
                                          [61] = "error containment, on receiving",
                                          [62] = "error containment, on sending",
                                          [64] = "fatal SerDes error",
                                          [65] = "fatal SerDes error",
                                          [66] = "too many bad codewords in a row"};
    return code < COUNT_OF(reasons) && reasons[code] ? text_of("%s", reasons[code])
                                                     : text_of("reason %u", code);
}

bool down_was_meant(uint64_t reason, uint64_t intent)
{
    static const uint8_t meant[] = {15, 17, 22, 32, 33, 34, 36, 37, 38, 48, 52, 53};
    if (intent == INTENT_MEANT || intent == INTENT_FAULT)
        return intent == INTENT_MEANT;
    for (size_t i = 0; i < COUNT_OF(meant); i++)
        if (reason == meant[i])
            return true;
    return false;
}
