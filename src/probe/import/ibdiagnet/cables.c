/* ibdiagnet2.cables: for each port, a line that names it and then "Name: value" lines. */
#include "base/scan.h"
#include "probe/import/ibdiagnet/module_fields.h"

#include <string.h>

/* "Port=7 Lid=0x0018 GUID=0x0002c90300001234 Port Name=leaf01/U1/P1/4/1" */
static bool read_heading(char *line, struct port_key *key, const char **panel)
{
    uint64_t port, lid;
    if (!scan_word(&line, "Port=") || !scan_decimal(&line, MAX_PORT_NUMBER, &port) ||
        !scan_word(&line, "Lid=") || !scan_hex(&line, &lid) || !scan_word(&line, "GUID=") ||
        !scan_hex(&line, &key->guid))
        return false;
    key->port = (uint8_t)port;
    *panel = "";
    for (char *rest = line; (rest = scan_past(rest, "/P"));)
        *panel = strchr(rest, '/') && !rest[strspn(rest, "0123456789/")] ? rest : *panel;
    return key->guid && port;
}

static void parse_field(struct import *import, struct module_fields *module, char *line)
{
    char *value = strchr(line, ':');
    if (!value)
        return;
    /* A last line with no ending may have been cut inside its number. */
    if (import->file.cut_line && strcasestr(line, "Thresh")) {
        import_skip_line(import);
        return;
    }
    *value++ = '\0';
    module_fields_put(import, module, line, value);
}

static bool read_cables(struct import *import)
{
    struct snapshot *snapshot = import_snapshot(import);
    struct module_fields module = {.is_complete = true};
    struct port_key key = {0};
    const char *panel;
    bool ok = true;
    module_fields_init(&module);
    snapshot->is_low_priority = snapshot->needs_topology = true;
    for (char *line; ok && (line = text_file_next(&import->file));) {
        if (!after_prefix(line, "Port=")) {
            parse_field(import, &module, line);
            continue;
        }
        ok = module_fields_end(import, snapshot, key, &module);
        if (!read_heading(line, &key, &panel)) {
            key = (struct port_key){0};
            import_skip_line(import);
            continue;
        }
        ok = ok && (!*panel || import_add_text(import, snapshot, key, PANEL_LABEL, panel));
    }
    return module_fields_end(import, snapshot, key, &module) && ok;
}

static bool recognises(char *line, long number)
{
    const char *panel;
    return read_heading(line, &(struct port_key){0}, &panel);
}

static const char *const rows[] = {"Port=%d Lid=0x%x GUID=0x%x Port Name={%w{/|-|.|;|:}}*P%d{/%d}*",
                                   NULL};

const struct file_kind cables_file = {recognises, read_cables, .rows = rows};
