/* Reads the output of ibstat, ibstatus and ibv_devinfo, whole or as grep has left it. */
#include "probe/import/adapters/adapter_text.h"

#include "base/scan.h"

#include <string.h>

static const struct adapter_dialect *const dialects[] = {&ibstat_dialect, &ibstatus_dialect,
                                                         &ibv_devinfo_dialect};

struct reader {
    struct import *import;
    /* Ports without a heading count only if none has one, since prose quotes such lines too. */
    struct pasted_hosts named, nameless;
    size_t nameless_count;
    bool has_interfaces;     /* ibdev2netdev's output was seen */
    struct pasted_port port; /* Its dialect is NULL outside an adapter. */
    uint32_t fields_seen;    /* a bit for each of the port's */
    bool is_numbered, is_nameless;
};

/* Gives the value if the line is the field's. Other tools put blanks before such a colon. */
static char *value_of(char *line, const struct adapter_field *field)
{
    line += strspn(line, " \t*");
    char *value = after_prefix(line, field->name);
    return value && *value == ':' ? value + 1 + strspn(value + 1, " \t") : NULL;
}

static bool scan_heading(char *line, struct pasted_port *port)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        *port = (struct pasted_port){.dialect = dialects[i]};
        if (dialects[i]->scan_heading(line, port))
            return true;
    }
    return false;
}

/* Each dialect spells a port's state in its own way, so that line alone tells which it is. */
static const struct adapter_dialect *dialect_of_state(char *line)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        for (const struct adapter_field *field = dialects[i]->fields; field->name; field++) {
            char *value = field->place == PORT_STATE_FIELD ? value_of(line, field) : NULL;
            if (value && field->parse(value, &(struct pasted_port){0}))
                return dialects[i];
        }
    }
    return NULL;
}

/* ibdev2netdev prints "mlx5_0 port 1 ==> ib0 (Up)". */
static bool is_interface(char *line)
{
    char *rest = strstr(line, "==>");
    return rest && strcasestr(line, " port ") &&
           (strcasestr(rest, "(Up)") || strcasestr(rest, "(Down)"));
}

static bool end_port(struct reader *reader)
{
    struct pasted_port *port = &reader->port;
    struct pasted_hosts *hosts = reader->is_nameless ? &reader->nameless : &reader->named;
    return !port->dialect || pasted_hosts_add(hosts, reader->import, port);
}

static bool end_adapter(struct reader *reader)
{
    bool ok = end_port(reader);
    reader->port.dialect = NULL;
    return ok;
}

static bool begin_adapter(struct reader *reader, const struct pasted_port *port, bool is_nameless)
{
    bool ok = end_port(reader);
    reader->port = *port;
    reader->port.line = reader->import->file.line;
    reader->fields_seen = 0;
    reader->is_numbered = port->number;
    reader->is_nameless = is_nameless;
    return ok;
}

static bool begin_nameless(struct reader *reader, const struct adapter_dialect *dialect)
{
    struct pasted_port port = {.dialect = dialect, .number = 1};
    text_copy(port.adapter, sizeof port.adapter, text_of("adapter%zu", ++reader->nameless_count).s);
    return begin_adapter(reader, &port, true);
}

static bool begin_port(struct reader *reader, unsigned number)
{
    struct pasted_port *port = &reader->port;
    bool ok = !port->number || end_port(reader);
    memset(&port->info, 0, sizeof *port - offsetof(struct pasted_port, info));
    port->number = MIN(number, MAX_PORT_NUMBER);
    port->line = reader->import->file.line;
    reader->fields_seen = 0;
    return ok;
}

/* A field that comes again begins the next port, where grep has taken the ports' numbers away. */
static bool read_field(struct reader *reader, const struct adapter_field *field, char *value)
{
    struct pasted_port *port = &reader->port;
    uint32_t bit = 1U << (field - port->dialect->fields);
    bool is_repeated = reader->fields_seen & bit;
    if (field->place == ADAPTER_FIELD)
        return port->number ? end_adapter(reader) : field->parse(value, port);
    if (is_repeated && reader->is_numbered)
        return end_adapter(reader);
    if ((is_repeated || !port->number) && !begin_port(reader, port->number + 1))
        return false;
    reader->fields_seen |= bit;
    if (!field->parse(value, port))
        import_lose_value(reader->import);
    return true;
}

static bool read_within_adapter(struct reader *reader, char *line)
{
    const struct adapter_dialect *dialect = reader->port.dialect;
    uint64_t number;
    if (!reader->is_nameless && dialect->scan_port && dialect->scan_port(line, &number) && number) {
        reader->is_numbered = true;
        return begin_port(reader, number);
    }
    for (const struct adapter_field *field = dialect->fields; field->name; field++) {
        char *value = value_of(line, field);
        if (value)
            return read_field(reader, field, value);
    }
    return true;
}

/* ibstat stops at an adapter that it cannot read. */
static void note_failure(struct import *import, char *line)
{
    struct pasted_port port;
    char *name = scan_past(line, "stat of IB device");
    if (name && scan_adapter_name(&name, &port))
        import_unjudged(import,
                        text_of("ibstat failed at %s, and did not come to the adapters after it.",
                                import_adapter_name(import, port.adapter).s)
                            .s,
                        "Look for that adapter in the kernel log. ibstatus shows the others.");
}

static bool read_line(struct reader *reader, char *line)
{
    struct pasted_port heading;
    if (prompt_command(line))
        return end_adapter(reader);
    if (scan_heading(line, &heading))
        return begin_adapter(reader, &heading, false);
    reader->has_interfaces |= is_interface(line);
    note_failure(reader->import, line);
    const struct adapter_dialect *dialect = dialect_of_state(line);
    if (dialect && (!reader->port.dialect || reader->is_nameless) &&
        !begin_nameless(reader, dialect))
        return false;
    return !reader->port.dialect || read_within_adapter(reader, line);
}

static bool read_adapters(struct import *import)
{
    struct reader reader = {import};
    bool ok = true;
    for (char *line; ok && (line = text_file_next(&import->file));)
        ok = read_line(&reader, line);
    ok = ok && end_adapter(&reader);
    struct pasted_hosts *hosts = reader.named.hosts.count ? &reader.named : &reader.nameless;
    if (ok && !hosts->hosts.count && reader.has_interfaces)
        ok = text_file_fail(&import->file,
                            "ibdev2netdev's Up and Down are those of network interfaces, and say "
                            "nothing of the links; load the output of ibstat");
    ok = ok && pasted_hosts_emit(hosts, import);
    pasted_hosts_release(&reader.named);
    pasted_hosts_release(&reader.nameless);
    return ok;
}

static bool recognises(char *line, long number)
{
    return scan_heading(line, &(struct pasted_port){0}) || dialect_of_state(line) ||
           is_interface(line);
}

static const char *const rows[] = {"default gid: %x:%x:%x:%x:%x:%x:%x:%x",
                                   "Infiniband device '%s' port %d status:",
                                   "{Node|Port|System image} GUID: 0x%x",
                                   "{node|sys_image}_guid: %x:%x:%x:%x",
                                   "{rate|active_speed}: %f {Gb/sec|Gbps} (%s)",
                                   "{{phys_|}state|active_width}: %w (%d)",
                                   "{fw_ver|Firmware version}: %f",
                                   "link_layer: {InfiniBand|Ethernet}",
                                   NULL};

const struct file_kind adapters_file = {recognises, read_adapters, .is_printed = true,
                                        .is_often_aside = true, .rows = rows};
