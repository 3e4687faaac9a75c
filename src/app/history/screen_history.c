#include "app/history/screen_history.h"

#include "app/history/child_reader.h"
#include "app/history/made_up_week.h"
#include "app/monitor/recorded_subnets.h"
#include "base/clock.h"
#include "base/date.h"
#include "store/history/reader.h"
#include "ui/history/sheet.h"

#include <stdlib.h>
#include <string.h>

#define LOOK_SECONDS 0.1
/* The pauses between two readings. A recorder adds to its history once a minute. */
#define LIVE_PAUSE MINUTE
#define SHORT_PAUSE (3 * SECOND)
/* When the moment shown is this far ahead of the sheet, the user has gone there, and waits. */
#define JUMP (5 * MINUTE)

enum history_origin { FROM_OWN_FOLDER, FROM_SERVICE, FROM_MADE_UP_WEEK };

struct screen_history {
    struct monitor *monitor;
    enum history_origin origin;
    const char *folder;
    struct history_sheet sheet;
    struct child_reader reader;
    micros asked_for;    /* the moment of the last reading, by the wall clock */
    micros began, ended; /* that reading, by the steady clock */
    ev_timer look;
    ev_io readable;
};

static size_t count_shared_links(const struct history_records *records, const struct fabric *fabric)
{
    size_t count = 0;
    FOR_EACH (link, &records->links)
        count += fabric_port(fabric, link->ends[0].key) && fabric_port(fabric, link->ends[1].key);
    return count;
}

/* The service may record several subnets, and none of them need be the one on the screen. */
static bool read_same_fabric(const struct screen_history *history,
                             const struct history_query *query, struct history_records *best)
{
    recorded_subnet_list subnets = recorded_subnets_all(history->folder);
    size_t most = 0;
    FOR_EACH (subnet, &subnets) {
        struct history_records records = {0};
        size_t shared = 0;
        if (history_read(subnet->path.s, query->since, query->until, &records, &(struct text){0}))
            shared = count_shared_links(&records, history->monitor->fabric);
        if (shared > most) {
            history_records_release(best);
            *best = records;
            most = shared;
        } else {
            history_records_release(&records);
        }
    }
    free(subnets.items);
    return most;
}

static bool read_records(const struct screen_history *history, const struct history_query *query,
                         struct history_records *records, struct text *error)
{
    if (history->origin == FROM_SERVICE)
        return read_same_fabric(history, query, records);
    if (history->origin == FROM_MADE_UP_WEEK)
        return made_up_week_read(history->monitor->context->policy, query, records, error);
    if (!history_exists(history->folder))
        return fail_with(error, "its recorder has not written one yet");
    return history_read(history->folder, query->since, query->until, records, error);
}

static bool make_sheet(const void *context, struct history_sheet *sheet)
{
    const struct screen_history *history = context;
    struct history_query query = {.since = history->asked_for - SHEET_PERIOD,
                                  .until = history->asked_for,
                                  .utc_offset = date_utc_offset};
    struct history_records records = {0};
    struct assessment assessment;
    struct text error = {0};
    if (read_records(history, &query, &records, &error)) {
        history_assess(&assessment, &records, 1, &query);
        *sheet = history_sheet_of(&assessment, &query);
        assessment_release(&assessment);
    } else if (error.length) {
        text_clean(error.s, sizeof error.s, error.s);
        *sheet = (struct history_sheet){
            query.until, .failure = text_of("The history cannot be read: %s.", error.s)};
    }
    history_records_release(&records);
    return sheet->until;
}

static bool send_sheet(const void *context, FILE *answer)
{
    struct history_sheet sheet = {0};
    if (!make_sheet(context, &sheet))
        return false;
    fwrite(&sheet, sizeof sheet, 1, answer);
    FOR_EACH (entry, &sheet.entries)
        fwrite(entry, sizeof *entry, 1, answer);
    free(sheet.entries.items);
    return true;
}

static bool receive_sheet(struct child_reader *reader, struct history_sheet *sheet)
{
    size_t size;
    char *answer = child_reader_end(reader, &size);
    if (!answer)
        return false;
    memcpy(sheet, answer, sizeof *sheet);
    assert(size == sizeof *sheet + sheet->entries.count * sizeof *sheet->entries.items);
    sheet->entries.items = duplicate(answer + sizeof *sheet, size - sizeof *sheet);
    sheet->entries.capacity = sheet->entries.count;
    free(answer);
    return true;
}

static void show(struct screen_history *history, struct history_sheet *sheet)
{
    sheet->version = history->sheet.version + 1;
    free(history->sheet.entries.items);
    history->sheet = *sheet;
    history->monitor->view.view_state.history = &history->sheet;
}

static void end_reading(struct screen_history *history, bool has_sheet, struct history_sheet *sheet)
{
    history->ended = clock_steady();
    if (!has_sheet)
        *sheet = (struct history_sheet){history->asked_for,
                                        .failure = text_of("The history could not be read.")};
    /* A service that watches another fabric is not worth a word. */
    if (has_sheet || history->monitor->view.view_state.history)
        show(history, sheet);
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct screen_history *history = watcher->data;
    struct history_sheet sheet;
    if (child_reader_continue(&history->reader))
        return;
    ev_io_stop(loop, watcher);
    end_reading(history, receive_sheet(&history->reader, &sheet), &sheet);
}

static bool is_due(const struct screen_history *history, micros shown)
{
    const struct source *source = history->monitor->view.source;
    if (!history->asked_for || shown < history->asked_for)
        return true;
    if (shown == history->asked_for || history->origin == FROM_MADE_UP_WEEK)
        return false;
    bool is_past = source->play && !source->is_present;
    bool is_awaited = history->sheet.failure.length;
    micros pause = MAX(is_past || is_awaited ? SHORT_PAUSE : LIVE_PAUSE,
                       child_reader_pause(history->ended - history->began));
    return (source->play && shown - history->asked_for > JUMP) ||
           clock_steady() - history->ended >= pause;
}

static void on_look(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct screen_history *history = watcher->data;
    const struct subnet_view *view = &history->monitor->view;
    micros shown = view->view_state.fabric->sweep.wall;
    if (history->reader.child || !shown || !view->source || view->source->is_seeking ||
        !is_due(history, shown))
        return;
    history->asked_for = shown;
    history->began = clock_steady();
    if (!child_reader_begin(&history->reader, send_sheet, history)) {
        end_reading(history, false, &(struct history_sheet){0});
        return;
    }
    ev_io_set(&history->readable, history->reader.descriptor, EV_READ);
    ev_io_start(loop, &history->readable);
}

/* Only a real fabric can be the service's. */
static bool find_origin(const struct monitor *monitor, struct screen_history *history)
{
    const struct subnet_plan *plan = &monitor->plan;
    const struct config *config = monitor->context->config;
    if (plan->record_folder.length) {
        history->folder = plan->record_folder.s;
    } else if (plan->recording.length) {
        history->folder = plan->recording.s;
        return config->follow || history_exists(history->folder);
    } else if (config->demo) {
        history->origin = FROM_MADE_UP_WEEK;
        return config_has_made_up_week(config);
    } else {
        history->origin = FROM_SERVICE;
        history->folder = service_folder();
        return !config->local && !config->loads.count;
    }
    return true;
}

struct screen_history *screen_history_open(struct monitor *monitor)
{
    struct screen_history *history = NEW(struct screen_history);
    if (!find_origin(monitor, history)) {
        free(history);
        return NULL;
    }
    history->monitor = monitor;
    history->sheet.is_made_up = history->origin == FROM_MADE_UP_WEEK;
    if (history->origin != FROM_SERVICE)
        monitor->view.view_state.history = &history->sheet;
    ev_timer_init(&history->look, on_look, LOOK_SECONDS, LOOK_SECONDS);
    ev_init(&history->readable, on_readable);
    history->look.data = history->readable.data = history;
    ev_timer_start(monitor->view.display->loop, &history->look);
    return history;
}

void screen_history_close(struct screen_history *history)
{
    if (!history)
        return;
    struct ev_loop *loop = history->monitor->view.display->loop;
    ev_timer_stop(loop, &history->look);
    ev_io_stop(loop, &history->readable);
    if (history->reader.child)
        free(child_reader_end(&history->reader, &(size_t){0}));
    history->monitor->view.view_state.history = NULL;
    free(history->sheet.entries.items);
    free(history);
}
