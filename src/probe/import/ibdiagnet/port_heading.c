#include "probe/import/ibdiagnet/port_heading.h"

#include "base/scan.h"

bool port_heading_scan(char *line, struct port_heading *heading)
{
    uint64_t port;
    *heading = (struct port_heading){0};
    if (!scan_word(&line, "Port=") || !scan_decimal(&line, MAX_PORT_NUMBER, &port) ||
        !scan_word(&line, "Lid=") || !scan_hex(&line, &heading->lid) ||
        !scan_word(&line, "GUID=") || !scan_hex(&line, &heading->key.guid))
        return false;
    heading->has_device =
        scan_word(&line, "Device=") && scan_decimal(&line, UINT16_MAX, &heading->device);
    scan_word(&line, "Port Name=");
    heading->key.port = port;
    heading->name = line;
    return heading->key.guid;
}
