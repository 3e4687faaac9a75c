#include "probe/import/values.h"

#include "base/date.h"
#include "base/scan.h"
#include "core/model/fabric.h"

#include <stdlib.h>
#include <string.h>

bool scan_guid(char **at, uint64_t *guid)
{
    return scan_word(at, "0x") && scan_hex(at, guid);
}

bool scan_decimal_or_hex(char **at, uint64_t most, uint64_t *number)
{
    if (scan_word(at, "0x"))
        return scan_hex(at, number) && *number <= most;
    return scan_decimal(at, most, number);
}

micros parse_timestamp(const char *text)
{
    struct date date;
    struct tm zone = {0};
    const char *rest = date_parse(text, &date);
    if (!rest || !date.has_day || !date.has_seconds || date.parts.tm_year < 71)
        return 0;
    double fraction = 0;
    if (*rest == '.')
        fraction = strtod(text_of("%.*s", (int)strspn(rest, ".0123456789"), rest).s, NULL);
    const char *offset = strpbrk(rest, "+-");
    if (offset)
        strptime(offset, "%z", &zone);
    return (timegm(&date.parts) - zone.tm_gmtoff) * SECOND + (micros)(fraction * SECOND);
}

uint8_t parse_port_state(const char *text)
{
    uint8_t state = STATE_ACTIVE;
    while (state && !strcasestr(text, port_state_name(state)))
        state--;
    return state;
}

uint8_t parse_physical_state(const char *text)
{
    for (int state = PHYSICAL_SLEEP; state <= PHYSICAL_TEST; state++)
        if (physical_state_name(state) && strcasestr(text, physical_state_name(state)))
            return state;
    return 0;
}

enum node_type node_type_by_device(unsigned device)
{
    enum { FIRST_SWITCH_CHIP = 0xB900 };
    if (!device)
        return NODE_UNKNOWN;
    return device >= FIRST_SWITCH_CHIP && device != AGGREGATION_NODE ? NODE_SWITCH : NODE_CA;
}

enum node_type node_type_by_name(const char *name)
{
    static const char *const of_adapters[] = {
        " mlx", " HCA-", " qib", " ibp", " mthca", "ConnectX", "BlueField", "Aggregation Node"};
    if (!strncmp(name, "MF", 2) && strchr(name, ';'))
        return NODE_SWITCH;
    for (size_t i = 0; i < COUNT_OF(of_adapters); i++)
        if (strcasestr(name, of_adapters[i]))
            return NODE_CA;
    return NODE_UNKNOWN;
}
