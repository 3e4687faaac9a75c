/* The words of ibv_devinfo. It gives a link's width and speed only with -v. */
#include "base/scan.h"
#include "probe/import/adapters/adapter_text.h"

#include <string.h>

static bool scan_heading(char *line, struct pasted_port *port)
{
    return scan_word(&line, "hca_id:") && scan_adapter_name(&line, port);
}

static bool scan_port(char *line, uint64_t *number)
{
    return scan_word(&line, "port:") && scan_decimal(&line, MAX_PORT_NUMBER, number) &&
           !*trim(line);
}

/* An old version calls a new speed invalid, but its code, as in "invalid speed (128)", is right. */
static unsigned code_of(char *value)
{
    uint64_t code;
    char *at = scan_past(value, "(");
    return at && scan_decimal(&at, UINT16_MAX, &code) && scan_word(&at, ")") ? code : 0;
}

static bool parse_node_guid(char *value, struct pasted_port *port)
{
    port->node_guid = scan_grouped_guid(value);
    return true;
}

static bool parse_system_guid(char *value, struct pasted_port *port)
{
    port->node.system_guid = scan_grouped_guid(value);
    return true;
}

static bool parse_vendor(char *value, struct pasted_port *port)
{
    uint64_t vendor;
    if (scan_hex(&value, &vendor))
        port->node.vendor = (uint32_t)vendor;
    return true;
}

static bool parse_model(char *value, struct pasted_port *port)
{
    uint64_t device;
    if (scan_decimal(&value, UINT16_MAX, &device))
        port->node.device = device;
    return true;
}

static bool parse_board(char *value, struct pasted_port *port)
{
    text_copy(port->board, sizeof port->board, value);
    return true;
}

static bool parse_state(char *value, struct pasted_port *port)
{
    value += strspn(value, "*");
    if (scan_word(&value, "PORT_"))
        port->info.state = scan_port_state(value);
    return port->info.state;
}

static bool parse_physical(char *value, struct pasted_port *port)
{
    unsigned code = code_of(value);
    port->info.physical = code <= PHYSICAL_TEST ? code : PHYSICAL_UNKNOWN;
    return true;
}

static bool parse_mtu(char *value, struct pasted_port *port)
{
    port->info.mtu = mtu_bytes(code_of(value)) ? code_of(value) : 0;
    return true;
}

static bool parse_mtu_cap(char *value, struct pasted_port *port)
{
    port->info.mtu_cap = mtu_bytes(code_of(value)) ? code_of(value) : 0;
    return true;
}

static bool parse_width(char *value, struct pasted_port *port)
{
    port->info.lanes[WIDTH].active = width_from_code(code_of(value));
    return port->info.lanes[WIDTH].active || port->info.state == STATE_DOWN;
}

/* The codes of libibverbs are the bits of `enum speed`. */
static bool parse_speed(char *value, struct pasted_port *port)
{
    port->info.lanes[SPEED].active = code_of(value) & lanes_all(SPEED);
    return port->info.lanes[SPEED].active || port->info.state == STATE_DOWN ||
           port->layer == LAYER_ETHERNET;
}

static const struct adapter_field fields[] = {
    {"fw_ver", ADAPTER_FIELD, parse_firmware},
    {"node_guid", ADAPTER_FIELD, parse_node_guid},
    {"sys_image_guid", ADAPTER_FIELD, parse_system_guid},
    {"vendor_id", ADAPTER_FIELD, parse_vendor},
    {"vendor_part_id", ADAPTER_FIELD, parse_model},
    {"board_id", ADAPTER_FIELD, parse_board},
    {"phys_port_cnt", ADAPTER_FIELD, parse_port_count},
    {"state", PORT_STATE_FIELD, parse_state},
    {"max_mtu", PORT_FIELD, parse_mtu_cap},
    {"active_mtu", PORT_FIELD, parse_mtu},
    {"sm_lid", PORT_FIELD, parse_sm_lid},
    {"port_lid", PORT_FIELD, parse_own_lid},
    {"link_layer", PORT_FIELD, parse_link_layer},
    {"port_cap_flags", PORT_FIELD, parse_capabilities},
    {"active_width", PORT_FIELD, parse_width},
    {"active_speed", PORT_FIELD, parse_speed},
    {"phys_state", PORT_FIELD, parse_physical},
    {NULL},
};

const struct adapter_dialect ibv_devinfo_dialect = {scan_heading, scan_port, fields};
