/* One end of a cable, as people and their spreadsheets write it in a plan. */
#include "store/plan/plan_reader.h"

#include "base/scan.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"

/* A spreadsheet is kept from taking 1/4/1 for a date by an apostrophe, or by ="1/4/1". */
static struct text plain_cell(const char *cell)
{
    struct text copy = text_of("%s", cell);
    char *text = trim(copy.s);
    if (after_prefix(text, "=\""))
        text++;
    text += strspn(text, "'\"");
    size_t length = strlen(text);
    while (length && strchr("'\"", text[length - 1]))
        length--;
    return text_of("%.*s", (int)length, text);
}

static bool scan_number(char **at, uint64_t *number)
{
    return scan_decimal(at, MAX_PORT_NUMBER, number) && *number;
}

static char *past_port_word(char *text)
{
    if (scan_word(&text, "Port") || scan_word(&text, "P"))
        text += strspn(text, " _-#");
    return text;
}

/* "7", "Port 7", "P07", "[7]", or "7.0" from a spreadsheet. */
static bool parse_number(char *text, uint8_t *port)
{
    uint64_t number;
    text = past_port_word(text + strspn(text, "[+"));
    if (!scan_number(&text, &number))
        return false;
    if (*text == '.' || *text == ',')
        text += 1 + strspn(text + 1, "0");
    if (text[*text == ']'])
        return false;
    *port = (uint8_t)number;
    return true;
}

/* "1/4/1", "Port 4/1", "IB1/4/1", or "sw4p1". */
static bool parse_label(char *text, struct planned_end *end)
{
    uint64_t number, half;
    struct text label = {0};
    int parts = 0;
    text = past_port_word(text);
    if (scan_word(&text, "sw")) {
        if (!scan_number(&text, &number) || !scan_word(&text, "p") || !scan_number(&text, &half))
            return false;
        label = text_of("sw%up%u", (unsigned)number, (unsigned)half);
    } else {
        scan_word(&text, "IB");
        do {
            if (!scan_number(&text, &number))
                return false;
            text_join(&label, "/", text_of("%u", (unsigned)number).s);
        } while (++parts < 4 && scan_word(&text, "/"));
    }
    if (*text || parts == 1)
        return false;
    text_copy(end->label, sizeof end->label, label.s);
    return true;
}

/* "Blade 06_Port 2/1" and "L06/U2/P1" are port 1 of the chip that calls itself L06/U2. */
static bool parse_director_port(char *text, struct text *name, uint8_t *port)
{
    uint64_t slot, chip = 1;
    bool is_spine = scan_word(&text, "Spine") || scan_word(&text, "S");
    if (!(is_spine || scan_word(&text, "Blade") || scan_word(&text, "Leaf") ||
          scan_word(&text, "L")) ||
        !scan_number(&text, &slot))
        return false;
    text = past_port_word(text + strspn(text, " _/-"));
    scan_word(&text, "U");
    if (strchr(text, '/') && !(scan_number(&text, &chip) && scan_word(&text, "/")))
        return false;
    if (!parse_number(text, port))
        return false;
    text_add(name, ":%c%02u/U%u", is_spine ? 'S' : 'L', (unsigned)slot, (unsigned)chip);
    return true;
}

/* Takes the port off the end of "mlx4_0/2", "leaf1:7" or "HCA-1 port 2". */
static void split_port(struct text *name, const char *separators, struct planned_end *end)
{
    for (char *at = name->s; (at = strpbrk(at, separators)); at++) {
        bool ends_a_word = at > name->s && (*at != ' ' || isdigit((unsigned char)at[-1]));
        if (ends_a_word && (parse_number(at + 1, &end->port) || parse_label(at + 1, end))) {
            name->length = at - name->s;
            *at = '\0';
            return;
        }
    }
}

/* An adapter's name begins with a letter and has a digit. Its host's name may come first. */
static bool parse_adapter(struct text adapter, struct text *name, struct planned_end *end)
{
    size_t host = strcspn(name->s, ". ");
    bool has_host = !strncasecmp(adapter.s, name->s, host) && adapter.s[host] &&
                    strchr(". ", adapter.s[host]) && strchr(adapter.s, ' ');
    if (has_host)
        adapter = text_of("%s", strchr(adapter.s, ' ') + 1);
    if (!isalpha((unsigned char)*adapter.s) || !strpbrk(adapter.s, DIGITS) ||
        after_prefix(adapter.s, "Port") || after_prefix(adapter.s, "Blade"))
        return false;
    split_port(&adapter, "/: ", end);
    const char *own = strrchr(name->s, ' ');
    if (!own || strcasecmp(own + 1, adapter.s) != 0)
        text_add(name, " %s", adapter.s);
    return true;
}

static bool parse_port(struct text cell, struct text *name, struct planned_end *end)
{
    /* ibdiagnet puts the only chip of a switch before its ports. */
    char *port = after_prefix(cell.s, "U1/") ? cell.s + strlen("U1/") : cell.s;
    return !*port || parse_number(port, &end->port) || parse_label(port, end) ||
           parse_director_port(port, name, &end->port) || parse_adapter(cell, name, end);
}

bool plan_parse_end(const char *device, const char *adapter, const char *port,
                    struct planned_end *end)
{
    struct text name = plain_cell(device), own = plain_cell(adapter), place = plain_cell(port);
    uint8_t ordinal;
    *end = (struct planned_end){0};
    if (!own.length && !place.length)
        split_port(&name, "/:", end);
    if (!name.length)
        return false;
    /* A column of adapters may only number them. */
    if (parse_number(own.s, &ordinal))
        place = own;
    else if (own.length && !parse_adapter(own, &name, end))
        return false;
    if (!parse_port(place, &name, end))
        return false;
    text_clean(end->name, sizeof end->name, name.s);
    return true;
}
