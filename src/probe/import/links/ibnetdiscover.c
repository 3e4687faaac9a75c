/* ibnetdiscover's records, ibdiagnet's dialect of them, and the -p form with a line a port. */
#include "base/scan.h"
#include "core/model/fabric.h"
#include "probe/import/import.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { PORT_INFO_ATTRIBUTE = 0x15 };

struct mention {
    uint64_t guid;
    long line;
};

struct reader {
    struct import *import;
    struct snapshot *snapshot;
    uint64_t origin, current; /* node GUIDs; 0 for none */
    struct node_info info;    /* of the record that is being read */
    VECTOR(struct mention) peers;
    VECTOR(struct reading) timeouts;
    struct u64_map described, timed_out; /* sets */
    bool states_lids, has_lid;
    struct damage without_lid; /* the adapters that have a link and LID 0 */
    bool ok;
};

static void add(struct reader *reader, struct reading reading)
{
    import_add(reader->import, reader->snapshot, &reading);
}

static void add_node(struct reader *reader, uint64_t guid, const struct node_info *info,
                     const char *description)
{
    if (u64_map_get(&reader->described, guid))
        return;
    u64_map_put(&reader->described, guid, reader);
    import_add_node(reader->import, reader->snapshot, guid, info, description);
}

/* "S-0002c903007b78b0", with its quotes. */
static bool scan_node_name(char **at, uint64_t *guid)
{
    return scan_word(at, "\"") &&
           (scan_word(at, "S-") || scan_word(at, "H-") || scan_word(at, "R-")) &&
           scan_hex(at, guid) && *guid && scan_word(at, "\"");
}

/* A LID is 0, or on some adapters 65535, until a subnet manager has set it. */
static uint16_t note_lid(struct reader *reader, uint64_t lid)
{
    reader->states_lids = true;
    reader->has_lid |= lid_is_valid(lid);
    return lid_is_valid(lid) ? lid : 0;
}

static uint16_t note_adapter_lid(struct reader *reader, uint64_t lid)
{
    if (!lid)
        damage_note(&reader->without_lid, reader->import->file.line);
    return note_lid(reader, lid);
}

static uint16_t lid_after(struct reader *reader, char *text, const char *word)
{
    char *at = scan_past(text, word);
    uint64_t lid;
    return at && scan_decimal(&at, UINT16_MAX, &lid) ? note_lid(reader, lid) : 0;
}

/* "4xHDR" or "4x HDR"; either half may be "???". */
static bool scan_rate(char **at, struct port_info *info)
{
    uint64_t lanes;
    char *start = *at;
    if (!(scan_decimal(at, UINT8_MAX, &lanes) && scan_word(at, "x"))) {
        *at = start;
        return false;
    }
    *at += strspn(*at, " ");
    int length = (int)strcspn(*at, " \t");
    info->lanes[WIDTH].active = lanes_parse(WIDTH, text_of("%uX", (unsigned)lanes).s);
    info->lanes[SPEED].active = lanes_parse(SPEED, text_of("%.*s", length, *at).s);
    *at += length;
    return true;
}

static enum node_type scan_type(char **at)
{
    if (scan_word(at, "Switch") || scan_word(at, "SW"))
        return NODE_SWITCH;
    if (scan_word(at, "Ca") || scan_word(at, "Hca"))
        return NODE_CA;
    return scan_word(at, "Rt") ? NODE_ROUTER : NODE_UNKNOWN;
}

static bool scan_heading(char **at, struct node_info *info, uint64_t *guid)
{
    uint64_t ports;
    info->type = scan_type(at);
    if (!info->type || !scan_decimal(at, MAX_PORT_NUMBER, &ports) || !scan_node_name(at, guid))
        return false;
    info->port_count = ports;
    return true;
}

/* Switch 41 "S-..." # "description" enhanced port 0 lid 13 lmc 0 */
static bool parse_heading(struct reader *reader, char *at)
{
    uint64_t guid;
    if (!scan_heading(&at, &reader->info, &guid))
        return false;
    char *open = strchr(at, '"'), *close = strrchr(at, '"'), *rest = close ? close + 1 : at;
    if (close)
        *close = '\0';
    reader->current = guid;
    reader->info.enhanced_port0 = scan_past(rest, "enhanced");
    add_node(reader, guid, &reader->info, open != close ? open + 1 : "");
    if (reader->info.type == NODE_SWITCH)
        add(reader,
            (struct reading){READING_PORT,
                             0,
                             {guid, 0},
                             .port = {.guid = guid, .lid = lid_after(reader, rest, " lid ")}});
    return true;
}

/* [1], then any of [ext 5], (1/1/1) and (portguid). */
static bool scan_port(char **at, uint8_t *port, uint64_t *port_guid)
{
    uint64_t number;
    if (!scan_word(at, "[") || !scan_decimal(at, MAX_PORT_NUMBER, &number) || !number ||
        !scan_word(at, "]"))
        return false;
    *port = number;
    while (scan_word(at, "(") || scan_word(at, "[")) {
        size_t length = strcspn(*at, ")]");
        if (length >= 6 && strspn(*at, "0123456789abcdefABCDEFx") == length)
            parse_hex(text_of("%.*s", (int)length, *at).s, port_guid);
        *at += length + ((*at)[length] != '\0');
    }
    return true;
}

/* [1](guid) "S-..."[24] # lid 28 lmc 0 "the peer's description" lid 13 4xEDR */
static bool parse_port(struct reader *reader, char *at)
{
    struct reading port = {READING_PORT, 0, {reader->current}, .port = {0}};
    struct port_key peer;
    uint64_t peer_port_guid, lid;
    if (!reader->current || !scan_port(&at, &port.key.port, &port.port.guid) ||
        !scan_node_name(&at, &peer.guid) || !scan_port(&at, &peer.port, &peer_port_guid))
        return false;
    bool should_have_rate = strchr(at, '#') && !strstr(at, "??");
    if (scan_word(&at, "#") && scan_word(&at, "lid") && scan_decimal(&at, UINT16_MAX, &lid) &&
        reader->info.type != NODE_SWITCH)
        port.port.lid = note_adapter_lid(reader, lid);
    at = strrchr(at, '"') ? strrchr(at, '"') + 1 : at;
    while (*at && !scan_rate(&at, &port.port))
        at += strspn(at, " \t") + strcspn(at + strspn(at, " \t"), " \t");
    if (!port.port.lanes[WIDTH].active && reader->import->file.cut_line)
        return false;
    if (!port.port.lanes[SPEED].active && should_have_rate)
        import_lose_value(reader->import);
    add(reader, port);
    add(reader, (struct reading){READING_LINK, 0, port.key, .peer = peer});
    VECTOR_ADD(&reader->peers, (struct mention){peer.guid, reader->import->file.line});
    return true;
}

struct end {
    struct node_info node;
    struct port_key key;
    uint16_t lid; /* as printed */
};

/* SW 142 36 0x0008f10500108c9e. An adapter's GUID is its port's: this form has no other. */
static bool scan_end(char **at, struct end *end)
{
    uint64_t lid, port;
    *end = (struct end){.node = {.type = scan_type(at)}};
    if (!end->node.type || !scan_decimal(at, UINT16_MAX, &lid) ||
        !scan_decimal(at, MAX_PORT_NUMBER, &port) || !scan_guid(at, &end->key.guid))
        return false;
    end->key.port = port;
    end->lid = lid;
    return end->key.guid != 0;
}

static void add_end(struct reader *reader, const struct end *end, struct port_info info,
                    const char *description)
{
    bool is_switch = end->node.type == NODE_SWITCH;
    uint16_t lid = note_lid(reader, end->lid);
    if (is_switch && !u64_map_get(&reader->described, end->key.guid))
        add(reader, (struct reading){READING_PORT, 0, {end->key.guid, 0}, .port = {.lid = lid}});
    add_node(reader, end->key.guid, &end->node, description);
    info.lid = is_switch ? 0 : lid;
    if (info.lanes[WIDTH].active)
        add(reader, (struct reading){READING_PORT, 0, end->key, .port = info});
}

/* CA 139 1 0x... 4x QDR - SW 142 36 0x... ( 'own description' - 'the peer's' ) */
static bool parse_port_row(struct reader *reader, char *at)
{
    struct end own, peer;
    struct port_info info = {0};
    if (!scan_end(&at, &own))
        return false;
    if (!scan_rate(&at, &info))
        at += strcspn(at, "-'");
    bool linked = scan_word(&at, "-");
    if (linked && !scan_end(&at, &peer))
        return false;
    char *first = strchr(at, '\''), *last = strrchr(at, '\''),
         *middle = linked && first ? strstr(first + 1, "' - '") : NULL;
    if (first == last || (linked && (!middle || middle + 4 >= last)))
        return false;
    *last = '\0';
    if (middle)
        *middle = '\0';
    if (linked && own.node.type == NODE_CA)
        note_adapter_lid(reader, own.lid);
    /* A port with no peer is down, whatever rate it shows. */
    add_end(reader, &own, linked ? info : (struct port_info){0}, first + 1);
    if (middle) {
        add_end(reader, &peer, (struct port_info){0}, middle + strlen("' - '"));
        add(reader, (struct reading){READING_LINK, 0, own.key, .peer = peer.key});
    }
    return true;
}

static bool scan_timeout(char *line, struct reading *unresponsive)
{
    char *at = scan_past(line, "DR path ");
    uint64_t attribute = 0;
    at = at ? scan_past(at, "dlid ") : NULL;
    at = at ? scan_past(at, ";") : NULL;
    *unresponsive =
        (struct reading){READING_UNRESPONSIVE, .unresponsive = {UNRESPONSIVE_NO_NODE_INFO}};
    if (!at ||
        !(scan_past(line, "timed out") || scan_past(line, "status 110") ||
          scan_past(line, "failed") || scan_past(line, "timeout")) ||
        !path_parse(trim(at), &unresponsive->unresponsive.path))
        return false;
    if ((at = scan_past(at, "Attr")) && scan_hex(&at, &attribute) &&
        attribute == PORT_INFO_ATTRIBUTE)
        unresponsive->unresponsive.reason = UNRESPONSIVE_NO_PORT_INFO;
    return true;
}

static bool parse_timeout(struct reader *reader, char *line)
{
    struct reading unresponsive;
    if (!scan_timeout(line, &unresponsive))
        return false;
    /* A query to LID 0 is printed as the empty path, and says nothing of our own port. */
    if (!unresponsive.unresponsive.path.hops && !scan_past(line, " Attr "))
        return true;
    uint64_t digest = name_digest(path_text(&unresponsive.unresponsive.path).s);
    if (!u64_map_get(&reader->timed_out, digest))
        VECTOR_ADD(&reader->timeouts, unresponsive);
    u64_map_put(&reader->timed_out, digest, reader);
    return true;
}

/* The name=value lines before a record's heading. */
static bool parse_preamble(struct reader *reader, char *at)
{
    uint64_t value;
    size_t length = strcspn(at, "= \t");
    char *digits = at + length + 1;
    if (at[length] != '=' || !scan_hex(&digits, &value))
        return false;
    if (reader->current)
        reader->info = (struct node_info){0};
    reader->current = 0;
    if (after_prefix(at, "vendid="))
        reader->info.vendor = value;
    else if (after_prefix(at, "devid="))
        reader->info.device = value;
    else if (after_prefix(at, "sysimgguid="))
        reader->info.system_guid = value;
    return true;
}

static bool parse_remark(struct reader *reader, char *line)
{
    char *origin = *line == '#' ? scan_past(line, "Initiated from node") : NULL;
    if (origin)
        scan_hex(&origin, &reader->origin);
    return !*line || *line == '#' || after_prefix(line, "DR path ") ||
           after_prefix(line, "Chassis ") || after_prefix(line, "Non-Chassis");
}

static bool has_odd_guid(char *line)
{
    for (char *name = line; (name = strchr(name, '"')); name++) {
        size_t length = strcspn(name + 1, "\" ");
        if (length > 2 && name[2] == '-' && strchr("SHR", name[1]) && name[1 + length] == '"' &&
            strspn(name + 3, "0123456789abcdefABCDEF") < length - 2)
            return true;
    }
    return false;
}

/* "Switch 36" or "SW 1 41", and not a sentence that begins so. */
static bool begins_as_node(char *at)
{
    uint64_t number;
    if (!scan_type(&at) || !isblank((unsigned char)*at))
        return false;
    if (strstr(at, "\"S-") || strstr(at, "\"H-"))
        return true;
    return scan_decimal(&at, UINT64_MAX, &number) && !isalpha((unsigned char)at[strspn(at, " \t")]);
}

/* "[7]" and a peer, and not a footnote or a time. */
static bool begins_as_port(char *at)
{
    uint64_t number;
    if (!scan_word(&at, "[") || !scan_decimal(&at, UINT64_MAX, &number))
        return false;
    return !*at || (scan_word(&at, "]") && strchr("([\"", at[strspn(at, " \t")]));
}

/* A row that has lost its beginning still has its peer, or the rate after a LID. */
static bool ends_as_row(const char *line)
{
    return !fnmatch("*\"[SHR]-*\"\\[[0-9]*", line, 0) || !fnmatch("*( '*' - '*' )", line, 0) ||
           !fnmatch("*lid [0-9]* [0-9]x?DR*", line, 0);
}

/* A prompt or prose round the output is no loss. Something that was part of a record is. */
static void handle_unknown_line(struct reader *reader, char *line)
{
    bool is_heading = begins_as_node(line);
    if (is_heading)
        reader->current = 0;
    if (!is_heading && !begins_as_port(line)) {
        if (ends_as_row(line) && !prompt_command(line))
            import_skip_line(reader->import);
    } else if (has_odd_guid(line)) {
        reader->ok = text_file_fail(
            &reader->import->file,
            "a GUID is not hexadecimal; to make a file anonymous, put other digits in its place");
    } else if (reader->import->file.cut_line) {
        reader->ok = text_file_fail(&reader->import->file, "cut off in the middle of a line");
    } else {
        import_skip_line(reader->import);
    }
}

static void check_whole(struct reader *reader)
{
    struct text_file *file = &reader->import->file;
    struct u64_map missing = {0};
    const struct mention *first = NULL;
    FOR_EACH (peer, &reader->peers) {
        if (u64_map_get(&reader->described, peer->guid))
            continue;
        u64_map_put(&missing, peer->guid, reader);
        first = first ? first : peer;
    }
    /* A damaged heading costs its own record, and no more. */
    if (first && missing.count > reader->import->skipped_lines.count)
        reader->ok =
            text_file_fail(file, "cut off: %s no record, the first on line %ld",
                           text_of("%s that it links to %s", text_count(missing.count, "node").s,
                                   missing.count == 1 ? "has" : "have")
                               .s,
                           first->line);
    u64_map_free(&missing);
}

/* Follows each path from the node that the file was made on, to the last port that answered. */
static void place_timeouts(struct reader *reader)
{
    struct policy policy = policy_default();
    struct fabric *map = fabric_new(&policy);
    struct reading reading;
    for (size_t at = 0; snapshot_next(reader->snapshot, &at, &reading);)
        if (reading.kind == READING_LINK || reading.kind == READING_NODE)
            fabric_apply(map, &reading);
    FOR_EACH (timeout, &reader->timeouts) {
        const struct path *path = &timeout->unresponsive.path;
        uint64_t guid = path->hops ? reader->origin : 0;
        for (int hop = 0; guid && hop < path->hops - 1; hop++) {
            const struct port *port = fabric_port(map, (struct port_key){guid, path->exit[hop]});
            guid = port && port->peer ? port->peer->node->guid : 0;
        }
        /* Only a switch passes an SMP on, so such a path proves nothing. */
        if (guid && path->hops > 1 && fabric_node(map, guid) &&
            fabric_node(map, guid)->info.type == NODE_CA)
            continue;
        if (guid && path->exit[path->hops - 1])
            timeout->key = (struct port_key){guid, path->exit[path->hops - 1]};
        reader->import->is_unresponsive_exit[timeout->key.port] |= timeout->key.guid != 0;
        add(reader, *timeout);
    }
    fabric_free(map);
}

static void check_lids(struct reader *reader)
{
    const struct damage *without = &reader->without_lid;
    if (reader->states_lids && !reader->has_lid)
        add(reader, (struct reading){READING_SM, .sm = SM_ABSENT});
    else if (without->count)
        import_unjudged(reader->import,
                        text_of("No LID is given for %s with a link, the first on line %ld.",
                                text_count(without->count, "adapter port").s, without->first_line)
                            .s,
                        "Such a port is not Active, or does not answer. iblinkinfo tells which.");
}

static bool read_topology(struct import *import)
{
    struct reader reader = {.import = import, .snapshot = import_snapshot(import), .ok = true};
    for (char *line; reader.ok && (line = text_file_next(&import->file));) {
        line = trim(line);
        if (!parse_port(&reader, line) && !parse_heading(&reader, line) &&
            !parse_port_row(&reader, line) && !parse_timeout(&reader, line) &&
            !parse_remark(&reader, line) && !parse_preamble(&reader, line))
            handle_unknown_line(&reader, line);
    }
    if (reader.ok)
        check_whole(&reader);
    check_lids(&reader);
    if (reader.origin)
        import->walked_from = reader.origin;
    if (reader.ok && reader.timeouts.count)
        place_timeouts(&reader);
    free(reader.peers.items);
    free(reader.timeouts.items);
    u64_map_free(&reader.described);
    u64_map_free(&reader.timed_out);
    return reader.ok;
}

static bool recognises(char *line, long number)
{
    struct node_info info;
    struct end end;
    struct reading unresponsive;
    uint64_t guid;
    char *as_heading = line, *as_row = line;
    return scan_heading(&as_heading, &info, &guid) || scan_end(&as_row, &end) ||
           (scan_past(line, " Attr ") && scan_timeout(line, &unresponsive));
}

#define PORT "[%d]{(%x{/%d}*)|[ext %d]}*"
#define RATE "{%d|?|??}x~{SDR|DDR|QDR|FDR10|FDR|EDR|HDR|NDR|XDR|???}"
#define END "{SW|CA|RT} %d %d 0x%x"

static const char *const rows[] = {
    PORT " \"%w-%x\"" PORT " #{ lid %d lmc %d|} \"%s\" lid %d " RATE "{ %w=%d}*",
    "{Switch|Ca|Rt} %d \"%w-%x\"{ # \"%s\"{ {base|enhanced} port %d lid %d lmc %d|}|}",
    END " " RATE " {- " END " ( '%s' - '%s' )|'%s'}",
    "{%w/}*%w.c:%d; umad (DR path slid %d; dlid %d; %d{,%d}* Attr 0x%x:%d) bad status %d; "
    "Connection timed out",
    "# Initiated from node %x port %x",
    "{vendid|devid|sysimgguid|switchguid|caguid|rtguid}=0x%x{(%x)|}",
    NULL};

const struct file_kind topology_file = {recognises, read_topology, .is_printed = true,
                                        .rows = rows};
