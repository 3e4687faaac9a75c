/* The words of ibstat. It gives a link's rate, but not its width or speed. */
#include "base/scan.h"
#include "probe/import/adapters/adapter_text.h"

#include <string.h>

/* It is "CA 'mlx5_0'", with a colon if one port was asked for. */
static bool scan_heading(char *line, struct pasted_port *port)
{
    if (!scan_word(&line, "CA"))
        return false;
    scan_word(&line, ":");
    line += strspn(line, " \t");
    return strspn(line, "'\"`‘’“”") && scan_adapter_name(&line, port);
}

static bool scan_port(char *line, uint64_t *number)
{
    return scan_word(&line, "Port") && scan_decimal(&line, MAX_PORT_NUMBER, number) &&
           scan_word(&line, ":");
}

static bool parse_model(char *value, struct pasted_port *port)
{
    uint64_t device;
    if (scan_word(&value, "MT") && scan_decimal(&value, UINT16_MAX, &device)) {
        port->node.vendor = NVIDIA;
        port->node.device = device;
    }
    return true;
}

static bool parse_node_guid(char *value, struct pasted_port *port)
{
    parse_hex(value, &port->node_guid);
    return true;
}

static bool parse_system_guid(char *value, struct pasted_port *port)
{
    parse_hex(value, &port->node.system_guid);
    return true;
}

static bool parse_port_guid(char *value, struct pasted_port *port)
{
    parse_hex(value, &port->info.guid);
    return true;
}

static bool parse_state(char *value, struct pasted_port *port)
{
    port->info.state = scan_port_state(value);
    return port->info.state;
}

static bool parse_physical(char *value, struct pasted_port *port)
{
    port->info.physical =
        parse_physical_state(text_of("%.*s", (int)strcspn(value, " \t"), value).s);
    return true;
}

/* The figure is cut to a whole number by old versions, and only FDR10 is named beside it. */
static bool parse_rate(char *value, struct pasted_port *port)
{
    uint64_t gbps;
    value += strspn(value, "*");
    if (!scan_decimal(&value, UINT16_MAX, &gbps))
        return false;
    port->gbps = gbps == 2 ? 2.5 : (double)gbps;
    if (scan_word(&value, "(FDR10)")) {
        port->info.lanes[SPEED].active = SPEED_FDR10;
        port->info.lanes[WIDTH].active = width_for_gbps(SPEED_FDR10, port->gbps);
    }
    return true;
}

static const struct adapter_field fields[] = {
    {"CA type", ADAPTER_FIELD, parse_model},
    {"Number of ports", ADAPTER_FIELD, parse_port_count},
    {"Firmware version", ADAPTER_FIELD, parse_firmware},
    {"Node GUID", ADAPTER_FIELD, parse_node_guid},
    {"System image GUID", ADAPTER_FIELD, parse_system_guid},
    {"State", PORT_STATE_FIELD, parse_state},
    {"Physical state", PORT_FIELD, parse_physical},
    {"Rate", PORT_FIELD, parse_rate},
    {"Base lid", PORT_FIELD, parse_own_lid},
    {"SM lid", PORT_FIELD, parse_sm_lid},
    {"Capability mask", PORT_FIELD, parse_capabilities},
    {"Port GUID", PORT_FIELD, parse_port_guid},
    {"Link layer", PORT_FIELD, parse_link_layer},
    {NULL},
};

const struct adapter_dialect ibstat_dialect = {scan_heading, scan_port, fields};
