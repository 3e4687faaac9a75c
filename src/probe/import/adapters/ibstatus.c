/* The words of ibstatus. It prints what sysfs has for each port, and nothing of the adapter. */
#include "base/scan.h"
#include "core/ib/adapters.h"
#include "probe/import/adapters/adapter_text.h"

static bool scan_heading(char *line, struct pasted_port *port)
{
    uint64_t number;
    if (!scan_word(&line, "Infiniband") || !scan_word(&line, "device") ||
        !scan_adapter_name(&line, port) || !scan_word(&line, "port") ||
        !scan_decimal(&line, MAX_PORT_NUMBER, &number) || !scan_word(&line, "status"))
        return false;
    port->number = number;
    return true;
}

static bool parse_gid(char *value, struct pasted_port *port)
{
    port->info.guid = scan_grouped_guid(value);
    return true;
}

/* A state is a code and a name, as in "4: ACTIVE". */
static bool parse_state(char *value, struct pasted_port *port)
{
    uint64_t code;
    if (scan_decimal(&value, UINT8_MAX, &code) && scan_word(&value, ":"))
        port->info.state = scan_port_state(value);
    return port->info.state;
}

static bool parse_physical(char *value, struct pasted_port *port)
{
    uint64_t code;
    if (scan_decimal(&value, PHYSICAL_TEST, &code))
        port->info.physical = code;
    return true;
}

/* The kernel may refuse to give the rate of a port that is down. */
static bool parse_rate(char *value, struct pasted_port *port)
{
    struct rate rate = rate_from_kernel(value);
    uint64_t gbps;
    port->info.lanes[WIDTH].active = rate.width;
    port->info.lanes[SPEED].active = rate.speed;
    if (rate.width && rate.speed)
        return true;
    if (scan_decimal(&value, UINT16_MAX, &gbps) && scan_word(&value, "Gb/sec"))
        port->gbps = (double)gbps;
    return port->gbps > 0 || port->info.state == STATE_DOWN;
}

static const struct adapter_field fields[] = {
    {"default gid", PORT_FIELD, parse_gid},       {"base lid", PORT_FIELD, parse_own_lid},
    {"sm lid", PORT_FIELD, parse_sm_lid},         {"state", PORT_STATE_FIELD, parse_state},
    {"phys state", PORT_FIELD, parse_physical},   {"rate", PORT_FIELD, parse_rate},
    {"link_layer", PORT_FIELD, parse_link_layer}, {NULL},
};

const struct adapter_dialect ibstatus_dialect = {scan_heading, NULL, fields};
