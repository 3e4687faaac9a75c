#include "probe/mad/registers.h"

#include "probe/mad/classes.h"

#include <endian.h>
#include <math.h>
#include <string.h>

enum { ACTIVE_CABLE = 1, TRANSCEIVER = 2, PASSIVE_COPPER = 3, UNPLUGGED = 4 };
/* These are the parts of co-packaged optics: the whole, its optical engine and its laser. */
enum { FIRST_CO_PACKAGED = 6, LAST_CO_PACKAGED = 8 };

static size_t size_of(struct place place)
{
    return place.high > 31 ? 8 : 4;
}

static uint64_t mask_of(struct place place)
{
    return UINT64_MAX >> (63 - place.high + place.low);
}

/* A place of four bytes is in the low half. */
static uint64_t word_at(const uint8_t *data, struct place place)
{
    uint64_t word = 0;
    memcpy((uint8_t *)&word + sizeof word - size_of(place), data + place.at, size_of(place));
    return be64toh(word);
}

uint64_t place_get(const uint8_t *data, struct place place)
{
    return word_at(data, place) >> place.low & mask_of(place);
}

void place_set(uint8_t *data, struct place place, uint64_t value)
{
    uint64_t others = word_at(data, place) & ~(mask_of(place) << place.low);
    uint64_t word = htobe64(others | (value & mask_of(place)) << place.low);
    memcpy(data + place.at, (uint8_t *)&word + sizeof word - size_of(place), size_of(place));
}

struct text vendor_text(const uint8_t *data, size_t at, size_t size)
{
    assert(at + size <= MAX_PAYLOAD_SIZE);
    struct text text = text_of("%.*s", (int)size, (const char *)data + at);
    while (text.length && text.s[text.length - 1] == ' ')
        text.s[--text.length] = '\0';
    return text_of("%s", text.s + strspn(text.s, " "));
}

void register_request_build(uint8_t *payload, const struct register_request *request, uint64_t key)
{
    memset(payload, 0, MAX_PAYLOAD_SIZE);
    place_set(payload, VS_KEY, key);
    place_set(payload, REGISTER_PORT, request->index);
    place_set(payload, REGISTER_BY_IB_PORT, request->by_ib_port);
    place_set(payload, REGISTER_PORT_HIGH, request->index >> 8);
    if (request->id == MTMP)
        place_set(payload, MTMP_SENSOR, request->part);
    if (request->id == MFSM || request->id == MFSL)
        place_set(payload, FAN_TACHOMETER, request->part);
    if (request->id == PDDR || request->id == PMLP)
        place_set(payload, REGISTER_PLANE, request->plane);
    if (request->id == PPHCR)
        place_set(payload, PPHCR_PLANE, request->plane);
    if (request->id == PPCNT) {
        place_set(payload, PPCNT_GROUP, request->part);
        place_set(payload, PPCNT_PLANE, request->plane);
    }
    if (request->id == PDDR) {
        place_set(payload, PDDR_PAGE, request->part);
        place_set(payload, PDDR_IN_MICROWATTS, request->part == PAGE_MODULE);
    }
}

bool vendor_reply_is_nonsense(const uint8_t *reply, const uint8_t *request)
{
    uint64_t key = place_get(reply, VS_KEY);
    return key && !(request && key == place_get(request, VS_KEY));
}

double pcie_speed_of_mask(unsigned mask)
{
    static const double speeds[] = {2.5, 5, 8, 0, 16, 32, 64};
    double speed = 0;
    for (size_t bit = 0; bit < COUNT_OF(speeds); bit++)
        if (mask >> bit & 1)
            speed = fmax(speed, speeds[bit]);
    return speed;
}

struct text general_info_firmware(const uint8_t *data)
{
    unsigned parts[3];
    bool is_old = !place_get(data, INFO_FIRMWARE(0)) && !place_get(data, INFO_FIRMWARE(1)) &&
                  !place_get(data, INFO_FIRMWARE(2));
    for (int part = 0; part < 3; part++)
        parts[part] = place_get(data, is_old ? INFO_OLD_FIRMWARE(part) : INFO_FIRMWARE(part));
    return text_of("%u.%u.%u", parts[0], parts[1], parts[2]);
}

/* The layout is not published, so only the states that working switches show are put in words. */
struct text power_supplies_text(const uint8_t *data)
{
    enum { WELL = 5, OUTPUT_GOOD = 1, FAN_GOOD = 2, FAN_NOT_WATCHED = 3 };
    struct text text = {0};
    bool tells = false;
    for (int supply = 0; supply < POWER_SUPPLY_COUNT; supply++) {
        unsigned state = place_get(data, MSPS_STATE(supply));
        unsigned output = place_get(data, MSPS_OUTPUT(supply));
        unsigned fan = place_get(data, MSPS_FAN(supply));
        tells |= state || output || fan;
        text_join(&text, ", ", text_of("%d", supply + 1).s);
        if (state == WELL && output == OUTPUT_GOOD && (fan == FAN_GOOD || fan == FAN_NOT_WATCHED))
            text_add(&text, " ok");
        else
            text_add(&text, " in state %x/%x/%x", state, output, fan);
    }
    return tells ? text : (struct text){0};
}

struct lane_map lane_map_read(const uint8_t *data)
{
    struct lane_map map = {MIN(place_get(data, PMLP_WIDTH), MODULE_LANES)};
    for (int lane = 0; lane < map.count; lane++) {
        map.rx[lane] = map.tx[lane] = place_get(data, PMLP_TX_LANE(lane));
        if (place_get(data, PMLP_HAS_RX_LANES))
            map.rx[lane] = place_get(data, PMLP_RX_LANE(lane));
        if (map.rx[lane] >= LANES_OF_A_MODULE || map.tx[lane] >= LANES_OF_A_MODULE)
            return (struct lane_map){0};
    }
    return map;
}

size_t module_offset(enum attribute id)
{
    static const uint8_t offsets[ATTRIBUTE_COUNT] = {
        [CABLE_VENDOR] = 0x14,
        [CABLE_PART] = 0x24,
        [CABLE_SERIAL] = 0x3C,
        [MODULE_TEMPERATURE] = 0x4C,
        [TEMPERATURE_HIGH] = 0x80,
        [TEMPERATURE_LOW] = 0x82,
        [MODULE_VOLTAGE] = 0x4E,
        [VOLTAGE_HIGH] = 0x84,
        [VOLTAGE_LOW] = 0x86,
        [RX_POWER_0] = 0x50,
        0x52,
        0x54,
        0x56,
        [RX_POWER_HIGH] = 0x88,
        [RX_POWER_LOW] = 0x8A,
        [TX_POWER_0] = 0x60,
        0x62,
        0x64,
        0x66,
        [TX_POWER_HIGH] = 0x8C,
        [TX_POWER_LOW] = 0x8E,
    };
    return BODY + offsets[id];
}

static unsigned half(const uint8_t *data, enum attribute id)
{
    return place_get(data, HALF_AT(module_offset(id)));
}

static bool is_cmis(const uint8_t *data)
{
    unsigned form = place_get(data, MODULE_FORM);
    return (form >= 5 && form <= 8) || form == 10;
}

static const char *type_of(const uint8_t *data)
{
    unsigned type = place_get(data, MODULE_TYPE),
             technology = place_get(data, MODULE_TECHNOLOGY) >> (is_cmis(data) ? 0 : 4);
    bool is_copper =
        (technology >= 0x0A && technology <= 0x0F) || (technology >= 0x12 && technology <= 0x14);
    if (type == PASSIVE_COPPER || (type == ACTIVE_CABLE && is_copper))
        return "copper";
    bool is_co_packaged = type >= FIRST_CO_PACKAGED && type <= LAST_CO_PACKAGED;
    return type == ACTIVE_CABLE || type == TRANSCEIVER || is_co_packaged ? "optical" : "";
}

static double length_of(const uint8_t *data)
{
    static const double tenths[] = {1, 10, 100, 1000};
    unsigned code = place_get(data, MODULE_LENGTH);
    double metres = is_cmis(data) ? (code & 63) * tenths[code >> 6] / 10 : code;
    return metres > 0 ? metres : NAN;
}

/* A power of 0 on a working link means that the module does not measure it. */
static double power_of(const uint8_t *data, const struct lane_map *lanes, enum attribute id)
{
    bool is_sent = id >= TX_POWER_0;
    enum attribute first = is_sent ? TX_POWER_0 : RX_POWER_0;
    unsigned raw = half(data, id), high = half(data, is_sent ? TX_POWER_HIGH : RX_POWER_HIGH);
    if (strcmp(type_of(data), "optical") != 0 || !high || !lanes->count)
        return NAN;
    unsigned lane = id - first;
    if (lane < MODULE_LANES) {
        if (lane >= lanes->count)
            return NAN;
        size_t in_module = is_sent ? lanes->tx[lane] : lanes->rx[lane];
        raw = place_get(data, HALF_AT(module_offset(first) + 2 * in_module));
    }
    if (high < LEAST_MICROWATT_LIMIT || high > INT16_MAX)
        return (int16_t)raw > NO_LIGHT_DBM ? (double)(int16_t)raw : NAN;
    return raw ? round(1000 * log10(raw / 1000.0)) / 100 : NAN;
}

void module_read(const uint8_t *data, const struct lane_map *lanes, struct attribute_value *value)
{
    enum attribute id = value->id;
    bool is_there = place_get(data, MODULE_TYPE) != UNPLUGGED;
    if (attribute_specs[id].type == TYPE_TEXT && !is_there)
        value->text[0] = '\0';
    else if (id == CABLE_TYPE)
        text_copy(value->text, sizeof value->text, type_of(data));
    else if (attribute_specs[id].type == TYPE_TEXT)
        text_copy(value->text, sizeof value->text,
                  vendor_text(data, module_offset(id), VENDOR_TEXT_SIZE).s);
    else if (!is_there)
        value->real = NAN;
    else if (id == CABLE_LENGTH)
        value->real = length_of(data);
    else if (id <= TEMPERATURE_HIGH) /* copper reads 0, with limits of 0 */
        value->real = half(data, TEMPERATURE_HIGH) || half(data, MODULE_TEMPERATURE)
                          ? (int16_t)half(data, id) / 256.0
                          : NAN;
    else if (id <= VOLTAGE_HIGH)
        value->real = half(data, MODULE_VOLTAGE) ? half(data, id) / 1e4 : NAN;
    else
        value->real = power_of(data, lanes, id);
}
