#include "ui/map/grid.h"

#include "core/model/names.h"

#include <stdlib.h>
#include <string.h>

enum { MARGIN = 1, GAP = 2, WIDEST_LABEL = 16, LEAST_PORT_CELLS = 8, LABELS_MEASURED = 64 };

/* How a section is drawn. */
struct scale {
    size_t members_a_cell;
    size_t parts_a_cell; /* all of them, once it is no longer worth telling them apart */
    int label_width;     /* with the blank after it */
};

static size_t divide_up(size_t count, size_t size)
{
    return size ? (count + size - 1) / size : 0;
}

static bool is_merged(const struct section *section, const struct scale *scale)
{
    return scale->parts_a_cell >= section->parts;
}

static struct text member_label(const struct section *section, size_t member)
{
    return section->of_hosts ? node_host_name(section->nodes[member])
                             : chassis_label(section->nodes[member]);
}

static struct scale finest_scale(const struct section *section, int width, bool merges_rails)
{
    bool by_rail = section->of_hosts && section->parts > 1 && !merges_rails;
    size_t longest = 0;
    for (size_t rail = 0; by_rail && rail < section->parts; rail++)
        longest = MAX(longest, strlen(section->rails[rail]));
    for (size_t member = 0; !by_rail && member < section->members;
         member += divide_up(section->members, LABELS_MEASURED))
        longest = MAX(longest, member_label(section, member).length);
    return (struct scale){1, section->of_hosts && !by_rail ? section->parts : 1,
                          MIN((int)longest, MIN(WIDEST_LABEL, width / 6)) + 1};
}

static size_t cells_a_line(const struct scale *scale, int width)
{
    return (size_t)MAX(width - MARGIN - scale->label_width, 1);
}

/* Switches that show their ports stand side by side, each with its label. 0 if none fits. */
static size_t switches_a_line(const struct section *section, const struct scale *scale, int width)
{
    return (size_t)MAX(width - MARGIN + GAP, 0) /
           (scale->label_width + divide_up(section->parts, scale->parts_a_cell) + GAP);
}

static size_t height_of(const struct section *section, const struct scale *scale, int width)
{
    size_t bands =
        divide_up(divide_up(section->members, scale->members_a_cell), cells_a_line(scale, width));
    if (is_merged(section, scale))
        return 1 + bands;
    if (section->of_hosts)
        return bands * (1 + section->parts);
    size_t abreast = switches_a_line(section, scale, width);
    return abreast ? 1 + divide_up(section->members, abreast) : SIZE_MAX / MOST_SECTIONS;
}

/* False if it is as small as it can be. */
static bool coarsen(const struct section *section, struct scale *scale, int width)
{
    size_t needed = divide_up(section->members, cells_a_line(scale, width));
    if (!section->of_hosts && !is_merged(section, scale))
        scale->parts_a_cell = section->parts > LEAST_PORT_CELLS * scale->parts_a_cell
                                  ? 2 * scale->parts_a_cell
                                  : section->parts;
    else if (scale->members_a_cell < needed)
        scale->members_a_cell = MIN(2 * scale->members_a_cell, needed);
    else
        return false;
    return true;
}

/* The tallest section gives way first. False if they cannot be made to fit. */
static bool fit(const struct sections *sections, struct scale *scales,
                const struct grid_request *request, bool merges_rails)
{
    for (size_t i = 0; i < sections->count; i++)
        scales[i] = finest_scale(&sections->items[i], request->width, merges_rails);
    for (;;) {
        size_t total = 0, tallest = 0, chosen = sections->count;
        for (size_t i = 0; i < sections->count; i++) {
            struct scale trial = scales[i];
            size_t height = height_of(&sections->items[i], &scales[i], request->width);
            total += height;
            if (height > tallest && coarsen(&sections->items[i], &trial, request->width)) {
                tallest = height;
                chosen = i;
            }
        }
        if (total <= (size_t)request->height || chosen == sections->count)
            return total <= (size_t)request->height;
        coarsen(&sections->items[chosen], &scales[chosen], request->width);
    }
}

static void add_line(struct grid *grid, const char *title)
{
    VECTOR_ADD(&grid->lines, (struct grid_line){.first = grid->strips.count});
    text_copy(grid->lines.items[grid->lines.count - 1].title, sizeof grid->lines.items->title,
              title);
}

static void add_strip(struct grid *grid, int column, const struct scale *scale, const char *label)
{
    VECTOR_ADD(&grid->strips,
               (struct strip){column, scale->label_width, .first = grid->cells.count});
    text_copy(grid->strips.items[grid->strips.count - 1].label, NAME_SIZE, label);
    grid->lines.items[grid->lines.count - 1].count++;
}

static void add_cell(struct grid *grid, const struct section *section, const struct scale *scale,
                     size_t member, size_t part)
{
    struct map_cell worst = {0};
    for (size_t m = member; m < MIN(member + scale->members_a_cell, section->members); m++)
        for (size_t p = part; p < MIN(part + scale->parts_a_cell, section->parts); p++)
            cell_absorb(&worst, section->cells[m * section->parts + p]);
    VECTOR_ADD(&grid->cells, worst);
    grid->strips.items[grid->strips.count - 1].count++;
}

static struct text title_of(const struct section *section, const struct scale *scale)
{
    bool merged = is_merged(section, scale);
    struct text title = section->of_hosts && merged ? text_of("hosts") : section->title;
    if (scale->members_a_cell > 1)
        text_add(&title, ", %zu a cell", scale->members_a_cell);
    else if (merged && !section->of_hosts)
        text_add(&title, ", a cell each");
    else if (!merged && scale->parts_a_cell > 1)
        text_add(&title, ", %zu ports a cell", scale->parts_a_cell);
    return title;
}

/* Members run along the line, and rails, unless they are merged, down. */
static void lay_out_bands(struct grid *grid, const struct section *section,
                          const struct scale *scale, int width)
{
    size_t cells = divide_up(section->members, scale->members_a_cell),
           bands = divide_up(cells, cells_a_line(scale, width));
    size_t members_a_band = divide_up(cells, bands) * scale->members_a_cell;
    bool merged = is_merged(section, scale);
    for (size_t first = 0; first < section->members; first += members_a_band) {
        size_t end = MIN(first + members_a_band, section->members);
        struct text title = title_of(section, scale);
        if (!merged && bands > 1)
            text_add(&title, ", from %s", member_label(section, first).s);
        if (!first || !merged)
            add_line(grid, title.s);
        for (size_t part = 0; part < section->parts; part += scale->parts_a_cell) {
            add_line(grid, "");
            add_strip(grid, MARGIN, scale,
                      merged ? member_label(section, first).s : section->rails[part]);
            for (size_t member = first; member < end; member += scale->members_a_cell)
                add_cell(grid, section, scale, member, part);
        }
    }
}

/* Names run down each column, as in a directory listing. */
static void lay_out_switches(struct grid *grid, const struct section *section,
                             const struct scale *scale, int width)
{
    size_t lines = divide_up(section->members, MAX(switches_a_line(section, scale, width), 1));
    int pitch = scale->label_width + (int)divide_up(section->parts, scale->parts_a_cell) + GAP;
    add_line(grid, title_of(section, scale).s);
    for (size_t line = 0; line < lines; line++) {
        add_line(grid, "");
        for (size_t member = line; member < section->members; member += lines) {
            add_strip(grid, MARGIN + (int)(member / lines) * pitch, scale,
                      member_label(section, member).s);
            for (size_t part = 0; part < section->parts; part += scale->parts_a_cell)
                add_cell(grid, section, scale, member, part);
        }
    }
}

struct grid grid_build(const struct view_state *view_state, const struct grid_request *request)
{
    struct grid grid = {&map_modes[request->mode], request->hosts_only};
    const struct sections *sections = sections_of(view_state, grid.mode, request->hosts_only);
    struct scale scales[MOST_SECTIONS];
    if (!fit(sections, scales, request, false))
        fit(sections, scales, request, true);
    for (size_t i = 0; i < sections->count; i++) {
        const struct section *section = &sections->items[i];
        (section->of_hosts || is_merged(section, &scales[i]) ? lay_out_bands : lay_out_switches)(
            &grid, section, &scales[i], request->width);
    }
    return grid;
}

void grid_release(struct grid *grid)
{
    free(grid->lines.items);
    free(grid->strips.items);
    free(grid->cells.items);
}
