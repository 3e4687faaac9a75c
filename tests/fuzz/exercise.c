#include "fuzz/exercise.h"

#include "ui/report/report.h"
#include "ui/views/views.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct text input_file(int slot, const uint8_t *bytes, size_t size)
{
    static int descriptors[2];
    if (!descriptors[slot])
        descriptors[slot] = memfd_create("input", 0);
    if (ftruncate(descriptors[slot], 0) != 0 ||
        pwrite(descriptors[slot], bytes, size, 0) != (ssize_t)size)
        abort();
    return text_of("/dev/fd/%d", descriptors[slot]);
}

static void draw_views(struct view_state *view_state)
{
    summary_stats_measure(&view_state->stats, view_state->fabric, &view_state->selection);
    struct page page = {.width = 80};
    for (size_t i = 0; i < VIEW_COUNT; i++) {
        struct table table;
        table_init(&table, all_views[i]);
        table_build(&table, view_state);
        if (all_views[i]->draw)
            all_views[i]->draw(&table, view_state, &page, 16);
        else
            table_draw(&table, view_state, &page, 4);
        table_release(&table);
    }
    page_release(&page);
}

void exercise(const struct fabric *fabric)
{
    static void (*const writers[])(const struct report *, FILE *) = {
        report_text, report_json, report_csv, report_prometheus, report_cables};
    struct view_state view_state = {.fabric = fabric};
    struct event_queue events = {0};
    for (size_t age = 0; events_get(fabric->events, age); age++)
        event_queue_add(&events, events_get(fabric->events, age));
    struct report report = {&view_state, .top = 3, .events = &events,
                            .link =
                                fabric->linked_ports.count ? fabric->linked_ports.items[0] : NULL};
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    view_state_refresh(&view_state);
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        writers[i](&report, out);
    event_queue_clear(&events);
    draw_views(&view_state);
    fclose(out);
    for (size_t i = 0; i < size; i++)
        if ((uint8_t)text[i] < ' ' && text[i] != '\n')
            abort(); /* input has reached the terminal as a control */
    free(text);
    view_state_release(&view_state);
}
