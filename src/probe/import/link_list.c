/*
 * iblinkinfo, also with -l, and ibqueryerrors, which prints the same lines under its counters. Both
 * know an adapter only by its port's GUID, and iblinkinfo knows a peer only by its LID.
 */
#include "base/scan.h"
#include "probe/import/import.h"

#include <stdlib.h>
#include <string.h>

struct reader {
    struct import *import;
    struct snapshot *snapshot;
    struct u64_map by_lid;  /* to a GUID */
    struct u64_map counted; /* the ports of this frame that have counters */
    bool is_surveying;      /* the first pass only fills `by_lid` */
    uint64_t guid;          /* of the node that the lines are about */
    enum node_type type;
    struct text name;
    bool ok;
};

static void add(struct reader *reader, struct reading reading)
{
    reader->ok = reader->ok &&
                 (reader->is_surveying || import_add(reader->import, reader->snapshot, &reading));
}

static void add_node(struct reader *reader, uint64_t guid, enum node_type type, const char *name)
{
    reader->ok = reader->ok &&
                 (reader->is_surveying || import_add_node(reader->import, reader->snapshot, guid,
                                                          &(struct node_info){.type = type}, name));
}

static bool scan_guid(char **at, uint64_t *guid)
{
    return scan_word(at, "0x") && scan_hex(at, guid);
}

/* Up to the last quote before `end`, since a description may hold quotes. */
static struct text scan_quoted(char **at, const char *end)
{
    char *close = scan_word(at, "\"") && *at <= end ? memrchr(*at, '"', end - *at) : NULL;
    struct text text = text_of("%.*s", close ? (int)(close - *at) : 0, *at);
    *at = close ? close + 1 : *at;
    return text_of("%s", trim(text.s));
}

/* Switch: 0x... name:   CA: name:   Errors for 0x... "name"   Errors for "name" */
static bool parse_heading(struct reader *reader, char *at)
{
    bool of_errors = scan_word(&at, "Errors for"), is_switch = scan_word(&at, "Switch");
    if (!of_errors && !is_switch && !scan_word(&at, "CA:"))
        return false;
    scan_word(&at, ":");
    reader->guid = 0;
    reader->type = scan_guid(&at, &reader->guid) ? NODE_SWITCH : NODE_CA;
    reader->name = of_errors ? scan_quoted(&at, at + strlen(at)) : text_of("%s", trim(at));
    if (!of_errors && reader->name.length && reader->name.s[reader->name.length - 1] == ':')
        reader->name.s[--reader->name.length] = '\0';
    return true;
}

static void parse_detail(struct reader *reader, struct port_key key, const char *name,
                         uint64_t value)
{
    for (int id = LOCAL_PHYSICAL_ERRORS; id <= HOQ_DISCARDS; id++)
        if (!strcasecmp(name, attribute_specs[id].name))
            add(reader,
                (struct reading){READING_ATTRIBUTE, 0, key, .attribute = {id, .whole = value}});
}

/* A port that comes a second time begins a later reading. */
static void count_port(struct reader *reader, struct port_key key)
{
    if (u64_map_get(&reader->counted, key_digest(key))) {
        u64_map_free(&reader->counted);
        reader->counted = (struct u64_map){0};
        reader->snapshot = import_snapshot(reader->import);
    }
    u64_map_put(&reader->counted, key_digest(key), reader);
}

/* GUID 0x... port 2: [SymbolErrorCounter == 65535 (63.999K)] [...]. What it leaves out is not
 * known. */
static bool parse_counters(struct reader *reader, char *at)
{
    struct reading sample = {READING_COUNTERS, .counters = {{0}}};
    uint64_t port, value;
    if (!scan_word(&at, "GUID") || !scan_guid(&at, &sample.key.guid) || !scan_word(&at, "port") ||
        !scan_decimal(&at, MAX_PORT_NUMBER, &port) || !port)
        return false;
    sample.key.port = port;
    reader->guid = sample.key.guid;
    if (!reader->is_surveying)
        count_port(reader, sample.key);
    add_node(reader, reader->guid, reader->type, reader->name.s);
    while ((at = strchr(at, '['))) {
        int length = (int)strcspn(++at, " =");
        struct text name = text_of("%.*s", length, at);
        int counter = counter_named(name.s);
        at += length;
        if (!scan_word(&at, "==") || !scan_decimal(&at, UINT64_MAX, &value))
            continue;
        if (counter < 0) {
            parse_detail(reader, sample.key, name.s, value);
            continue;
        }
        bool is_stuck = counter < NARROW_COUNTER_COUNT && value == counter_narrow_limit(counter);
        struct counter_bank *bank = is_stuck ? &sample.counters.narrow : &sample.counters.wide;
        bank->present |= COUNTER_BIT(counter);
        bank->value[counter] = value;
    }
    add(reader, sample);
    return true;
}

/* "4X 25.78125 Gbps" in any text. */
static struct rate rate_in(const char *text)
{
    struct text words = text_of("%s", text);
    struct rate rate = {0};
    for (char *rest = words.s, *word; (word = strsep(&rest, " ()"));) {
        rate.width |= lanes_parse(WIDTH, word);
        rate.speed |=
            rest && after_prefix(rest, "Gbps") ? speed_from_signal(strtod(word, NULL)) : 0;
    }
    rate.speed = strstr(text, "FDR10") ? SPEED_FDR10 : rate.speed;
    return rate;
}

/* The remark "Could be" is the only evidence of what the port enables. */
static struct port_info info_of(const char *state, const char *remark)
{
    struct rate active = rate_in(state),
                possible = rate_in(strstr(remark, "Could be") ? remark : "");
    return (struct port_info){
        .lanes = {{0, possible.width, active.width}, {0, possible.speed, active.speed}},
        .state = parse_port_state(state),
        .physical = parse_physical_state(state)};
}

/* "2    4[  ]" */
static bool scan_lid_and_port(char **at, uint64_t *lid, uint8_t *port)
{
    uint64_t number;
    if (!scan_decimal(at, UINT16_MAX, lid) || !scan_decimal(at, MAX_PORT_NUMBER, &number) ||
        !scan_word(at, "["))
        return false;
    *at += strcspn(*at, "]");
    *port = number;
    return scan_word(at, "]");
}

static void parse_far_end(struct reader *reader, struct port_key own, char *at)
{
    struct port_key peer = {0};
    uint64_t lid;
    scan_guid(&at, &peer.guid);
    if (!scan_lid_and_port(&at, &lid, &peer.port) || reader->is_surveying)
        return;
    struct text name = scan_quoted(&at, at + strlen(at));
    const uint64_t *known = lid_is_valid(lid) ? u64_map_get(&reader->by_lid, lid) : NULL;
    known = known ? known : u64_map_get(&reader->by_lid, name_digest(name.s));
    if (!peer.guid)
        peer.guid = known ? *known
                          : import_synthetic_guid(reader->import,
                                                  text_of("%u %s", (unsigned)lid, name.s).s);
    add_node(reader, peer.guid, NODE_UNKNOWN, name.s);
    add(reader, (struct reading){READING_LINK, 0, own, .peer = peer});
}

static void learn(struct reader *reader, uint64_t lid)
{
    uint64_t key =
        lid_is_valid(lid) ? lid : name_digest(reader->name.s); /* with no SM, there is no LID */
    if (!u64_map_get(&reader->by_lid, key))
        u64_map_put(&reader->by_lid, key, duplicate(&reader->guid, sizeof reader->guid));
}

/* [0x... ["name"]] LID PORT[  ] ==( STATE )==> [0x...] LID PORT[  ] "name" ( REMARK ) */
static bool parse_link(struct reader *reader, char *at)
{
    char *open = strstr(at, "==("), *close = open ? strstr(open, ")==>") : NULL;
    struct reading port = {READING_PORT, .port = {0}};
    uint64_t lid;
    scan_word(&at, "Link info:");
    if (close && scan_guid(&at, &reader->guid) && at[strspn(at, " ")] == '"') {
        reader->name = scan_quoted(&at, open);
        reader->type = NODE_UNKNOWN;
    }
    if (!close || !reader->guid || !scan_lid_and_port(&at, &lid, &port.key.port) ||
        !strrchr(close, '('))
        return false;
    port.key.guid = reader->guid;
    port.port = info_of(text_of("%.*s", (int)(close - open), open).s, strrchr(close, '('));
    port.port.lid = lid_is_valid(lid) && reader->type != NODE_SWITCH ? lid : 0;
    learn(reader, lid);
    add_node(reader, reader->guid, reader->type, reader->name.s);
    if (reader->type == NODE_SWITCH)
        add(reader,
            (struct reading){
                READING_PORT, 0, {reader->guid}, .port = {.lid = lid_is_valid(lid) ? lid : 0}});
    add(reader, port);
    parse_far_end(reader, port.key, close + strlen(")==>"));
    return true;
}

static bool read_list(struct import *import)
{
    struct reader reader = {import, import_snapshot(import), .ok = true};
    for (int pass = 0; pass < 2; pass++) {
        reader.is_surveying = !pass;
        reader.guid = import->file.at = import->file.line = 0;
        for (char *line; reader.ok && (line = text_file_next(&import->file));)
            if (!parse_link(&reader, line) && !parse_counters(&reader, line) &&
                !parse_heading(&reader, line) && pass && strstr(line, "==("))
                import_skip_line(import);
    }
    u64_map_free_with_values(&reader.by_lid);
    u64_map_free(&reader.counted);
    return reader.ok;
}

static bool recognises(char *line, long number)
{
    return (strstr(line, "] ==(") && strstr(line, ")==>")) ||
           (scan_word(&line, "GUID 0x") && strstr(line, " port ") && strstr(line, " == "));
}

const struct file_kind link_list_file = {recognises, read_list, .is_printed = true};
