/* `smpquery portinfo` and `ibportstate`, as they are pasted into mail. Two dumps are the two ends
 * of one link. */
#include "probe/files/import.h"
#include "probe/files/scan.h"

#include <stdlib.h>
#include <string.h>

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
    uint8_t port;
    uint32_t seen; /* fields */
    long line;     /* where it began */
};

/* -1 for any other line. */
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

static void take_field(struct import *import, struct dump *dump, enum field field, char *value)
{
    struct port_info *info = &dump->info;
    uint64_t number = 0;
    dump->seen |= 1U << field;
    if (field < LID) {
        struct lanes *lanes = &info->lanes[field <= WIDTH_ACTIVE ? WIDTH : SPEED];
        bool may_be_none = field > SPEED_ACTIVE || scan_past(value, "Extended");
        unsigned mask = read_lanes(value, field);
        *(field % 3 == 0   ? &lanes->supported
          : field % 3 == 1 ? &lanes->enabled
                           : &lanes->active) |= mask;
        if (!mask && !may_be_none)
            import_lose_value(import);
    } else if (field == STATE) {
        info->state = parse_port_state(value);
    } else if (field == PHYSICAL) {
        info->physical = parse_physical_state(value);
    } else if (!parse_unsigned(value, &number)) {
        import_lose_value(import);
    } else if (field == LID) {
        info->lid = number <= MAX_UNICAST_LID ? number : 0;
    } else if (field == LOCAL_PORT) {
        dump->port = dump->port || number > MAX_PORT_NUMBER ? dump->port : number;
    } else {
        *(field == MTU ? &info->mtu : &info->mtu_cap) = read_mtu(number);
    }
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
    /* Further down a thread, the same dump comes again. */
    for (size_t i = 0; dump->line && import->dumps.count == 2 && i < import->dumps.count; i++)
        if (port_info_equal(&import->dumps.items[i], &dump->info))
            dump->line = 0;
    if (dump->line && import->dumps.count == 2)
        return text_file_fail(&import->file,
                              "a third PortInfo dump, from line %ld; give just a link's two ends",
                              dump->line);
    if (dump->line) {
        VECTOR_ADD(&import->dumps, dump->info);
        VECTOR_ADD(&import->dumped_ports, GREATER(dump->port, 1));
    }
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
        if (port && scan_decimal(&port, MAX_PORT_NUMBER, &number))
            dump.port = number;
        if (field >= 0)
            take_field(import, &dump, field, trim(line));
    }
    return ok && finish(import, &dump);
}

bool import_join_dumps(struct import *import)
{
    struct port_key keys[2] = {0};
    if (import->dumps.count && import->frames.count)
        return fail_with(import->file.problem,
                         "%s: smpquery dumps have no GUID, so they cannot be matched with this "
                         "file; load them apart",
                         import->frames.items[0]->path);
    struct frame *frame = import->dumps.count ? import_frame(import) : NULL;
    for (size_t i = 0; i < import->dumps.count; i++) {
        keys[i] = (struct port_key){i + 1, import->dumped_ports.items[i]};
        import_add_node(import, frame, keys[i].guid, &(struct node_info){0},
                        i ? "second end" : "first end");
        import_add(import, frame,
                   &(struct reading){READING_PORT, 0, keys[i], .port = import->dumps.items[i]});
    }
    return import->dumps.count < 2 ||
           import_add(import, frame, &(struct reading){READING_LINK, 0, keys[0], .peer = keys[1]});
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

const struct file_kind portinfo_file = {recognises, read_dumps};
