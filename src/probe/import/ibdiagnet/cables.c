/* ibdiagnet2.cables: for each port, a line that names it and then "Name: value" lines. */
#include "base/scan.h"
#include "probe/import/ibdiagnet/module_fields.h"
#include "probe/import/ibdiagnet/port_heading.h"

#include <string.h>

/* The port "leaf01/U1/P1/4/1" has the label "1/4/1", and "leaf01/U1/P7" has none. */
static const char *panel_label(char *name)
{
    const char *label = "";
    while ((name = scan_past(name, "/P")))
        if (strchr(name, '/') && !name[strspn(name, "0123456789/")])
            label = name;
    return label;
}

static bool scan_heading(char *line, struct port_heading *heading)
{
    return port_heading_scan(line, heading) && heading->key.port;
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
    struct port_heading heading = {0};
    module_fields_init(&module);
    snapshot->is_low_priority = snapshot->needs_topology = true;
    for (char *line; (line = text_file_next(&import->file));) {
        if (!after_prefix(line, "Port=")) {
            parse_field(import, &module, line);
            continue;
        }
        module_fields_end(import, snapshot, heading.key, &module);
        if (!scan_heading(line, &heading)) {
            heading.key = (struct port_key){0};
            import_skip_line(import);
        } else if (*panel_label(heading.name)) {
            import_add_text(import, snapshot, heading.key, PANEL_LABEL, panel_label(heading.name));
        }
    }
    module_fields_end(import, snapshot, heading.key, &module);
    return true;
}

static bool recognises(char *line, long number)
{
    return scan_heading(line, &(struct port_heading){0});
}

static const char *const rows[] = {"Port=%d Lid=0x%x GUID=0x%x Port Name={%w{/|-|.|;|:}}*P%d{/%d}*",
                                   NULL};

const struct file_kind cables_file = {recognises, read_cables, .rows = rows};
