/* mlxlink and mstlink: one end of a link, as its firmware sees it. The output names no device. */
#include "base/scan.h"
#include "core/ib/module_lanes.h"
#include "probe/import/mlxlink/mlxlink_fields.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A ratio with no errors is printed as 15E-255. */
#define LEAST_RATIO 1e-200

enum { QUANTUM_2_FIRMWARE = 31 };

struct reader {
    struct import *import;
    struct snapshot *names; /* A topology's word on a node is better than a command's. */
    struct snapshot *snapshot;
    struct mlxlink_port *port; /* the one being read */
    struct port_key key;
    size_t ports, unnamed, other_ports;
    struct text other_verdict; /* of a port that is not InfiniBand */
};

static char *value_of(const struct reader *reader, enum mlxlink_field field)
{
    return reader->port->values[field];
}

static void add(struct reader *reader, struct reading reading)
{
    reading.key = reader->key;
    import_add(reader->import, reader->snapshot, &reading);
}

static void add_whole(struct reader *reader, enum attribute id, uint64_t whole)
{
    import_add_whole(reader->import, reader->snapshot, reader->key, id, whole);
}

static void add_real(struct reader *reader, enum attribute id, double real)
{
    import_add_real(reader->import, reader->snapshot, reader->key, id, real);
}

static void add_text(struct reader *reader, enum attribute id, const char *text)
{
    if (*text)
        import_add_text(reader->import, reader->snapshot, reader->key, id, text);
}

static bool scan_real(char **at, double *number)
{
    /* strtod would take the first dot of the ".." between two limits. */
    char *range = strstr(*at, ".."), *end;
    struct text text = text_of("%.*s", (int)(range ? (size_t)(range - *at) : strlen(*at)), *at);
    *number = strtod(text.s, &end);
    *at += end - text.s;
    return end != text.s && isfinite(*number);
}

/* It is NaN if the field was not given, or cannot be read. */
static double number_of(struct reader *reader, enum mlxlink_field field)
{
    char *at = value_of(reader, field);
    double number;
    if (!*at)
        return NAN;
    if (scan_real(&at, &number) && !*at && number >= 0)
        return number;
    import_lose_value(reader->import);
    return NAN;
}

static bool count_of(struct reader *reader, enum mlxlink_field field, uint64_t *count)
{
    bool is_read = parse_unsigned(value_of(reader, field), count);
    if (!is_read && *value_of(reader, field))
        import_lose_value(reader->import);
    return is_read;
}

/* "0x000000f1 (NDR,HDR,EDR,FDR,SDR)" or "IB-NDR" */
static unsigned speeds_in(const char *text)
{
    unsigned speeds = 0;
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, " (),-");
        speeds |= lanes_parse(SPEED, text_of("%.*s", (int)length, text).s);
    }
    return speeds;
}

/* Ethernet's speeds read "100G" or "25GbE". */
static bool has_gigabits(const char *text)
{
    for (; *text; text++)
        if (isdigit((unsigned char)text[0]) && toupper((unsigned char)text[1]) == 'G')
            return true;
    return false;
}

static bool is_infiniband(const struct reader *reader)
{
    char *speed = value_of(reader, MLX_SPEED);
    return !has_gigabits(speed) && !scan_past(speed, "NVLink") &&
           !has_gigabits(value_of(reader, MLX_ENABLED_SPEEDS)) &&
           !after_prefix(value_of(reader, MLX_PHYSICAL_STATE), "ETH_");
}

/* The first number of the firmware's version tells the chip: Switch-IB 1 and 2, Quantum 1 to 3. */
static unsigned switch_firmware(const struct reader *reader)
{
    unsigned long major = strtoul(value_of(reader, MLX_FIRMWARE), NULL, 10);
    bool is_of_switch =
        major == 11 || major == 15 || major == 27 || major == QUANTUM_2_FIRMWARE || major == 35;
    return is_of_switch ? major : 0;
}

/* Gives 0 for a label such as "11/2" whose InfiniBand number depends on how the switch is split. */
static unsigned port_number(const struct reader *reader)
{
    char *at = reader->port->label;
    uint64_t cage, half;
    if (!*at)
        return 1;
    if (!scan_decimal(&at, MAX_PORT_NUMBER, &cage))
        return 0;
    if (switch_firmware(reader) != QUANTUM_2_FIRMWARE)
        return *at ? 0 : cage;
    bool is_twin = scan_word(&at, "/") && scan_decimal(&at, 2, &half) && half && !*at;
    return is_twin && cage && cage <= QUANTUM_2_PORTS / 2 ? 2 * (cage - 1) + half : 0;
}

static bool is_taken(const struct reader *reader, const struct text *name)
{
    return u64_map_get(&reader->import->synthetic_guids, name_digest(name->s));
}

/* Two outputs that may be of different ports are kept apart, lest a sound one hide a bad one. */
static struct text adapter_name(struct reader *reader, bool has_link)
{
    const char *device = basename(reader->port->device);
    if (*device && *reader->import->host)
        return import_adapter_name(reader->import, device);
    struct text name = text_of("host %s", device);
    if (*device && (!has_link || !is_taken(reader, &name)))
        return name;
    do {
        if (*device)
            name = text_of("host#%zu %s", ++reader->unnamed + 1, device);
        else
            name = import_adapter_name(reader->import, text_of("device%zu", ++reader->unnamed).s);
    } while (is_taken(reader, &name));
    return name;
}

/* An in-band device is "lid-71", "lid-0x47,mlx5_0,1" or "/dev/mst/SW_MT54002_leaf_lid-0x0047". */
static struct text node_name(struct reader *reader, bool has_link, bool *is_remote)
{
    char *device = reader->port->device, *lid_text = scan_past(device, "lid-");
    uint64_t lid;
    *is_remote = lid_text && parse_unsigned(lid_text, &lid) && lid <= MAX_UNICAST_LID;
    if (*is_remote)
        return import_lid_name(lid);
    return adapter_name(reader, has_link && !*reader->port->label);
}

static void add_node(struct reader *reader, bool has_link)
{
    bool is_remote;
    struct text name = node_name(reader, has_link, &is_remote);
    struct node_info info = {.type = NODE_CA, .port_count = 1};
    unsigned number = port_number(reader);
    if (!number)
        text_add(&name, " port %s", reader->port->label);
    else if (switch_firmware(reader) || scan_past(reader->port->device, "SW_"))
        info = (struct node_info){.type = NODE_SWITCH};
    else if (is_remote || number > 1)
        info = (struct node_info){0};
    reader->key = (struct port_key){import_synthetic_guid(reader->import, name.s), MAX(number, 1)};
    import_add_node(reader->import, reader->names, reader->key.guid, &info, name.s);
    /* The tool sees each port of a card as a device of its own. */
    if (info.type == NODE_CA && has_link && number)
        add_whole(reader, CARD_PORTS, 1);
    add_text(reader, FIRMWARE, value_of(reader, MLX_FIRMWARE));
}

/* Its State is the physical layer's, so "Active" does not say that a subnet manager has been by. */
static struct port_info state_of(const struct reader *reader)
{
    char *state = value_of(reader, MLX_STATE), *physical = value_of(reader, MLX_PHYSICAL_STATE);
    bool lacks_speed = reader->port->printed & 1U << MLX_SPEED && !*value_of(reader, MLX_SPEED);
    bool is_down = lacks_speed || (*physical && strcasecmp(physical, "LinkUp") != 0);
    if (*state)
        is_down = strcasecmp(state, "Active") != 0;
    if (!is_down)
        return (struct port_info){.physical = PHYSICAL_LINK_UP};
    uint8_t phase =
        after_prefix(state, "Disable") ? PHYSICAL_DISABLED : parse_physical_state(state);
    return (struct port_info){.state = STATE_DOWN,
                              .physical = phase == PHYSICAL_LINK_UP ? 0 : phase};
}

static void read_rate(struct reader *reader, struct port_info *info)
{
    char *width = value_of(reader, MLX_WIDTH), *speed = value_of(reader, MLX_SPEED);
    unsigned enabled = speeds_in(value_of(reader, MLX_ENABLED_SPEEDS));
    unsigned of_cable = speeds_in(value_of(reader, MLX_CABLE_SPEEDS));
    info->lanes[WIDTH].active = lanes_parse(WIDTH, width);
    info->lanes[SPEED].active = speeds_in(speed);
    /* A slower cable is most often chosen for a slower peer. */
    info->lanes[SPEED].enabled = of_cable ? enabled & of_cable : enabled;
    if ((*width && !info->lanes[WIDTH].active) || (*speed && !info->lanes[SPEED].active))
        import_lose_value(reader->import);
}

static void add_status(struct reader *reader, bool is_down)
{
    char *said = value_of(reader, MLX_RECOMMENDATION);
    uint64_t code = STATUS_NOT_KNOWN;
    if (!count_of(reader, MLX_STATUS, &code) && *said)
        code = after_prefix(said, "No issue") ? STATUS_SOUND : STATUS_NOT_SHOWN;
    /* "No issue was observed" does not explain a link that is down. */
    if (is_down && code == STATUS_SOUND) {
        code = STATUS_NOT_KNOWN;
        *said = '\0';
    }
    size_t length = strlen(said);
    if (length && said[length - 1] == '.')
        said[length - 1] = '\0';
    import_add_text(reader->import, reader->snapshot, reader->key, LINK_STATUS, said);
    add_whole(reader, STATUS_OPCODE, code);
}

static void add_bit_errors(struct reader *reader)
{
    double minutes = number_of(reader, MLX_MINUTES);
    uint64_t errors;
    if (minutes < to_seconds(LATEST_TIME) / 60)
        add_whole(reader, PHY_MILLISECONDS, (uint64_t)(minutes * 60 * 1000));
    if (count_of(reader, MLX_EFFECTIVE_ERRORS, &errors))
        add_whole(reader, PHY_EFFECTIVE_ERRORS, errors);
    if (count_of(reader, MLX_SYMBOL_ERRORS, &errors))
        add_whole(reader, PHY_SYMBOL_ERRORS, errors);
    for (int ber = 0; ber <= MLX_SYMBOL_BER - MLX_RAW_BER; ber++) {
        double ratio = number_of(reader, MLX_RAW_BER + ber);
        if (!isnan(ratio))
            add_real(reader, STATED_RAW_BER + ber, ratio < LEAST_RATIO ? 0 : ratio);
    }
}

static void add_counters(struct reader *reader)
{
    struct reading sample = {READING_COUNTERS, .counters = {{0}}};
    struct counter_bank *bank = &sample.counters.narrow;
    if (count_of(reader, MLX_LINK_DOWNS, &bank->value[LINK_DOWNED]))
        bank->present |= COUNTER_BIT(LINK_DOWNED);
    if (count_of(reader, MLX_RECOVERIES, &bank->value[LINK_RECOVERIES]))
        bank->present |= COUNTER_BIT(LINK_RECOVERIES);
    if (bank->present)
        add(reader, sample);
}

/* NaN is not measured. */
struct sensor {
    double lanes[MODULE_LANES], low, high;
};

/* "1.5,-9.2,1.5,1.5 [-6..4]". Old versions print no limits. */
static bool parse_sensor(char *at, struct sensor *sensor)
{
    double value;
    int lane = 0;
    do {
        if (!scan_real(&at, &value))
            return false;
        if (lane < MODULE_LANES)
            sensor->lanes[lane++] = value;
    } while (scan_word(&at, ","));
    return !*at || (scan_word(&at, "[") && scan_real(&at, &sensor->low) && scan_word(&at, "..") &&
                    scan_real(&at, &sensor->high) && scan_word(&at, "]"));
}

/* Copper prints zeros for what it does not measure, and for their limits. */
static void add_sensor(struct reader *reader, enum mlxlink_field field, enum attribute first,
                       enum attribute low_limit)
{
    const struct sensor unknown = {{NAN, NAN, NAN, NAN}, NAN, NAN};
    struct sensor sensor = unknown;
    if (*value_of(reader, field) && !parse_sensor(value_of(reader, field), &sensor)) {
        import_lose_value(reader->import);
        sensor = unknown;
    }
    if (sensor.low == sensor.high && sensor.lanes[0] == sensor.low)
        sensor = unknown;
    double scale = field == MLX_VOLTAGE ? 1000 : 1;
    for (enum attribute id = first; id < low_limit; id++) {
        double value = sensor.lanes[id - first];
        bool is_dark = field >= MLX_RX_POWER && value <= NO_LIGHT_DBM;
        add_real(reader, id, is_dark ? NAN : value / scale);
    }
    add_real(reader, low_limit, sensor.low / scale);
    add_real(reader, low_limit + 1, sensor.high / scale);
}

static const char *cable_type(const struct reader *reader)
{
    char *type = value_of(reader, MLX_CABLE_TYPE), *technology = value_of(reader, MLX_TECHNOLOGY);
    if (after_prefix(type, "Passive") || scan_past(technology, "copper"))
        return "copper";
    return after_prefix(type, "Optical") || scan_past(technology, " nm") ? "optical" : "";
}

static void add_module(struct reader *reader)
{
    double length = strtod(value_of(reader, MLX_LENGTH), NULL);
    add_text(reader, CABLE_VENDOR, value_of(reader, MLX_VENDOR));
    add_text(reader, CABLE_PART, value_of(reader, MLX_PART));
    add_text(reader, CABLE_SERIAL, value_of(reader, MLX_SERIAL));
    add_text(reader, CABLE_TYPE, cable_type(reader));
    add_real(reader, CABLE_LENGTH, length > 0 && isfinite(length) ? length : NAN);
    add_sensor(reader, MLX_TEMPERATURE, MODULE_TEMPERATURE, TEMPERATURE_LOW);
    add_sensor(reader, MLX_VOLTAGE, MODULE_VOLTAGE, VOLTAGE_LOW);
    add_sensor(reader, MLX_RX_POWER, RX_POWER_0, RX_POWER_LOW);
    add_sensor(reader, MLX_TX_POWER, TX_POWER_0, TX_POWER_LOW);
}

static bool was_printed(const struct reader *reader, enum mlxlink_field first,
                        enum mlxlink_field last)
{
    return reader->port->printed & (((uint64_t)2 << last) - ((uint64_t)1 << first));
}

static void add_link(struct reader *reader)
{
    struct port_info info = state_of(reader);
    bool is_down = info.state == STATE_DOWN;
    if (!is_down)
        read_rate(reader, &info);
    add(reader, (struct reading){READING_PORT, .port = info});
    add_text(reader, FEC_MODE, value_of(reader, MLX_FEC));
    if (is_down || was_printed(reader, MLX_STATUS, MLX_RECOMMENDATION))
        add_status(reader, is_down);
    add_bit_errors(reader);
    add_counters(reader);
    if (was_printed(reader, MLX_VENDOR, MLX_TX_POWER))
        add_module(reader);
    bool shows_state = was_printed(reader, MLX_STATE, MLX_SPEED) ||
                       was_printed(reader, MLX_STATUS, MLX_RECOMMENDATION) ||
                       *value_of(reader, MLX_EFFECTIVE_BER) || *value_of(reader, MLX_SYMBOL_BER);
    if (!shows_state)
        import_unjudged(reader->import, "mlxlink's output does not show whether the link is up.",
                        "Paste it with its section Operational Info.");
}

/* "16G-Gen 4 (32G-Gen 5)" or "8X (16X)" */
static bool pair_of(struct reader *reader, enum mlxlink_field field, double *active, double *most)
{
    char *at = value_of(reader, field), *enabled = scan_past(at, "(");
    if (enabled && strchr(enabled, ')') && scan_real(&at, active) && scan_real(&enabled, most) &&
        *active > 0 && *most > 0 && MAX(*active, *most) <= UINT8_MAX)
        return true;
    import_lose_value(reader->import);
    return false;
}

static void add_pcie(struct reader *reader)
{
    double speed, max_speed, width, max_width;
    if (!pair_of(reader, MLX_PCIE_SPEED, &speed, &max_speed) ||
        !pair_of(reader, MLX_PCIE_WIDTH, &width, &max_width))
        return;
    add_real(reader, PCIE_SPEED, speed);
    add_real(reader, PCIE_MAX_SPEED, max_speed);
    add_whole(reader, PCIE_WIDTH, (uint64_t)width);
    add_whole(reader, PCIE_MAX_WIDTH, (uint64_t)max_width);
}

static void note_other_port(struct reader *reader)
{
    char *said = value_of(reader, MLX_RECOMMENDATION);
    reader->other_ports++;
    if (*said && !after_prefix(said, "No issue"))
        reader->other_verdict = text_of("; the firmware of one says: %s", said);
}

static void take_port(void *context, struct mlxlink_port *port)
{
    struct reader *reader = context;
    reader->port = port;
    bool has_link = was_printed(reader, MLX_STATE, MLX_WIDTH) ||
                    was_printed(reader, MLX_STATUS, MLX_RECOVERIES) ||
                    was_printed(reader, MLX_TEMPERATURE, MLX_TX_POWER);
    bool has_pcie = was_printed(reader, MLX_PCIE_SPEED, MLX_PCIE_WIDTH);
    if (!is_infiniband(reader)) {
        note_other_port(reader);
    } else if (has_link || has_pcie) {
        reader->ports++;
        add_node(reader, has_link);
        if (has_link)
            add_link(reader);
        if (has_pcie)
            add_pcie(reader);
    }
}

static bool read_ports(struct import *import)
{
    struct reader reader = {import, .names = import_snapshot(import)};
    reader.names->is_low_priority = reader.names->is_of_hosts = true;
    reader.snapshot = import_snapshot(import);
    reader.snapshot->is_of_hosts = reader.snapshot->is_stand_in = true;
    mlxlink_collect(import, take_port, &reader);
    reader.snapshot->needs_no_link = reader.ports;
    if (reader.other_ports && !reader.ports)
        return text_file_fail(&import->file, "every port is in Ethernet mode, not InfiniBand%s",
                              reader.other_verdict.s);
    if (reader.other_ports)
        import_notice(import,
                      text_of("mlxlink shows %s in Ethernet mode, which is not judged%s.",
                              text_count(reader.other_ports, "port").s, reader.other_verdict.s)
                          .s);
    return true;
}

#define JSON_TEXT "\"%s{[%s]%s|}\""
#define NUMBER "{-|}%d{.%d|}"
#define WORDS "%w{{ |-|/|, |. }%w}*"

static const char *const rows[] = {
    "{State|Physical state|Speed} : "
    "{Active|Polling|Disable{d|}|LinkUp|IB-{S|D|Q|F|E|H|N|X}DR{10|}}",
    "FEC : %w{-%w}* - (%d,%d)",
    "{Enabled Link|Supported Cable} Speed{ (Ext.)|} : 0x%x (%w{,%w}*)",
    "Recommendation : {No issue was observed|" WORDS ".}",
    "{Symbol|{Effective|Raw} Physical} BER : %fE-%d",
    "{{Symbol|Effective Physical} Errors|Link {Down|Error Recovery} Counter} : %d",
    "{Firmware Version|Time Since Last Clear [Min]|Transfer Distance [m]} : %f",
    "{Vendor {Name|{Part|Serial} Number}|Cable {Type|Technology}} : " WORDS "{ (%s)|}",
    "{Temperature|Voltage|{Rx|Tx} Power Current} [%w] : " NUMBER "{," NUMBER "}*{ [" NUMBER
    ".." NUMBER "]|}",
    "Link {Speed|Width} Active (Enabled) : " WORDS " (%s)",
    "Depth, pcie index, node : %d, %d, %d",
    JSON_TEXT " : {" JSON_TEXT "|%f|%{|[}{,|}",
    NULL};

const struct file_kind mlxlink_file = {mlxlink_recognises, read_ports, .is_printed = true,
                                       .rows = rows};
