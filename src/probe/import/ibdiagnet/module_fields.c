#include "probe/import/ibdiagnet/module_fields.h"

#include "base/scan.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    enum attribute id;
} fields[] = {
    {"Vendor", CABLE_VENDOR},
    {"PN", CABLE_PART},
    {"SN", CABLE_SERIAL},
    {"Type", CABLE_TYPE},
    {"TypeDesc", CABLE_TYPE},
    {"Length", CABLE_LENGTH},
    {"LengthDesc", CABLE_LENGTH},
    {"Temperature", MODULE_TEMPERATURE},
    {"AlarmTemperatureLowThresh", TEMPERATURE_LOW},
    {"AlarmTemperatureHighThresh", TEMPERATURE_HIGH},
    {"SupplyVoltageReporting", MODULE_VOLTAGE},
    {"AlarmVoltageLowThresh", VOLTAGE_LOW},
    {"AlarmVoltageHighThresh", VOLTAGE_HIGH},
    {"RX1Power", RX_POWER_0},
    {"RX2Power", RX_POWER_1},
    {"RX3Power", RX_POWER_2},
    {"RX4Power", RX_POWER_3},
    {"RXPowerLowThresh", RX_POWER_LOW},
    {"RXPowerHighThresh", RX_POWER_HIGH},
    {"TX1Power", TX_POWER_0},
    {"TX2Power", TX_POWER_1},
    {"TX3Power", TX_POWER_2},
    {"TX4Power", TX_POWER_3},
    {"TXPowerLowThresh", TX_POWER_LOW},
    {"TXPowerHighThresh", TX_POWER_HIGH},
};

void module_fields_init(struct module_fields *module)
{
    module->texts = (struct attributes){0};
    for (int id = 0; id < ATTRIBUTE_COUNT; id++)
        module->numbers[id] = (struct module_number){NAN};
}

static bool is_named(const char *name, const char *field)
{
    for (; *name; name++)
        if (!isblank((unsigned char)*name) &&
            tolower((unsigned char)*name) != tolower((unsigned char)*field++))
            return false;
    return !*field;
}

static bool is_absent(char *text)
{
    return !*text || !strcasecmp(text, "NA") || after_prefix(text, "N/A") || !strcmp(text, "-");
}

static const char *type_of(const char *text)
{
    if (strcasestr(text, "copper"))
        return "copper";
    return strcasestr(text, " nm") || strcasestr(text, "optic") ? "optical" : "";
}

static void put_text(struct module_fields *module, enum attribute id, const char *text)
{
    struct attribute_value value = {id, .text = ""};
    text_copy(value.text, sizeof value.text, id == CABLE_TYPE ? type_of(text) : text);
    if (value.text[0])
        attributes_put(&module->texts, &value);
}

/* ibdiagnet prints some signed numbers as if they had no sign. */
static double with_sign(double value, double range)
{
    return value >= range / 2 && value < range ? value - range : value;
}

static double dbm_of(double milliwatts)
{
    return milliwatts > 0 ? round(1000 * log10(milliwatts)) / 100 : NAN;
}

/* In "1.585 mW, 2.000 dBm" only the dBm is used, since the mW is wrong at 0 dBm and below. */
static struct module_number parse_power(const char *text, double value, char *unit)
{
    bool is_dark = value == 0;
    char *second = strcasestr(unit, "dBm") ? strpbrk(unit, ",(/") : NULL;
    if (second)
        return (struct module_number){is_dark ? NAN : with_sign(strtod(second + 1, NULL), 1 << 16)};
    if (scan_word(&unit, "dBm"))
        return (struct module_number){with_sign(value, 1 << 16)};
    if (scan_word(&unit, "mW"))
        return (struct module_number){dbm_of(value)};
    if (scan_word(&unit, "uW"))
        return (struct module_number){dbm_of(value / 1000)};
    /* A fraction is not the register's own number, and might be in either unit. */
    return (struct module_number){strchr(text, '.') && value >= 0 ? NAN : value, value >= 0};
}

/* A supply is near 3.3 V, so the size of a bare number tells its unit. */
static double parse_volts(double value, char *unit)
{
    if (scan_word(&unit, "uV") || value > 1e5)
        return value / 1e6;
    if (scan_word(&unit, "mV"))
        return value / 1e3;
    if (value > 1e4)
        return value / 1e4;
    return value > 100 ? value / 1e3 : value;
}

static bool put_number(struct module_fields *module, enum attribute id, char *text)
{
    char *unit;
    double value = strtod(text, &unit);
    struct module_number *number = &module->numbers[id];
    if (unit == text)
        return id == CABLE_LENGTH; /* It may be given in words. */
    if (id == CABLE_LENGTH)
        number->value = value > 0 ? value : NAN;
    else if (id <= TEMPERATURE_HIGH)
        number->value = with_sign(with_sign(value, 1 << 16), 1 << 8);
    else if (id <= VOLTAGE_HIGH)
        number->value = parse_volts(value, unit);
    else
        *number = parse_power(text, value, unit);
    return true;
}

void module_fields_put(struct import *import, struct module_fields *module, const char *name,
                       const char *value)
{
    size_t i = 0;
    while (i < COUNT_OF(fields) && !is_named(name, fields[i].name))
        i++;
    if (i == COUNT_OF(fields))
        return;
    struct text copy = text_of("%s", value);
    char *text = trim(copy.s);
    if (is_absent(text))
        return;
    if (attribute_specs[fields[i].id].type == TYPE_TEXT)
        put_text(module, fields[i].id, text);
    else if (!put_number(module, fields[i].id, text))
        import_lose_value(import);
}

/* The register holds whole dBm or microwatts, and the size of its high limit tells which. */
static double power_of(const struct module_fields *module, enum attribute id)
{
    enum attribute low = id >= TX_POWER_0 ? TX_POWER_LOW : RX_POWER_LOW;
    struct module_number number = module->numbers[id], high = module->numbers[low + 1];
    bool is_microwatts =
        high.is_raw && high.value >= LEAST_MICROWATT_LIMIT && high.value <= INT16_MAX;
    double dbm = number.value;
    if (number.is_raw && (!high.is_raw || isnan(high.value)))
        return NAN;
    if (number.is_raw)
        dbm = is_microwatts ? dbm_of(number.value / 1000) : with_sign(number.value, 1 << 16);
    /* A link that works with no light does not measure it. */
    return id >= low || dbm > NO_LIGHT_DBM ? dbm : NAN;
}

/* Copper prints zeros for what it does not measure. */
static double number_of(const struct module_fields *module, enum attribute id)
{
    const struct module_number *numbers = module->numbers;
    bool is_measured = true;
    if (id >= RX_POWER_0)
        is_measured = !strcmp(attributes_text(&module->texts, CABLE_TYPE).s, "optical");
    else if (id >= MODULE_VOLTAGE)
        is_measured = numbers[MODULE_VOLTAGE].value > 0;
    else if (id >= MODULE_TEMPERATURE)
        is_measured = numbers[MODULE_TEMPERATURE].value != 0 || numbers[TEMPERATURE_HIGH].value > 0;
    if (!is_measured)
        return NAN;
    return id >= RX_POWER_0 ? power_of(module, id) : numbers[id].value;
}

static void add_field(struct import *import, struct snapshot *snapshot, struct port_key key,
                      const struct module_fields *module, enum attribute id)
{
    if (attribute_specs[id].type == TYPE_TEXT) {
        import_add_text(import, snapshot, key, id, attributes_text(&module->texts, id).s);
        return;
    }
    double value = number_of(module, id);
    if (isfinite(value) || module->is_complete)
        import_add_real(import, snapshot, key, id, isfinite(value) ? value : NAN);
}

void module_fields_end(struct import *import, struct snapshot *snapshot, struct port_key key,
                       struct module_fields *module)
{
    for (int id = CABLE_VENDOR; key.guid && id <= LAST_OF_A_MODULE; id++)
        add_field(import, snapshot, key, module, id);
    free(module->texts.bytes);
    module_fields_init(module);
}
