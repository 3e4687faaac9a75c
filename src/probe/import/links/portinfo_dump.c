/* The output of `smpquery portinfo` and `ibportstate`. Two dumps are the two ends of a link. */
#include "base/scan.h"
#include "probe/import/import.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DUMPS = 4096 };

/* The fields before LID come in threes, in the order of `struct lanes`. */
enum field {
    WIDTH_SUPPORTED,
    WIDTH_ENABLED,
    WIDTH_ACTIVE,
    SPEED_SUPPORTED,
    SPEED_ENABLED,
    SPEED_ACTIVE,
    EXT_SUPPORTED,
    EXT_ENABLED,
    EXT_ACTIVE,
    EXT2_SUPPORTED,
    EXT2_ENABLED,
    EXT2_ACTIVE,
    LID,
    STATE,
    PHYSICAL,
    MTU,
    MTU_CAP,
    LOCAL_PORT,
    FIELD_COUNT
};

static const char *const field_names[FIELD_COUNT] = {
    "LinkWidthSupported",
    "LinkWidthEnabled",
    "LinkWidthActive",
    "LinkSpeedSupported",
    "LinkSpeedEnabled",
    "LinkSpeedActive",
    "LinkSpeedExtSupported",
    "LinkSpeedExtEnabled",
    "LinkSpeedExtActive",
    "LinkSpeedExtSupported2",
    "LinkSpeedExtEnabled2",
    "LinkSpeedExtActive2",
    "Lid",
    "LinkState",
    "PhysLinkState",
    "NeighborMTU",
    "MtuCap",
    "LocalPort",
};

struct dump {
    struct port_info info;
    uint16_t lid;
    uint8_t port;
    uint32_t seen; /* fields */
    long line;     /* where it began */
};

/* It gives -1 for a line that is no field of ours. */
static int scan_field(char **at)
{
    const char *name = scan_named_value(at);
    for (int field = 0; name && field < FIELD_COUNT; field++)
        if (!strcasecmp(name, field_names[field]))
            return field;
    return -1;
}

static unsigned lanes_of_code(enum field field, unsigned code)
{
    if (field <= WIDTH_ACTIVE)
        return width_from_code(code);
    if (field <= SPEED_ACTIVE)
        return speed_from_codes((struct speed_codes){.base = code});
    return speed_from_codes(field <= EXT_ACTIVE ? (struct speed_codes){.extended = code}
                                                : (struct speed_codes){.extended2 = code});
}

/* "1X or 4X", "2.5 Gbps or 5.0 Gbps", or "undefined (19)" from a tool older than the hardware. */
static unsigned read_lanes(char *value, enum field field)
{
    uint64_t code;
    unsigned mask = 0;
    if (scan_word(&value, "undefined (") && scan_decimal(&value, UINT8_MAX, &code))
        return lanes_of_code(field, code);
    for (char *word; (word = strsep(&value, " \t,"));) {
        if (field <= WIDTH_ACTIVE)
            mask |= lanes_parse(WIDTH, word);
        else if (strchr(word, '.') || (value && after_prefix(value, "Gb")))
            mask |= speed_from_signal(strtod(word, NULL));
    }
    return mask;
}

static uint8_t read_mtu(uint64_t bytes)
{
    uint8_t code = 5;
    while (code && (uint64_t)mtu_bytes(code) != bytes)
        code--;
    return code;
}

static uint16_t *mask_of(struct port_info *info, enum field field)
{
    struct lanes *lanes = &info->lanes[field <= WIDTH_ACTIVE ? WIDTH : SPEED];
    uint16_t *masks[] = {&lanes->supported, &lanes->enabled, &lanes->active};
    return masks[field % COUNT_OF(masks)];
}

/* It returns false if the value cannot be read. */
static bool parse_field(struct dump *dump, enum field field, char *value)
{
    struct port_info *info = &dump->info;
    uint64_t number;
    dump->seen |= 1U << field;
    if (field < LID) {
        bool may_be_none = field > SPEED_ACTIVE || scan_past(value, "Extended");
        unsigned mask = read_lanes(value, field);
        *mask_of(info, field) |= mask;
        return mask || may_be_none;
    }
    if (field == STATE) {
        info->state = parse_port_state(value);
        return info->state;
    }
    if (field == PHYSICAL) {
        info->physical = parse_physical_state(value);
        return true;
    }
    if (!parse_unsigned(value, &number))
        return false;
    if (field == LID)
        info->lid = number <= MAX_UNICAST_LID ? number : 0;
    else if (field == MTU)
        info->mtu = read_mtu(number);
    else if (field == MTU_CAP)
        info->mtu_cap = read_mtu(number);
    else if (!dump->port && number <= MAX_PORT_NUMBER)
        dump->port = number;
    return true;
}

static bool repeats(const struct dump *dump, const struct port_dump *earlier)
{
    return dump->lid == earlier->lid && MAX(dump->port, 1) == earlier->port &&
           port_info_equal(&dump->info, &earlier->info);
}

static bool finish(struct import *import, struct dump *dump)
{
    for (int field = 0; dump->line && field <= SPEED_ACTIVE; field++)
        if (!(dump->seen & 1U << field))
            return text_file_fail(&import->file, "cut off: the dump from line %ld has no %s",
                                  dump->line, field_names[field]);
    /* Filtered through grep, it shows by its width that there is a link. */
    if (!(dump->seen & 1U << STATE) && dump->info.lanes[WIDTH].active)
        dump->info.physical = PHYSICAL_LINK_UP;
    /* Further down a thread, the same dump comes again. Without a LID, two ends may be alike. */
    FOR_EACH (earlier, &import->dumps)
        if (repeats(dump, earlier) && (dump->lid || dump->info.lid || import->dumps.count >= 2)) {
            dump->line = 0;
            import->has_met_repeat = true;
        }
    if (dump->line && import->dumps.count == MOST_DUMPS)
        return text_file_fail(&import->file, "more than the limit of %d PortInfo dumps",
                              MOST_DUMPS);
    if (dump->line)
        VECTOR_ADD(&import->dumps, (struct port_dump){dump->info, dump->lid, MAX(dump->port, 1),
                                                      import->file.path, dump->line});
    *dump = (struct dump){.line = import->file.line};
    return true;
}

static bool read_dumps(struct import *import)
{
    struct dump dump = {0};
    bool ok = true, is_vendors = false;
    for (char *line; ok && (line = text_file_next(&import->file));) {
        /* That block has fields of the same names, in codes of its own. */
        is_vendors = scan_past(line, "MLNX ext Port info") ||
                     (is_vendors && !scan_past(line, "# Port info:"));
        if (is_vendors)
            continue;
        char *heading = scan_past(line, "# Port info:"),
             *port = heading ? scan_past(heading, " port ") : NULL;
        int field = heading ? -1 : scan_field(&line);
        uint64_t number;
        if (heading || (field >= 0 && (!dump.line || dump.seen & 1U << field)))
            ok = finish(import, &dump);
        if (heading && scan_word(&heading, "Lid") &&
            scan_decimal(&heading, MAX_UNICAST_LID, &number))
            dump.lid = number;
        if (port && scan_decimal(&port, MAX_PORT_NUMBER, &number))
            dump.port = number;
        if (field >= 0 && !parse_field(&dump, field, trim(line)))
            import_lose_value(import);
    }
    return ok && finish(import, &dump);
}

/* Among other kinds, a dump is a closer look at the port that has its LID. */
static void add_by_lid(struct import *import, const struct port_dump *dump)
{
    unsigned lid = dump->lid ? dump->lid : dump->info.lid;
    if (!lid) {
        import->unmatched_dumps++;
        return;
    }
    struct port_key key = {import_lid_guid(import, lid), dump->port};
    struct snapshot *name = import_snapshot(import), *port = import_snapshot(import);
    name->is_low_priority = true;
    name->path = port->path = dump->path;
    import_add_node(import, name, key.guid, &(struct node_info){0}, import_lid_name(lid).s);
    import_add(import, port, &(struct reading){READING_PORT, 0, key, .port = dump->info});
}

static bool add_as_link(struct import *import)
{
    struct port_key keys[2] = {0};
    if (import->dumps.count > 2)
        return fail_with(
            import->file.error,
            "%s, line %ld: a third PortInfo dump; give just a link's two ends, or a topology too",
            import->dumps.items[2].path, import->dumps.items[2].line);
    struct snapshot *snapshot = import_snapshot(import);
    for (size_t i = 0; i < import->dumps.count; i++) {
        const struct port_dump *dump = &import->dumps.items[i];
        keys[i] = (struct port_key){i + 1, dump->port};
        import_add_node(import, snapshot, keys[i].guid, &(struct node_info){0},
                        i ? "second end" : "first end");
        import_add(import, snapshot,
                   &(struct reading){READING_PORT, 0, keys[i], .port = dump->info});
    }
    if (import->dumps.count == 2)
        import_add(import, snapshot, &(struct reading){READING_LINK, 0, keys[0], .peer = keys[1]});
    return true;
}

bool import_join_dumps(struct import *import)
{
    if (import->dumps.count && !import->snapshots.count)
        return add_as_link(import);
    FOR_EACH (dump, &import->dumps)
        add_by_lid(import, dump);
    return true;
}

static bool recognises(char *whole_line, long number)
{
    struct text copy = text_of("%s", whole_line);
    char *line = copy.s;
    if (scan_past(line, "# Port info:"))
        return true;
    int field = scan_field(&line);
    return field >= 0 && field < LID;
}

#define LANES "{%dX|%f Gbps}"

static const char *const rows[] = {
    "Link%w:%.{" LANES "{ or " LANES "}*{ (IBA extension)|}|undefined (%d)|{No |}Extended speed}",
    "{Phys|}LinkState:%.{Down|Initialize|Armed|Active|Sleep|Polling|Disabled|LinkUp}",
    "# {MLNX ext |}Port info: {Lid %d|DR path slid %d; dlid %d; %d{,%d}*} port %d", NULL};

const struct file_kind portinfo_file = {recognises, read_dumps, .is_printed = true, .rows = rows};
