#include "app/history/history_metrics.h"

#include "app/history/child_reader.h"
#include "app/history/history_folder.h"
#include "app/history/made_up_week.h"
#include "base/clock.h"
#include "base/date.h"
#include "base/priority.h"
#include "ui/history/history_report.h"
#include "ui/history/sheet.h"

#include <stdlib.h>

/* A recorder that has just started may still be building its history, so the pauses begin short. */
#define FIRST_PAUSE SECOND
#define LONGEST_PAUSE (5 * MINUTE)

struct history_metrics {
    const struct monitor_context *context;
    const char *folder; /* NULL for the made-up week */
    struct child_reader reader;
    char *text;
    micros began, pause;
    ev_timer due;
    ev_io readable;
};

static bool read_subnets(const struct history_metrics *metrics, const struct history_query *query,
                         subnet_histories *subnets)
{
    const struct policy *policy = metrics->context->policy;
    struct text error;
    if (metrics->folder)
        return history_folder_read(metrics->folder, policy,
                                   (struct stretch){query->since, query->until}, subnets, &error);
    VECTOR_ADD(subnets, (struct history_records){0});
    return made_up_week_read(policy, query, subnets->items, &error);
}

static bool write_metrics(const void *context, FILE *answer)
{
    const struct history_metrics *metrics = context;
    const struct config *config = metrics->context->config;
    const hostlist *hosts = &config->selection.hosts;
    struct history_query query = {
        .until = clock_wall(), .hosts = hosts->count ? hosts : NULL, .utc_offset = date_utc_offset};
    query.since = query.until - SHEET_PERIOD;
    priority_lower();
    subnet_histories subnets = {0};
    bool is_read = read_subnets(metrics, &query, &subnets);
    if (is_read) {
        struct assessment assessment;
        char label[DESCRIPTION_SIZE + 1];
        text_clean(label, sizeof label, config->label ? config->label : "");
        history_assess(&assessment, subnets.items, subnets.count, &query);
        history_prometheus(&assessment, label, answer);
        fputc('\0', answer);
        assessment_release(&assessment);
    }
    subnet_histories_release(&subnets);
    return is_read;
}

/* A history that can no longer be read has no series, since old ones would pass for the truth. */
static void publish(struct history_metrics *metrics, char *text)
{
    free(metrics->text);
    metrics->context->display->history_metrics = metrics->text = text;
}

static void read_again_later(struct history_metrics *metrics)
{
    micros pause = MAX(metrics->pause, child_reader_pause(clock_steady() - metrics->began));
    metrics->pause = MIN(2 * metrics->pause, LONGEST_PAUSE);
    ev_timer_set(&metrics->due, to_seconds(pause), 0);
    ev_timer_start(metrics->context->display->loop, &metrics->due);
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct history_metrics *metrics = watcher->data;
    if (child_reader_continue(&metrics->reader))
        return;
    ev_io_stop(loop, watcher);
    publish(metrics, child_reader_end(&metrics->reader, &(size_t){0}));
    if (metrics->folder)
        read_again_later(metrics);
}

static void on_due(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct history_metrics *metrics = watcher->data;
    metrics->began = clock_steady();
    if (!child_reader_begin(&metrics->reader, write_metrics, metrics)) {
        read_again_later(metrics);
        return;
    }
    ev_io_set(&metrics->readable, metrics->reader.descriptor, EV_READ);
    ev_io_start(loop, &metrics->readable);
}

struct history_metrics *history_metrics_open(const struct monitor_context *context)
{
    const struct config *config = context->config;
    const struct show_options *show = &config->show;
    if (show->format != FORMAT_PROMETHEUS || show->check || show->command ||
        !(config->record.folder || config_has_made_up_week(config)))
        return NULL;
    struct history_metrics *metrics = NEW(struct history_metrics);
    *metrics = (struct history_metrics){context, config->record.folder, .pause = FIRST_PAUSE};
    ev_timer_init(&metrics->due, on_due, 0, 0);
    ev_init(&metrics->readable, on_readable);
    metrics->due.data = metrics->readable.data = metrics;
    ev_timer_start(context->display->loop, &metrics->due);
    return metrics;
}

void history_metrics_close(struct history_metrics *metrics)
{
    if (!metrics)
        return;
    ev_timer_stop(metrics->context->display->loop, &metrics->due);
    ev_io_stop(metrics->context->display->loop, &metrics->readable);
    if (metrics->reader.child)
        free(child_reader_end(&metrics->reader, &(size_t){0}));
    publish(metrics, NULL);
    free(metrics);
}
