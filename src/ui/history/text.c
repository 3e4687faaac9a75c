/* The history as a page of 80 columns, with the most urgent first. */
#include "core/history/wording.h"
#include "ui/format.h"
#include "ui/history/history_report.h"

#include <string.h>

enum { WIDTH_OF_PAGE = 80, INDENT = 4, MOST_MARKS = 16, LISTED_SOUND_LINKS = 10 };
enum { DROPS_WIDTH = 6, ERRORS_WIDTH = 8, TREND_WIDTH = 9, ACTION_WIDTH = 6, GAP = 2 };
enum { WIDEST_HOST = 20, LONGEST_DAILY_PERIOD = 32 };

struct layout {
    size_t days_a_mark, marks;
    int marks_width, label_width;
};

/* A month still has a mark for each day, on a line of its own. */
static struct layout layout_of(const struct assessment *assessment)
{
    size_t days = assessment->days.count;
    struct layout layout = {days <= LONGEST_DAILY_PERIOD ? 1 : (days - 1) / MOST_MARKS + 1};
    layout.marks = (days - 1) / layout.days_a_mark + 1;
    layout.marks_width = layout.marks <= MOST_MARKS ? MAX((int)layout.marks, 4) : 0;
    layout.label_width = WIDTH_OF_PAGE - DROPS_WIDTH - ERRORS_WIDTH - TREND_WIDTH - ACTION_WIDTH -
                         2 * GAP - (layout.marks_width ? layout.marks_width + GAP : 0);
    return layout;
}

static void paragraph(struct page *page, int indent, const char *text)
{
    page_line(page);
    page_pad(page, indent);
    page_wrap(page, STYLE_PLAIN, text);
}

static void put_cells(struct page *page, const struct layout *layout, const char *const cells[6])
{
    page_line(page);
    page_cell(page, STYLE_PLAIN, layout->label_width, ALIGN_PORT, cells[0]);
    page_cell(page, STYLE_PLAIN, DROPS_WIDTH, ALIGN_RIGHT, cells[1]);
    page_cell(page, STYLE_PLAIN, ERRORS_WIDTH, ALIGN_RIGHT, cells[2]);
    if (layout->marks_width)
        page_put(page, STYLE_PLAIN, "%*s%-*s", GAP, "", layout->marks_width, cells[3]);
    page_put(page, STYLE_PLAIN, "%*s%-*s%*s%s", GAP, "", TREND_WIDTH, cells[4], GAP, "", cells[5]);
}

static struct text place_text(const struct page *page, const struct layout *layout,
                              const struct link_row *row)
{
    bool is_cut = page_text_width(page, row->near->label) > layout->label_width;
    struct text text = is_cut ? link_end_place(row->near) : link_end_location(row->near);
    text_join(&text, ", ", text_of("to %s", link_end_place(row->far).s).s);
    if (*row->serial)
        text_add(&text, "; serial %s", row->serial);
    if (row->earlier_serials.count)
        text_add(&text, " (was %s)", row->earlier_serials.items[row->earlier_serials.count - 1]);
    if (row->subnet->subnet[0])
        text_add(&text, "; %s", row->subnet->subnet);
    return text;
}

static void put_link(struct page *page, const struct assessment *assessment,
                     const struct layout *layout, const struct link_row *row)
{
    struct text drops = text_quantity((double)row->drops),
                errors = text_quantity((double)row->errors),
                marks = day_marks_text(assessment, row, layout->days_a_mark);
    if (row != assessment->links.items && row[-1].action != LINK_NONE)
        page_line(page);
    put_cells(page, layout,
              (const char *[]){row->near->label, drops.s, errors.s, marks.s, trend_name(row->trend),
                               link_action_name(row->action)});
    if (!layout->marks_width)
        paragraph(page, INDENT, text_of("days: %s", marks.s).s);
    paragraph(page, INDENT, place_text(page, layout, row).s);
    paragraph(page, INDENT, row->reason);
}

static void put_legend(struct page *page, const struct layout *layout)
{
    page_line(page);
    page_line(page);
    if (layout->days_a_mark == 1)
        page_put(page, STYLE_PLAIN, "Days, today last:");
    else
        page_put(page, STYLE_PLAIN, "A mark is the worst of %zu days:", layout->days_a_mark);
    for (enum day_mark mark = 0; mark < DAY_MARK_COUNT; mark++) {
        const struct day_mark_type *type = &day_mark_types[mark];
        if (page_room(page) < (int)strlen(type->name) + 2 + GAP) {
            page_line(page);
            page_pad(page, INDENT - GAP);
        }
        page_put(page, STYLE_PLAIN, "%*s%c %s", GAP, "", type->symbol, type->name);
    }
}

/* One reboot of a switch gives dozens of rows that need nothing, so only the first are listed. */
static void put_links(struct page *page, const struct assessment *assessment)
{
    struct layout layout = layout_of(assessment);
    size_t sound = assessment->link_totals[LINK_NONE];
    size_t left_out = sound - MIN(sound, LISTED_SOUND_LINKS);
    page_line(page);
    put_cells(page, &layout,
              (const char *[]){"LINK", "DROPS", "ERRORS", "DAYS", "TREND", "ACTION"});
    for (size_t i = 0; i < assessment->links.count - left_out; i++)
        put_link(page, assessment, &layout, &assessment->links.items[i]);
    if (left_out)
        paragraph(
            page, 0,
            text_of("--format csv lists %s more with no action to take.", text_grouped(left_out).s)
                .s);
    put_legend(page, &layout);
}

static void put_hosts(struct page *page, const struct assessment *assessment)
{
    int width = (int)strlen("HOST");
    FOR_EACH (row, &assessment->hosts)
        width = CLAMP(page_text_width(page, row->name), width, WIDEST_HOST);
    page_line(page);
    page_line(page);
    page_put(page, STYLE_PLAIN, "%-*s%-*s%s", width + GAP, "HOST", ACTION_WIDTH + GAP, "ACTION",
             "WHY");
    FOR_EACH (row, &assessment->hosts) {
        page_line(page);
        page_put(page, STYLE_PLAIN, "%s", row->name);
        if (page_column(page) > width)
            page_line(page);
        page_pad(page, width + GAP);
        page_put(page, STYLE_PLAIN, "%-*s", ACTION_WIDTH + GAP, host_action_name(row->action));
        struct text why = text_of("%s", row->reason);
        if (row->rack[0])
            text_add(&why, " (%s)", rack_text(row->rack).s);
        if (!row->is_named && row->action <= HOST_RETURN)
            text_add(&why, "; not a valid Slurm name, so left out of the commands");
        page_wrap(page, STYLE_PLAIN, why.s);
    }
}

struct command_printer {
    FILE *out;
    const char *title; /* NULL once it has been printed */
};

/* A command is never wrapped, so that it can be copied. */
static void print_command(void *context, const char *line)
{
    struct command_printer *printer = context;
    if (printer->title)
        fprintf(printer->out, "\n%s\n", printer->title);
    printer->title = NULL;
    fprintf(printer->out, "%s\n", line);
}

static struct text minute_text(micros wall)
{
    struct text text = format_wall(MAX(wall, SECOND), WITH_DATE);
    return text_of("%.*s", (int)(text.length - strlen(":00")), text.s);
}

void history_text(const struct assessment *assessment, FILE *out)
{
    struct page page = {.width = WIDTH_OF_PAGE, .unicode = true};
    paragraph(&page, 0, text_of("%s.", assessment_headline(assessment).s).s);
    paragraph(&page, 0,
              text_of("From %s to %s. %s", minute_text(assessment->since).s,
                      minute_text(assessment->until).s, assessment_coverage(assessment).s)
                  .s);
    if (assessment->links.count)
        put_links(&page, assessment);
    if (assessment->hosts.count)
        put_hosts(&page, assessment);
    page_print(&page, out);
    page_release(&page);
    assessment_commands(assessment, HOST_DRAIN, print_command,
                        &(struct command_printer){out, "# To drain them:"});
    assessment_commands(assessment, HOST_RETURN, print_command,
                        &(struct command_printer){
                            out, "# To return them, if the fabric was why they were drained:"});
}
