/* perfquery's output: plain, -x, -a, -l, -E and -D. It knows a node only by its LID. */
#include "base/scan.h"
#include "probe/import/counters/printed_counters.h"

#include <stdlib.h>

enum { MOST_PORTS = 4096 };

enum block_kind { NARROW_BLOCK, WIDE_BLOCK, ERROR_CAUSES, DISCARD_CAUSES, BLOCK_KIND_COUNT };

static const char *const headings[BLOCK_KIND_COUNT] = {
    "Port counters:",
    "Port extended counters:",
    "PortRcvErrorDetails counters:",
    "PortXmitDiscardDetails counters:",
};

struct asked_port {
    uint16_t lid;
    uint8_t number;
    unsigned blocks; /* a bit for each kind that has come */
    struct counter_sample counters;
};

/* The ports of one moment. A block that comes a second time begins the next. */
struct frame {
    struct snapshot *snapshot; /* NULL until its first block */
    VECTOR(struct asked_port) ports;
};

struct reader {
    struct import *import;
    struct frame totals, causes;
    struct asked_port *port; /* that lines now go to; NULL outside a block */
    enum block_kind kind;
    bool ok;
};

static struct port_key key_of(struct import *import, const struct asked_port *port)
{
    return (struct port_key){import_lid_guid(import, port->lid), port->number};
}

static bool has_single_ports(const struct frame *frame, uint16_t lid)
{
    FOR_EACH (port, &frame->ports)
        if (port->lid == lid && port->number && port->number != ALL_PORTS)
            return true;
    return false;
}

/* Neither a sum nor a switch's port 0 is a link. Each is judged only if no link's port is given. */
static void add_whole_node(struct import *import, const struct frame *frame,
                           const struct asked_port *port)
{
    struct text name = import_lid_name(port->lid);
    struct text advice =
        text_of("Load the output of perfquery -l %u, which has each port.", port->lid);
    if (has_single_ports(frame, port->lid))
        return;
    frame->snapshot->is_judgeable = true;
    if (port->number == ALL_PORTS)
        report_sum(import, name.s, &port->counters, advice.s);
    else
        import_unjudged(
            import, text_of("Port 0 of %s is the switch itself, and no link.", name.s).s, advice.s);
}

static void end_frame(struct reader *reader, struct frame *frame)
{
    struct import *import = reader->import;
    FOR_EACH (port, &frame->ports) {
        if (!port->counters.narrow.present && !port->counters.wide.present)
            import_unjudged(import,
                            text_of("LID %u/%u has a heading of perfquery's and no counter.",
                                    port->lid, port->number)
                                .s,
                            "Load all that perfquery prints.");
        if (!port->number || port->number == ALL_PORTS) {
            add_whole_node(import, frame, port);
            continue;
        }
        struct reading sample = {READING_COUNTERS, 0, key_of(import, port),
                                 .counters = port->counters};
        import->has_counter_columns = true;
        import_add_node(import, frame->snapshot, sample.key.guid, &(struct node_info){0},
                        import_lid_name(port->lid).s);
        import_add(import, frame->snapshot, &sample);
    }
    frame->ports.count = 0;
    frame->snapshot = NULL;
}

static struct asked_port *find_port(struct frame *frame, uint16_t lid, uint8_t number)
{
    FOR_EACH (port, &frame->ports)
        if (port->lid == lid && port->number == number)
            return port;
    return NULL;
}

/* "# Port counters: Lid 2 port 2" */
static char *scan_heading(char *line, enum block_kind *kind)
{
    for (*kind = 0; *kind < BLOCK_KIND_COUNT; ++*kind) {
        char *rest = scan_past(line, headings[*kind]);
        if (rest && (*line == '#' || scan_past(rest, "Lid ")))
            return rest;
    }
    return NULL;
}

static void begin_block(struct reader *reader, char *at)
{
    struct frame *frame = reader->kind < ERROR_CAUSES ? &reader->totals : &reader->causes;
    uint64_t lid, number;
    if (!scan_word(&at, "Lid") || !scan_decimal(&at, MAX_UNICAST_LID, &lid) ||
        !(at = scan_past(at, "port")) || !scan_decimal(&at, ALL_PORTS, &number)) {
        import_skip_line(reader->import);
        return;
    }
    const struct asked_port *known = find_port(frame, lid, number);
    if (known && known->blocks & 1U << reader->kind)
        end_frame(reader, frame);
    if (!frame->snapshot)
        frame->snapshot = import_snapshot(reader->import);
    frame->snapshot->is_low_priority = true;
    frame->snapshot->is_stand_in = frame == &reader->causes;
    if (!find_port(frame, lid, number))
        VECTOR_ADD(&frame->ports, (struct asked_port){lid, number});
    reader->port = find_port(frame, lid, number);
    reader->port->blocks |= 1U << reader->kind;
    if (frame->ports.count > MOST_PORTS)
        reader->ok = text_file_fail(
            &reader->import->file, "more than the limit of %d ports; use ibqueryerrors for so many",
            MOST_PORTS);
}

/* Each of these counters is the sum of its causes. */
static enum counter counter_of_cause(enum attribute cause)
{
    if (cause >= INACTIVE_DISCARDS)
        return XMIT_DISCARDS;
    return cause >= DLID_MAPPING_ERRORS ? RCV_RELAY_ERRORS : RCV_ERRORS;
}

static void add_cause(struct reader *reader, enum attribute cause, uint64_t value)
{
    struct asked_port *port = reader->port;
    enum counter counter = counter_of_cause(cause);
    port->counters.narrow.present |= COUNTER_BIT(counter);
    port->counters.narrow.value[counter] += MIN(value, UINT32_MAX);
    if (port->number && port->number != ALL_PORTS)
        import_add_whole(reader->import, reader->causes.snapshot, key_of(reader->import, port),
                         cause, value);
}

static void parse_value(struct reader *reader, char *line)
{
    const char *name = scan_named_value(&line);
    bool is_cause = reader->kind >= ERROR_CAUSES;
    uint64_t value;
    if (!name || !reader->port)
        return;
    int id = is_cause ? printed_cause(name) : printed_counter(name);
    if (id < 0)
        return;
    reader->import->may_be_cut = reader->import->file.cut_line;
    struct counter_sample *sample = &reader->port->counters;
    struct counter_bank *bank = reader->kind == WIDE_BLOCK ? &sample->wide : &sample->narrow;
    if (!parse_unsigned(trim(line), &value)) {
        import_lose_value(reader->import);
    } else if (is_cause) {
        add_cause(reader, id, value);
    } else if (bank->present & COUNTER_BIT(id)) {
        import_skip_line(reader->import); /* It is of a block that has lost its heading. */
    } else {
        bank->present |= COUNTER_BIT(id);
        bank->value[id] = value;
    }
}

/* Many nodes lack the optional attributes, of which the message says "cannot query". */
static bool is_failure(char *line)
{
    return scan_past(line, "perfquery: iberror: failed") && !scan_past(line, "cannot query");
}

static bool read_blocks(struct import *import)
{
    struct reader reader = {import, .ok = true};
    enum block_kind kind;
    for (char *line; reader.ok && (line = text_file_next(&import->file));) {
        char *heading = scan_heading(line, &kind);
        if (heading || (*line == '#' && scan_past(line, ": Lid ")))
            reader.port = NULL;
        if (heading) {
            reader.kind = kind;
            begin_block(&reader, heading);
        } else if (is_failure(line)) {
            import_unjudged(
                import, "A run of perfquery failed, so a port's counters are unknown.",
                "Check its LID and port; if they are right, that node does not answer.");
        } else {
            parse_value(&reader, line);
        }
    }
    end_frame(&reader, &reader.totals);
    end_frame(&reader, &reader.causes);
    free(reader.totals.ports.items);
    free(reader.causes.ports.items);
    return reader.ok;
}

static bool recognises(char *line, long number)
{
    return scan_heading(line, &(enum block_kind){0});
}

static const char *const rows[] = {
    "%w:%.{0x%x|%d}",
    "# {Port|Port extended|%w} counters: Lid %d port %d{ (CapMask: 0x%x{ CapMask2: 0x%x|})|}",
    NULL};

const struct file_kind perfquery_file = {recognises, read_blocks, .is_printed = true, .rows = rows};
