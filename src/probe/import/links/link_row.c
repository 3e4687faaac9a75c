#include "probe/import/links/link_row.h"

#include "base/scan.h"
#include "probe/import/import.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool looks_like_link_row(const char *line)
{
    return strstr(line, "==(") || strstr(line, ")==>") || strstr(line, "[ ] \"") ||
           strstr(line, "[  ] \"");
}

bool link_end_scan_name(char **at, const char *end, struct link_end *node)
{
    char *close = scan_word(at, "\"") && *at <= end ? memrchr(*at, '"', end - *at) : NULL;
    if (!close)
        return false;
    struct text name = text_of("%.*s", (int)(close - *at), *at);
    text_copy(node->name, sizeof node->name, trim(name.s));
    node->is_named = true;
    *at = close + 1;
    return true;
}

/*
 * An adapter's label, "B17D0F0/1/2", ends in its port. A switch's, "1/4/2" or "sw4p2", ends in a
 * cage and one of its two ports. A split port, "1/4/2/1", is numbered once the whole list is known.
 */
static unsigned port_of_label(char *label)
{
    enum { MOST_PARTS = 5 };
    unsigned long parts[MOST_PARTS];
    size_t count = 0;
    const char *slash = strrchr(label, '/');
    if (toupper((unsigned char)*label) == 'B' && slash)
        return (unsigned)MIN(strtoul(slash + 1, NULL, 10), UINT16_MAX);
    for (char *at = label; count < MOST_PARTS && (at = strpbrk(at, "0123456789"));) {
        unsigned long part = strtoul(at, &at, 10);
        parts[count++] = MIN(part, UINT16_MAX);
    }
    if (count < 2 || count == MOST_PARTS)
        return 0;
    const unsigned long *cage = parts + (count > 2);
    return cage[0] && cage[1] ? 2 * (cage[0] - 1) + cage[1] : 0;
}

/* "2    4[  ]" */
static bool scan_lid_and_port(char **at, struct link_end *end)
{
    uint64_t lid, port;
    if (!scan_decimal(at, UINT16_MAX, &lid))
        return false;
    *at += strspn(*at, " \t");
    struct text word = text_of("%.*s", (int)strcspn(*at, "[ \t"), *at);
    *at += word.length;
    if (word.s[strspn(word.s, "0123456789")]) {
        text_copy(end->label, sizeof end->label, word.s);
        port = port_of_label(word.s);
    } else {
        port = strtoul(word.s, NULL, 10);
    }
    if (!port || port > MAX_PORT_NUMBER || !scan_word(at, "["))
        return false;
    end->lid = lid_is_valid(lid) ? lid : 0;
    end->port = port;
    *at += strspn(*at, " \t0123456789");
    return scan_word(at, "]");
}

/* Finds "4X" and "25.78125 Gbps" in any text. */
static struct rate rate_in(char *text)
{
    struct rate rate = {0};
    for (char *at = text; (at = strpbrk(at, "0123456789"));) {
        struct text digits = text_of("%.*s", (int)strspn(at, "0123456789."), at);
        at += digits.length;
        if (scan_word(&at, "X"))
            rate.width |= lanes_parse(WIDTH, text_of("%sX", digits.s).s);
        else if (scan_word(&at, "Gbps"))
            rate.speed |= speed_from_signal(strtod(digits.s, NULL));
    }
    if (strcasestr(text, "FDR10"))
        rate.speed = SPEED_FDR10;
    return rate;
}

/* The remark "Could be" is the only evidence of what the port enables. */
static void parse_remark(char *remark, struct port_info *info)
{
    char *possible = scan_past(remark, "Could be");
    struct rate rate = possible ? rate_in(possible) : (struct rate){0};
    if (rate.width > info->lanes[WIDTH].active)
        info->lanes[WIDTH].enabled = rate.width | (rate.width > WIDTH_4X ? WIDTH_4X : 0);
    if (rate.speed > info->lanes[SPEED].active)
        info->lanes[SPEED].enabled = rate.speed;
}

/* "4X 25.78125 Gbps Active/  LinkUp". A port that gave no PortInfo is printed as all zeros. */
static bool parse_state(char *text, struct link_row *row)
{
    struct rate rate = rate_in(text);
    row->info.state = parse_port_state(text);
    row->info.physical = parse_physical_state(text);
    if (row->info.state > STATE_DOWN) {
        row->info.lanes[WIDTH].active = rate.width;
        row->info.lanes[SPEED].active = rate.speed;
        row->lacks_value = !rate.width || !rate.speed;
    }
    return row->info.state || strcasestr(text, "NoChange");
}

static bool parse_far_end(char *at, struct link_row *row)
{
    if (scan_word(&at, "\"Port not available\"") || scan_word(&at, "["))
        return true;
    scan_guid(&at, &row->far.guid);
    if (!scan_lid_and_port(&at, &row->far) || !link_end_scan_name(&at, at + strlen(at), &row->far))
        return false;
    row->lacks_value |= !strchr(at, ')');
    parse_remark(at, &row->info);
    return true;
}

/* [0x... ["name"]] LID PORT[  ] ==( STATE )==> [0x...] LID PORT[  ] "name" ( REMARK ) */
bool link_row_scan(char *line, struct link_row *row)
{
    char *open = strstr(line, "==("), *close = open ? strstr(open, ")==>") : NULL;
    if (!close)
        return false;
    *row = (struct link_row){.line = 0};
    if (scan_guid(&line, &row->own.guid))
        link_end_scan_name(&line, open, &row->own);
    struct text state = text_of("%.*s", (int)(close - open), open);
    return scan_lid_and_port(&line, &row->own) && parse_state(state.s, row) &&
           parse_far_end(close + strlen(")==>"), row);
}
