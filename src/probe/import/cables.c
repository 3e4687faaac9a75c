/* ibdiagnet2.cables: for each port, a line that names it and then "Name: value" lines. */
#include "base/scan.h"
#include "probe/import/import.h"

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
    {"Length", CABLE_LENGTH},
    {"Temperature", MODULE_TEMPERATURE},
    {"AlarmTemperatureLowThresh", TEMPERATURE_LOW},
    {"AlarmTemperatureHighThresh", TEMPERATURE_HIGH},
    {"Supply Voltage Reporting", MODULE_VOLTAGE},
    {"AlarmVoltageLowThresh", VOLTAGE_LOW},
    {"AlarmVoltageHighThresh", VOLTAGE_HIGH},
    {"RX1 Power", RX_POWER_0},
    {"RX2 Power", RX_POWER_1},
    {"RX3 Power", RX_POWER_2},
    {"RX4 Power", RX_POWER_3},
    {"RXPowerLowThresh", RX_POWER_LOW},
    {"RXPowerHighThresh", RX_POWER_HIGH},
    {"TX1 Power", TX_POWER_0},
    {"TX2 Power", TX_POWER_1},
    {"TX3 Power", TX_POWER_2},
    {"TX4 Power", TX_POWER_3},
    {"TXPowerLowThresh", TX_POWER_LOW},
    {"TXPowerHighThresh", TX_POWER_HIGH},
};

struct block {
    struct port_key key;
    struct attributes texts;
    double numbers[ATTRIBUTE_COUNT]; /* as printed; NaN where there was none */
};

/* "Port=7 Lid=0x0018 GUID=0x0002c90300001234 Port Name=leaf01/U1/P1/4/1" */
static bool read_heading(char *line, struct port_key *key, const char **panel)
{
    uint64_t port, lid;
    if (!scan_word(&line, "Port=") || !scan_decimal(&line, MAX_PORT_NUMBER, &port) ||
        !scan_word(&line, "Lid=") || !scan_hex(&line, &lid) || !scan_word(&line, "GUID=") ||
        !scan_hex(&line, &key->guid))
        return false;
    key->port = (uint8_t)port;
    *panel = "";
    for (char *rest = line; (rest = scan_past(rest, "/P"));)
        *panel = strchr(rest, '/') && !rest[strspn(rest, "0123456789/")] ? rest : *panel;
    return key->guid && port;
}

static void put_text(struct block *block, enum attribute id, const char *text)
{
    struct attribute_value value = {id, .text = ""};
    bool is_absent = !strcasecmp(text, "NA") || !strcasecmp(text, "N/A");
    if (id == CABLE_TYPE && *text && !is_absent)
        text = strcasestr(text, "copper") ? "copper" : strcasestr(text, " nm") ? "optical" : "";
    text_copy(value.text, sizeof value.text, is_absent ? "" : text);
    attributes_put(&block->texts, &value);
}

/* In "1.585 mW, 2.000 dBm" only the dBm is used, since the mW is wrong at 0 dBm and below. */
static void parse_field(struct block *block, char *line)
{
    char *value = strchr(line, ':'), *end;
    if (!value)
        return;
    *value++ = '\0';
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (strcasecmp(trim(line), fields[i].name) != 0)
            continue;
        char *number = strchr(value, ',') ? strchr(value, ',') + 1 : value;
        double parsed = strtod(number, &end);
        if (attribute_specs[fields[i].id].type == TYPE_TEXT)
            put_text(block, fields[i].id, trim(value));
        else if (end != number && isfinite(parsed))
            block->numbers[fields[i].id] = parsed;
    }
}

/* Powers come as 16 bits of whole dBm, without a sign. Limits in another unit are not known. */
static double power_of(const double *numbers, enum attribute id)
{
    enum attribute low = id >= TX_POWER_0 ? TX_POWER_LOW : RX_POWER_LOW;
    double value = numbers[id];
    if (value > INT16_MAX)
        value -= UINT16_MAX + 1;
    if (id < low)
        return value > NO_LIGHT_DBM ? value : NAN;
    if (numbers[low + 1] >= LEAST_MICROWATT_LIMIT && numbers[low + 1] <= INT16_MAX)
        return NAN;
    return value;
}

/* Copper prints zeros for what it does not measure. */
static double number_of(const struct block *block, enum attribute id)
{
    const double *numbers = block->numbers;
    if (id == CABLE_LENGTH)
        return numbers[id] > 0 ? numbers[id] : NAN;
    if (id <= TEMPERATURE_HIGH)
        return numbers[MODULE_TEMPERATURE] != 0 || numbers[TEMPERATURE_HIGH] > 0 ? numbers[id]
                                                                                 : NAN;
    if (id <= VOLTAGE_HIGH)
        return numbers[MODULE_VOLTAGE] > 0 ? numbers[id] / 1e6 : NAN;
    return strcmp(attributes_text(&block->texts, CABLE_TYPE).s, "optical") ? NAN
                                                                           : power_of(numbers, id);
}

static bool end_block(struct import *import, struct snapshot *snapshot, struct block *block)
{
    bool ok = true;
    for (int id = CABLE_VENDOR; ok && block->key.guid && id <= LAST_OF_A_MODULE; id++)
        ok = attribute_specs[id].type == TYPE_TEXT
                 ? import_add_text(import, snapshot, block->key, id,
                                   attributes_text(&block->texts, id).s)
                 : import_add(import, snapshot,
                              &(struct reading){READING_ATTRIBUTE, 0, block->key,
                                                .attribute = {id, .real = number_of(block, id)}});
    free(block->texts.bytes);
    *block = (struct block){.key = {0}};
    for (int id = 0; id < ATTRIBUTE_COUNT; id++)
        block->numbers[id] = NAN;
    return ok;
}

static bool read_cables(struct import *import)
{
    struct snapshot *snapshot = import_snapshot(import);
    struct block block = {.key = {0}};
    struct port_key key;
    const char *panel;
    bool ok = true;
    snapshot->is_low_priority = snapshot->needs_topology = true;
    for (char *line; ok && (line = text_file_next(&import->file));) {
        if (!after_prefix(line, "Port=")) {
            /* A last line with no ending may have been cut inside its number. */
            if (import->file.cut_line && strchr(line, ':') && strcasestr(line, "Thresh"))
                import_skip_line(import);
            else
                parse_field(&block, line);
            continue;
        }
        ok = end_block(import, snapshot, &block);
        if (!read_heading(line, &key, &panel)) {
            import_skip_line(import);
            continue;
        }
        block.key = key;
        ok = ok && (!*panel || import_add_text(import, snapshot, key, PANEL_LABEL, panel));
    }
    return end_block(import, snapshot, &block) && ok;
}

static bool recognises(char *line, long number)
{
    const char *panel;
    return read_heading(line, &(struct port_key){0}, &panel);
}

const struct file_kind cables_file = {recognises, read_cables};
