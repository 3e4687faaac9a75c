/*
 * iblinkinfo, in all its forms. A filter such as grep may have taken away any of its lines, so a
 * row belongs to the heading above it only if nothing speaks against that.
 */
#include "base/scan.h"
#include "probe/import/links/link_list.h"

#include <stdlib.h>
#include <string.h>

struct section {
    struct link_end node;
    size_t first_row, row_count;
};

/* "Switch: 0x... name:", "CA: name:" or "Router: name:" */
static bool scan_heading(char *at, struct link_end *node)
{
    *node = (struct link_end){.is_named = true};
    if (scan_word(&at, "Switch"))
        node->type = NODE_SWITCH;
    else if (scan_word(&at, "CA"))
        node->type = NODE_CA;
    else if (scan_word(&at, "Router"))
        node->type = NODE_ROUTER;
    bool has_colon = scan_word(&at, ":");
    char *name = at;
    if ((node->type == NODE_SWITCH || !has_colon) && !scan_guid(&name, &node->guid))
        return false;
    size_t length = strlen(name);
    if (length && name[length - 1] == ':')
        name[length - 1] = '\0';
    text_copy(node->name, sizeof node->name, trim(name));
    return node->type;
}

/* The set has each LID that a row leads to, alone and with its name. */
static struct u64_map far_ends_of(const link_row_list *rows)
{
    struct u64_map far_ends = {0};
    FOR_EACH (row, rows) {
        if (!row->far.lid)
            continue;
        u64_map_put(&far_ends, row->far.lid, row);
        u64_map_put(&far_ends, DIGEST(row->far.lid, name_digest(row->far.name)), row);
    }
    return far_ends;
}

/* grep for a switch's name leaves its heading, and under it the rows that lead to that switch. */
static bool all_lead_to_it(const struct section *section, const struct link_row *rows)
{
    for (size_t i = 0; i < section->row_count; i++)
        if (!rows[i].far.port || strcasecmp(rows[i].far.name, section->node.name) != 0)
            return false;
    return true;
}

/* A switch's rows have no GUID and one LID. An adapter's have its ports' GUIDs. */
static bool continues(const struct link_end *node, const struct link_end *previous,
                      const struct link_end *own)
{
    if (own->is_named || !node->guid == !own->guid)
        return false;
    if (previous && node->type == NODE_SWITCH && own->lid != previous->lid)
        return false;
    return !previous || own->port > previous->port || *own->label;
}

static void apply_heading(const struct section *section, struct link_row *rows,
                          const struct u64_map *far_ends)
{
    const struct link_end *node = &section->node;
    for (size_t i = 0; i < section->row_count; i++) {
        struct link_end *own = &rows[i].own;
        bool is_confirmed = u64_map_get(far_ends, DIGEST(own->lid, name_digest(node->name)));
        bool is_doubted =
            u64_map_get(far_ends, own->lid) || (!i && node->guid && all_lead_to_it(section, rows));
        if (!continues(node, i ? &rows[i - 1].own : NULL, own) || (is_doubted && !is_confirmed))
            return;
        own->guid |= node->guid;
        own->type = node->type;
        own->is_named = true;
        memcpy(own->name, node->name, sizeof own->name);
    }
}

/* The form of a row tells its node's type. The result is whether any row has no heading. */
static bool type_headless_rows(link_row_list *rows)
{
    bool has_any = false;
    FOR_EACH (row, rows) {
        if (row->own.is_named)
            continue;
        row->own.type = row->own.guid ? NODE_CA : NODE_SWITCH;
        has_any = true;
    }
    return has_any;
}

static bool is_of_ibqueryerrors(char *line)
{
    return scan_past(line, "Link info:");
}

static bool read_list(struct import *import)
{
    struct snapshot *snapshot = import_snapshot(import);
    VECTOR(struct section) sections = {0};
    link_row_list rows = {0};
    struct link_end node;
    for (char *line; (line = text_file_next(&import->file));) {
        if (is_of_ibqueryerrors(line) || prompt_command(line))
            continue;
        if (!looks_like_link_row(line) && scan_heading(line, &node))
            VECTOR_ADD(&sections, (struct section){node, rows.count});
        else if (looks_like_link_row(line) && link_list_take(import, &rows, line) && sections.count)
            sections.items[sections.count - 1].row_count++;
    }
    struct u64_map far_ends = far_ends_of(&rows);
    FOR_EACH (section, &sections)
        if (section->row_count)
            apply_heading(section, rows.items + section->first_row, &far_ends);
    snapshot->is_excerpt = type_headless_rows(&rows);
    link_list_add(import, snapshot, &rows);
    u64_map_free(&far_ends);
    free(sections.items);
    free(rows.items);
    return true;
}

static bool recognises(char *line, long number)
{
    return strstr(line, "==(") && strstr(line, ")==>") && strchr(line, '[') &&
           !is_of_ibqueryerrors(line) && !strstr(line, "<==(");
}

#define LID_AND_PORT "%d %d{/%d}*"
#define SIGNAL "%f Gbps{ (FDR10)|}"

/* The first is also that of the rows which ibqueryerrors prints with -r. */
static const char *const rows[] = {
    "{Link info:~|}{0x%x {\"%s\" |}|}" LID_AND_PORT "[%s] "
    "==(~{%dX {" SIGNAL "|undefined (%d)|Extended speed} |}%w/~%w){ (HOQ:%d VL_Stall:%d)|}==>"
    "~{0x%x |}{" LID_AND_PORT "|}[%s] \"%s\" (~{Could be {%dX|" SIGNAL "|FDR10 (%s)}~}*)",
    "{Switch: 0x%x|CA:} %s:{%s:|}", NULL};

const struct file_kind iblinkinfo_file = {recognises, read_list, .is_printed = true, .rows = rows};
