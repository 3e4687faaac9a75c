/* Reads the values that ibstat, ibstatus and ibv_devinfo print alike. */
#include "base/scan.h"
#include "probe/import/adapters/adapter_text.h"

#include <ctype.h>
#include <string.h>

bool scan_adapter_name(char **at, struct pasted_port *port)
{
    char *start = *at + strspn(*at, " \t'\"`‘’“”");
    size_t length = 0;
    while (isalnum((unsigned char)start[length]) || (start[length] && strchr("_-.", start[length])))
        length++;
    text_copy(port->adapter, MIN(length + 1, sizeof port->adapter), start);
    *at = start + length + strspn(start + length, "'\"`‘’“”");
    return length;
}

uint8_t scan_port_state(char *value)
{
    value += strspn(value, " \t*");
    for (int state = STATE_DOWN; state <= STATE_ACTIVE; state++)
        if (scan_word(&value, port_state_name(state)))
            return state;
    return STATE_UNKNOWN;
}

uint64_t scan_grouped_guid(char *value)
{
    uint64_t guid = 0, group;
    int groups = 0;
    for (; scan_hex(&value, &group) && group <= UINT16_MAX; scan_word(&value, ":"), groups++)
        guid = guid << 16 | group;
    return groups == 4 || groups == 8 ? guid : 0;
}

bool parse_firmware(char *value, struct pasted_port *port)
{
    text_copy(port->firmware, MIN(strcspn(value, " \t") + 1, sizeof port->firmware), value);
    return true;
}

bool parse_port_count(char *value, struct pasted_port *port)
{
    uint64_t count;
    if (scan_decimal(&value, MAX_PORT_NUMBER, &count))
        port->node.port_count = count;
    return true;
}

/* People blank out LIDs and GUIDs before they post them, so those may be anything. */
static bool scan_lid(char *value, uint16_t *lid)
{
    uint64_t number;
    if (!scan_decimal_or_hex(&value, MAX_UNICAST_LID, &number))
        return false;
    *lid = number;
    return true;
}

bool parse_own_lid(char *value, struct pasted_port *port)
{
    port->has_lid_zero = scan_lid(value, &port->info.lid) && !port->info.lid;
    return true;
}

bool parse_sm_lid(char *value, struct pasted_port *port)
{
    scan_lid(value, &port->info.sm_lid);
    return true;
}

bool parse_capabilities(char *value, struct pasted_port *port)
{
    uint64_t mask;
    if (scan_hex(&value, &mask))
        port->capabilities = (uint32_t)mask;
    return true;
}

bool parse_link_layer(char *value, struct pasted_port *port)
{
    value += strspn(value, "*");
    if (scan_word(&value, "InfiniBand") || scan_word(&value, "IB"))
        port->layer = LAYER_INFINIBAND;
    else if (scan_word(&value, "Eth"))
        port->layer = LAYER_ETHERNET;
    else if (scan_word(&value, "Unknown") || scan_word(&value, "Unspecified"))
        port->layer = LAYER_OTHER;
    return port->layer;
}
