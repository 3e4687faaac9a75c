/* ibstat's output: one host's adapters. It gives a link's rate, but not its width or speed. */
#include "base/scan.h"
#include "probe/import/import.h"

#include <string.h>

struct reader {
    struct import *import;
    struct snapshot *snapshot;
    struct text adapter, firmware;
    uint64_t gbps;       /* the port's; 0 if it is not given */
    struct reading port; /* its number is 0 outside one, and for Ethernet */
};

static char *scan_adapter(char *line)
{
    return scan_word(&line, "CA '") && strchr(line, '\'') ? line : NULL;
}

static bool add_attributes(struct reader *reader, struct port_key key, uint64_t gbps)
{
    struct reading rate = {READING_ATTRIBUTE, 0, key, .attribute = {STATED_RATE, .whole = gbps}};
    if (gbps && !import_add(reader->import, reader->snapshot, &rate))
        return false;
    return !reader->firmware.length ||
           import_add_text(reader->import, reader->snapshot, key, FIRMWARE, reader->firmware.s);
}

static bool end_port(struct reader *reader)
{
    struct reading port = reader->port;
    /* A port that is down gives a rate too, which means nothing. */
    uint64_t gbps = port.port.state > STATE_DOWN ? reader->gbps : 0;
    reader->gbps = 0;
    reader->port = (struct reading){READING_PORT, 0, {port.key.guid}, .port = {0}};
    if (!port.key.port)
        return true;
    port.key.guid =
        port.key.guid ? port.key.guid : import_synthetic_guid(reader->import, reader->adapter.s);
    return import_add_node(reader->import, reader->snapshot, port.key.guid,
                           &(struct node_info){.type = NODE_CA}, reader->adapter.s) &&
           import_add(reader->import, reader->snapshot, &port) &&
           add_attributes(reader, port.key, gbps);
}

static bool parse_value(struct reader *reader, char *name, char *value)
{
    struct port_info *info = &reader->port.port;
    uint64_t number = 0;
    if (!strcasecmp(name, "Node GUID"))
        parse_hex(value, &reader->port.key.guid);
    else if (!strcasecmp(name, "Port GUID"))
        parse_hex(value, &info->guid);
    else if (!strcasecmp(name, "State"))
        info->state = parse_port_state(value);
    else if (!strcasecmp(name, "Physical state"))
        info->physical = parse_physical_state(value);
    else if (!strcasecmp(name, "Base lid") && scan_decimal(&value, MAX_UNICAST_LID, &number))
        info->lid = number;
    else if (!strcasecmp(name, "Rate"))
        scan_decimal(&value, UINT16_MAX, &reader->gbps);
    else if (!strcasecmp(name, "Firmware version"))
        reader->firmware = text_of("%s", value);
    else if (!strcasecmp(name, "Link layer") && scan_word(&value, "Ethernet"))
        reader->port.key.port = 0;
    else if (scan_word(&name, "Port") && scan_decimal(&name, MAX_PORT_NUMBER, &number)) {
        bool ok = end_port(reader);
        reader->port.key.port = number;
        return ok;
    }
    return true;
}

static bool read_adapters(struct import *import)
{
    struct reader reader = {import, import_snapshot(import)};
    bool ok = true;
    for (char *line; ok && (line = text_file_next(&import->file));) {
        char *adapter = scan_adapter(line), *name = adapter ? NULL : scan_named_value(&line);
        if (adapter) {
            ok = end_port(&reader);
            reader.adapter = text_of("%.*s", (int)strcspn(adapter, "'"), adapter);
            reader.port.key.guid = 0;
            reader.firmware = (struct text){0};
        } else if (name && reader.adapter.length) {
            ok = parse_value(&reader, name, trim(line));
        }
    }
    return ok && end_port(&reader);
}

static bool recognises(char *line, long number)
{
    return scan_adapter(line);
}

const struct file_kind ibstat_file = {recognises, read_adapters, .is_printed = true};
