/*
 * ibqueryerrors, with its messages or without. It lists only the counters that are not zero, and
 * omitted_counters.c supplies the rest.
 */
#include "base/scan.h"
#include "probe/import/counters/printed_counters.h"
#include "probe/import/links/link_list.h"

#include <stdlib.h>
#include <string.h>

struct sum {
    struct link_end node;
    struct counter_sample counters;
};

/* All of this begins afresh with each run. */
struct run {
    struct snapshot *snapshot; /* NULL until a line has needed it */
    struct error_run facts;
    struct link_end heading, last_port;
    link_row_list links;
    VECTOR(struct sum) sums; /* that no row of their switch has followed */
    struct u64_map counted;  /* a set of ports */
    struct u64_map failed;   /* from a LID to the link_end of a node that did not answer */
    uint64_t rows, bad_ports, named_failures;
    bool has_summary, has_suppressed, lists_data, is_damaged;
};

struct reader {
    struct import *import;
    struct run run;
    struct snapshot *failed_nodes;
    VECTOR(char) broken_line; /* the start of a line into which a message was written */
};

static struct snapshot *snapshot_of(struct reader *reader)
{
    if (!reader->run.snapshot)
        reader->run.snapshot = import_snapshot(reader->import);
    reader->run.snapshot->is_excerpt = true;
    return reader->run.snapshot;
}

/* A node that no row leads to is known by its LID, so that a topology can tell which it is. */
static void add_failed_node(struct reader *reader, const struct link_end *node)
{
    bool is_switch = !node->port || node->port > MOST_ADAPTER_PORTS ||
                     node_type_by_name(node->name) == NODE_SWITCH;
    struct node_info info = {.type = is_switch ? NODE_SWITCH : NODE_CA};
    struct port_key key = {node->guid, is_switch ? 0 : node->port};
    if (!key.guid)
        key.guid = import_lid_guid(reader->import, node->lid);
    if (!reader->failed_nodes)
        reader->failed_nodes = import_snapshot(reader->import);
    struct snapshot *snapshot = reader->failed_nodes;
    snapshot->is_low_priority = snapshot->is_excerpt = true;
    import_add_node(reader->import, snapshot, key.guid, &info, node->name);
    import_add(reader->import, snapshot,
               &(struct reading){READING_PORT, 0, key, .port = {.lid = node->lid}});
    import_add(reader->import, snapshot,
               &(struct reading){READING_AGENT, 0, key, .answers = false});
}

static void add_failed_nodes(struct reader *reader)
{
    struct u64_map *failed = &reader->run.failed;
    FOR_EACH (row, &reader->run.links) {
        struct link_end *far = u64_map_get(failed, row->far.lid);
        if (far)
            far->guid = row->far.guid;
    }
    for (size_t slot = 0; slot < failed->capacity; slot++)
        if (failed->slots[slot].value)
            add_failed_node(reader, failed->slots[slot].value);
    u64_map_free_with_values(failed);
}

static void report_gaps(struct import *import, const struct run *run)
{
    if (run->facts.failures > run->named_failures)
        import_unjudged(import,
                        text_of("ibqueryerrors got no answer to %s, so the errors of some nodes "
                                "are unknown.",
                                text_count(run->facts.failures, "counter request").s)
                            .s,
                        "Run it with 2>&1: its messages name those nodes.");
    if (run->rows < run->bad_ports)
        import_unjudged(
            import,
            text_of("ibqueryerrors found errors on %s, and the file has the rows of %s.",
                    text_count(run->bad_ports, "port").s, text_grouped(run->rows).s)
                .s,
            "Load all of its output.");
    FOR_EACH (sum, &run->sums)
        if (!run->facts.is_whole)
            report_sum(import, sum->node.is_named ? sum->node.name : text_guid(sum->node.guid).s,
                       &sum->counters, "Load the rows of its ports too, which follow that line.");
}

static void end_run(struct reader *reader)
{
    struct run *run = &reader->run;
    struct snapshot *snapshot = run->snapshot;
    run->facts.lists_errors = !run->lists_data && (run->rows || run->facts.nodes);
    run->facts.is_whole = run->facts.lists_errors && run->facts.nodes && run->has_suppressed &&
                          run->rows >= run->bad_ports && !run->is_damaged;
    report_gaps(reader->import, run);
    if (snapshot) {
        link_list_add(reader->import, snapshot, &run->links);
        snapshot->error_run = run->facts;
        snapshot->is_judgeable |= run->sums.count > 0;
    }
    if (snapshot && run->facts.lists_errors && run->facts.nodes) {
        snapshot->is_judgeable = snapshot->has_counters = true;
        snapshot->counters_digest = DIGEST(snapshot->counters_digest, run->facts.ports);
    }
    add_failed_nodes(reader);
    free(run->links.items);
    free(run->sums.items);
    u64_map_free(&run->counted);
    *run = (struct run){0};
}

/* A row that comes after a summary, or a second time, begins a later run. */
static void begin_later_run(struct reader *reader)
{
    struct run earlier = reader->run;
    end_run(reader);
    reader->run.heading = earlier.heading;
    reader->run.lists_data = earlier.lists_data;
}

/* Errors for 0x... "switch"   Errors for "adapter"   Data Counters for 0x... "either" */
static bool parse_heading(struct reader *reader, char *at)
{
    struct link_end node = {0};
    bool is_of_data = scan_word(&at, "Data Counters for");
    if (!is_of_data && !scan_word(&at, "Errors for"))
        return false;
    scan_guid(&at, &node.guid);
    if (!link_end_scan_name(&at, at + strlen(at), &node))
        return false;
    if (reader->run.has_summary || (reader->run.rows && reader->run.lists_data != is_of_data))
        end_run(reader);
    node.type = node.guid ? node_type_by_name(node.name) : NODE_CA;
    if (!node.type && !is_of_data)
        node.type = NODE_SWITCH;
    reader->run.heading = node;
    reader->run.lists_data = is_of_data;
    return true;
}

/* A filter may have left a row under another node's heading. */
static struct link_end owner_of(struct run *run, uint64_t guid, uint8_t port)
{
    struct link_end *heading = &run->heading;
    bool is_under_it =
        heading->guid ? heading->guid == guid : port > heading->port && port <= MOST_ADAPTER_PORTS;
    if (!is_under_it)
        *heading = (struct link_end){0};
    heading->port = port;
    struct link_end owner = *heading;
    owner.guid = guid;
    if (!port || port > MOST_ADAPTER_PORTS)
        owner.type = NODE_SWITCH;
    return owner;
}

struct row {
    uint64_t guid, port;
    struct counter_sample counters;
    uint64_t causes[HOQ_DISCARDS + 1];
    bool has_counters, is_damaged;
};

/* "[SymbolErrorCounter == 65535 (63.999K)]" */
static bool scan_item(char **at, struct row *row)
{
    uint64_t value;
    if (!scan_word(at, "["))
        return false;
    struct text name = text_of("%.*s", (int)strcspn(*at, "=]"), *at);
    *at += name.length;
    if (!scan_word(at, "==") || !scan_decimal(at, UINT64_MAX, &value))
        return false;
    if (scan_word(at, "("))
        *at += strcspn(*at, "[]");
    int counter = printed_counter(name.s), cause = printed_cause(name.s);
    if (!scan_word(at, "]") || (counter < 0 && cause < 0))
        return false;
    if (counter < 0)
        row->causes[cause] = value;
    else
        put_listed_counter(&row->counters, counter, value);
    row->has_counters |= counter >= 0;
    return true;
}

/* GUID 0x... port 2: [...] [...] */
static bool scan_row(char *at, struct row *row)
{
    if (!scan_word(&at, "GUID") || !scan_guid(&at, &row->guid) || !scan_word(&at, "port"))
        return false;
    row->port = ALL_PORTS;
    if (!scan_word(&at, "ALL") && !scan_decimal(&at, MAX_PORT_NUMBER, &row->port))
        return false;
    row->is_damaged = !strchr(at, '[');
    while ((at = strchr(at, '[')))
        row->is_damaged |= !scan_item(&at, row);
    return row->guid;
}

static void add_port(struct reader *reader, const struct link_end *owner, const struct row *row)
{
    struct snapshot *snapshot = snapshot_of(reader);
    struct port_key key = {owner->guid, owner->port};
    import_add_node(reader->import, snapshot, key.guid, &(struct node_info){.type = owner->type},
                    owner->name);
    for (int id = LOCAL_PHYSICAL_ERRORS; id <= HOQ_DISCARDS; id++)
        if (row->causes[id])
            import_add_whole(reader->import, snapshot, key, id, row->causes[id]);
    if (row->has_counters)
        import_add(reader->import, snapshot,
                   &(struct reading){READING_COUNTERS, 0, key, .counters = row->counters});
}

static bool parse_row(struct reader *reader, char *line)
{
    struct run *run = &reader->run;
    struct row row = {0};
    if (!scan_row(line, &row))
        return false;
    uint64_t digest = DIGEST(row.guid, row.port);
    if (run->has_summary || (row.has_counters && u64_map_get(&run->counted, digest)))
        begin_later_run(reader);
    u64_map_put(&run->counted, digest, reader);
    if (row.is_damaged)
        import_skip_line(reader->import);
    run->is_damaged |= row.is_damaged;
    run->last_port = owner_of(run, row.guid, row.port);
    snapshot_of(reader);
    if (row.port == ALL_PORTS) {
        VECTOR_ADD(&run->sums, (struct sum){run->last_port, row.counters});
        return true;
    }
    if (run->sums.count && run->sums.items[run->sums.count - 1].node.guid == row.guid)
        run->sums.count--;
    run->rows++;
    /* A switch's port 0 is its own processor, and has no link. */
    if (row.port)
        add_port(reader, &run->last_port, &row);
    return true;
}

static bool parse_link(struct reader *reader, char *at)
{
    struct run *run = &reader->run;
    uint64_t lid, port;
    if (!scan_word(&at, "Link info:"))
        return false;
    char *rest = at;
    if (scan_decimal(&rest, UINT16_MAX, &lid) && scan_decimal(&rest, MAX_PORT_NUMBER, &port) &&
        !port)
        return true;
    snapshot_of(reader);
    struct link_row *row = link_list_take(reader->import, &run->links, at);
    if (row && row->own.port == run->last_port.port) {
        run->last_port.lid = row->own.lid;
        row->own = run->last_port;
    }
    run->last_port = (struct link_end){0};
    return true;
}

/* "[SymbolErrorCounter = 10][LinkDownedCounter = 10]" */
static void parse_thresholds(struct run *run, char *at)
{
    while (scan_word(&at, "[")) {
        struct text name = text_of("%.*s", (int)strcspn(at, "=]"), at);
        int counter = printed_counter(name.s);
        uint64_t value;
        at += name.length;
        if (!scan_word(&at, "=") || !scan_decimal(&at, UINT64_MAX, &value) ||
            !scan_word(&at, "]")) {
            run->is_damaged = true;
            return;
        }
        if (counter >= 0 && counter < ERROR_COUNTER_COUNT)
            run->facts.threshold[counter] = value;
    }
}

static void parse_suppressed(struct run *run, char *names)
{
    run->has_suppressed = true;
    for (char *name; (name = strsep(&names, " \t,"));)
        if (printed_counter(name) >= 0)
            run->facts.suppressed |= COUNTER_BIT(printed_counter(name));
}

/* Reads a number if `words` follow it. */
static bool scan_count(char **at, const char *words, uint64_t *count)
{
    char *rest = *at;
    uint64_t number;
    if (!scan_decimal(&rest, UINT32_MAX, &number) || !scan_word(&rest, words))
        return false;
    *count = number;
    *at = rest;
    return true;
}

static bool scan_summary(char *at, uint64_t *nodes)
{
    at += strspn(at, "# \t");
    return scan_word(&at, "Summary:") && scan_count(&at, "nodes checked", nodes);
}

static bool parse_summary(struct reader *reader, char *at)
{
    struct run *run = &reader->run;
    uint64_t nodes;
    at += strspn(at, "# \t");
    if (scan_summary(at, &nodes)) {
        if (run->has_summary)
            end_run(reader);
        snapshot_of(reader);
        run->has_summary = true;
        run->facts.nodes = nodes;
        run->bad_ports = !scan_past(at, ", 0 bad");
    } else if (scan_count(&at, "ports checked,", &run->facts.ports)) {
        scan_count(&at, "ports have", &run->bad_ports);
    } else if (scan_word(&at, "Thresholds:")) {
        parse_thresholds(run, at);
    } else if (scan_word(&at, "Suppressed:")) {
        parse_suppressed(run, at);
    } else if (scan_word(&at, "Suppressing:")) {
        end_run(reader); /* Old versions begin with this line. */
        parse_suppressed(run, at);
    } else {
        return scan_count(&at, "PMA query failures", &run->facts.failures);
    }
    return true;
}

static char *past_failure(char *line)
{
    return scan_past(line, "ibwarn:") ? scan_past(line, " query failed on ") : NULL;
}

/* ibwarn: [500] print_errors: IB_GSI_PORT_COUNTERS query failed on NAME, Lid 13 port 1 */
static bool parse_failure(struct reader *reader, char *line)
{
    char *name = past_failure(line), *at = name ? strrchr(name, ',') : NULL;
    uint64_t lid, port;
    if (!name)
        return false;
    if (reader->run.has_summary)
        end_run(reader);
    reader->run.named_failures++;
    /* Many nodes lack the causes that --details asks for. */
    if (scan_past(line, "Details query failed"))
        return true;
    if (at)
        *at++ = '\0';
    if (!at || !scan_word(&at, "Lid") || !scan_decimal(&at, MAX_UNICAST_LID, &lid) ||
        !(at = scan_past(at, " port")) || !scan_decimal(&at, ALL_PORTS, &port)) {
        import_unjudged(reader->import, "ibqueryerrors could not ask a node that has no LID.",
                        "See with iblinkinfo which port is not Active, or does not answer.");
        return true;
    }
    reader->run.facts.failed_lids = DIGEST(reader->run.facts.failed_lids, lid);
    struct link_end node = {.lid = lid, .port = port};
    text_copy(node.name, sizeof node.name, name);
    if (lid && !u64_map_get(&reader->run.failed, lid))
        u64_map_put(&reader->run.failed, lid, duplicate(&node, sizeof node));
    return true;
}

static bool clears_errors(const char *command)
{
    struct text words = text_of("%.*s", (int)strcspn(command, "|;>"), command);
    for (char *rest = words.s, *word; (word = strsep(&rest, " \t"));)
        if (!strcmp(word, "--clear-errors") ||
            (word[0] == '-' && !word[1 + strspn(word + 1, "cKkrR")] && strchr(word, 'k')))
            return true;
    return false;
}

static void parse_line(struct reader *reader, char *line)
{
    const char *command = *line == '#' && line[1] == '#' ? NULL : prompt_command(line);
    if (command && strstr(command, "ibqueryerrors")) {
        end_run(reader);
        reader->run.facts.clears = clears_errors(command);
    } else if (!strcmp(line, "--")) {
        reader->run.heading = reader->run.last_port = (struct link_end){0};
    } else if (!parse_row(reader, line) && !parse_link(reader, line) &&
               !parse_heading(reader, line) && !parse_summary(reader, line) && !command &&
               (after_prefix(line, "GUID 0x") || (strstr(line, "== ") && strchr(line, ']')))) {
        import_skip_line(reader->import);
        reader->run.is_damaged = true;
    }
}

static void append(struct reader *reader, const char *text, size_t length)
{
    VECTOR_RESERVE(&reader->broken_line, reader->broken_line.count + length + 1);
    memcpy(reader->broken_line.items + reader->broken_line.count, text, length);
    reader->broken_line.items[reader->broken_line.count += length] = '\0';
}

/* Rows are buffered and messages are not, so with 2>&1 a message lands in the middle of a row. */
static void take_line(struct reader *reader, char *line)
{
    char *message = strcasestr(line, "ibwarn: [");
    if (message) {
        append(reader, line, message - line);
        parse_failure(reader, message);
    } else if (reader->broken_line.count) {
        append(reader, line, strlen(line));
        reader->broken_line.count = 0;
        parse_line(reader, trim(reader->broken_line.items));
    } else {
        parse_line(reader, trim(line));
    }
}

static bool read_runs(struct import *import)
{
    struct reader reader = {import};
    for (char *line; (line = text_file_next(&import->file));)
        take_line(&reader, line);
    if (reader.broken_line.count)
        parse_line(&reader, trim(reader.broken_line.items));
    end_run(&reader);
    free(reader.broken_line.items);
    return true;
}

static bool recognises(char *line, long number)
{
    char *at = line;
    return (scan_word(&at, "GUID 0x") && scan_past(at, "port") && strstr(at, "==")) ||
           scan_word(&at, "Link info:") || scan_summary(line, &(uint64_t){0}) || past_failure(line);
}

static const char *const rows[] = {
    "GUID 0x%x port {%d|ALL}:{ [%w == %d{ (%f{%w|})|}]}*",
    "{Errors|Data Counters} for {0x%x |}\"%s\"",
    "ibwarn: [%d] %w: %w query failed on %s, Lid %d port %d",
    "## Summary: %d nodes checked, %d bad nodes found",
    "## %d ports checked, %d ports have errors beyond threshold",
    "## Thresholds:{~[%w = %d]}*",
    "## Suppressed:{ {Port|Symbol|Link|Local|Excessive|VL15|QP1}%w}*",
    NULL};

const struct file_kind ibqueryerrors_file = {recognises, read_runs, .is_printed = true,
                                             .rows = rows};
