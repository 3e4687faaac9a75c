#include "ui/report/job_report.h"

#include "core/base/sort_list.h"
#include "core/model/names.h"
#include "core/period/period.h"
#include "ui/format.h"
#include "ui/report/json_ports.h"

#include <inttypes.h>
#include <stdlib.h>

#define IDLE_LOAD 0.005

enum { DEFAULT_TOP = 10, MOST_FEEDERS_NAMED = 4 };

struct job_question job_question_of_period(const struct period *period,
                                           const struct selection *selection)
{
    return (struct job_question){period->conclusion, selection, &period->contention, SCOPE_MARK,
                                 MAX(period->now - period->began, 1)};
}

/* A report on one interval has no period, and so fills `interval`, which the caller releases. */
static struct job_question question_of(const struct view_state *view_state,
                                       struct contention *interval)
{
    const struct fabric *fabric = view_state->fabric;
    if (view_state->period)
        return job_question_of_period(view_state->period, &view_state->selection);
    contention_add(interval, fabric, MAX(fabric->sweep.delay, 1));
    return (struct job_question){fabric, &view_state->selection, interval, SCOPE_INTERVAL};
}

static double share_of_run(const struct job_question *question, micros time)
{
    return (double)time / (double)question->contention->watched;
}

/* Those that held the job up longest come first, then other full or bad ones, then the busiest. */
static sort_list ranked_trunks(const struct job_question *question)
{
    sort_list trunks = {0};
    FOR_EACH_PORT_IN (port, &question->fabric->linked_ports) {
        const struct full_link *link = contention_link(question->contention, port);
        bool concerns_job = link && (link->shared || link->alone || link->waited_for);
        if (!port_is_trunk(port) ||
            !(concerns_job || selection_is_between(question->selection, port)))
            continue;
        /* A load is at most 1, so each step of 2 outranks any load. */
        double rank = fmax(port_rates(question->fabric, port, question->scope).load, 0);
        if (port->alarms || port->peer->alarms)
            rank += 2;
        if (link)
            rank += 2 + share_of_run(question, link->full + 4 * link->alone + 8 * link->shared);
        VECTOR_ADD(&trunks, (struct sort_item){sort_key(rank, true), port});
    }
    sort_list_sort(&trunks);
    return trunks;
}

static sort_list ranked_feeders(const struct full_link *link)
{
    sort_list feeders = {0};
    FOR_EACH (feeder, &link->feeders)
        VECTOR_ADD(&feeders, (struct sort_item){sort_key(feeder->part_seconds, true), feeder});
    sort_list_sort(&feeders);
    return feeders;
}

static struct text feeders_text(const struct fabric *fabric, const struct full_link *link)
{
    sort_list feeders = ranked_feeders(link);
    struct text text = text_of("%s", feeders.count ? "" : "not known");
    for (size_t i = 0; i < MIN(feeders.count, MOST_FEEDERS_NAMED); i++) {
        const struct feeder *feeder = feeders.items[i].item;
        double part = feeder_part(link, feeder);
        text_join(&text, ", ", sender_text(fabric, &feeder->sender, false).s);
        if (isnan(part))
            text_add(&text, " (share unknown)");
        else if (part < 0.025)
            text_add(&text, " under 5%%");
        else
            text_add(&text, " about %.0f%%", rounded_percent(part));
    }
    if (feeders.count > MOST_FEEDERS_NAMED)
        text_add(&text, " and %zu more", feeders.count - MOST_FEEDERS_NAMED);
    free(feeders.items);
    return text;
}

static struct text direction_text(const struct port *port)
{
    return text_of("%s -> %s", plane_label(port).s, port_label(port->peer).s);
}

static const char *fault_title(const struct port *port)
{
    enum style style;
    const char *title = alarm_title(port, ALL_FINDINGS, &style);
    if (!title)
        title = alarm_title(port->peer, ALL_FINDINGS, &style);
    return title ? title : "";
}

static void print_trunk(const struct job_question *question, const struct port *port, int width,
                        struct page *page)
{
    const struct full_link *link = contention_link(question->contention, port);
    struct rates rates = port_rates(question->fabric, port, question->scope);
    struct text note = text_of("%s", fault_title(port));
    if (link)
        text_join(&note, "; ", feeders_text(question->fabric, link).s);
    page_line(page);
    page_pad(page, 1);
    page_cell(page, STYLE_PLAIN, width, ALIGN_LEFT, direction_text(port).s);
    page_put(page, STYLE_PLAIN, "  %5s  %5s", format_percent(rates.load).s,
             format_percent(rates.stall).s);
    if (question->length)
        page_put(page, STYLE_PLAIN, "  %8s",
                 link ? format_percent(share_of_run(question, link->full)).s : "-");
    page_put(page, STYLE_PLAIN, "%s%s", note.length ? "  " : "", note.s);
}

static bool was_idle(const struct job_question *question, const struct port *port)
{
    return port_rates(question->fabric, port, question->scope).load < IDLE_LOAD &&
           !*fault_title(port) && !contention_link(question->contention, port);
}

static void print_trunks(const struct job_question *question, size_t top, struct page *page)
{
    sort_list trunks = ranked_trunks(question);
    size_t count = 0;
    FOR_EACH (entry, &trunks)
        if (count < (top ? top : DEFAULT_TOP) && !was_idle(question, entry->item))
            trunks.items[count++] = *entry;
    struct text title = text_of("Trunks between its hosts, each way");
    int width = 0;
    if (count < trunks.count)
        text_add(&title, " (%zu of %zu)", count, trunks.count);
    for (size_t i = 0; i < count; i++)
        width = MAX(width, page_text_width(page, direction_text(trunks.items[i].item).s));
    if (trunks.count) {
        page_line(page);
        page_rule(page, title.s);
        page_line(page);
    }
    if (trunks.count && !count) {
        page_put(page, STYLE_DIM, " All were idle.");
    } else if (count) {
        page_put(page, STYLE_PLAIN, " %-*s   LOAD  STALL%s  FAULT, OR WHO FILLED IT", width,
                 "TRUNK", question->length ? "  FULL FOR" : "");
    }
    for (size_t i = 0; i < count; i++)
        print_trunk(question, trunks.items[i].item, width, page);
    free(trunks.items);
}

void job_report_print(const struct view_state *view_state, size_t top, struct page *page)
{
    struct contention interval = {0};
    if (!view_state->fabric->policy->job)
        return;
    struct job_question question = question_of(view_state, &interval);
    struct job_answer answer = job_answer_find(&question);
    print_trunks(&question, top, page);
    page_line(page);
    page_line(page);
    page_put(page, STYLE_STRONG, "%s", job_answer_sentence(&answer).s);
    contention_release(&interval);
}

static void put_sender(struct json *json, const struct fabric *fabric,
                       const struct trunk_sender *sender)
{
    bool is_job = sender->kind == SHARE_OF_JOB;
    json_put(json, "id", is_job ? value_word(text_of("%" PRIu64, sender->id).s) : NULL_VALUE);
    json_put(json, "user", is_job ? value_text(sender->user) : NULL_VALUE);
    if (sender->kind == SHARE_OF_HOST)
        json_put(json, "host", value_text(sender_text(fabric, sender, false).s));
}

static void put_full_trunk(struct json *json, const struct job_question *question,
                           const struct port *port, const struct full_link *link)
{
    sort_list feeders = ranked_feeders(link);
    json_begin_object(json, NULL);
    json_put_port_name(json, port);
    json_put(json, "full", value_real(share_of_run(question, link->full)));
    json_put(json, "crossed", value_real(share_of_run(question, link->shared + link->alone)));
    json_put(json, "shared", value_real(share_of_run(question, link->shared)));
    json_begin_list(json, "shares");
    FOR_EACH (entry, &feeders) {
        const struct feeder *feeder = entry->item;
        json_begin_object(json, NULL);
        put_sender(json, question->fabric, &feeder->sender);
        json_put(json, "share", value_real(round(100 * feeder_part(link, feeder)) / 100));
        json_end_object(json);
    }
    json_end_list(json);
    json_end_object(json);
    free(feeders.items);
}

static void put_trunks(struct json *json, const struct job_question *question)
{
    sort_list trunks = ranked_trunks(question);
    json_begin_list(json, "full_trunks");
    FOR_EACH (entry, &trunks) {
        const struct full_link *link = contention_link(question->contention, entry->item);
        if (link)
            put_full_trunk(json, question, entry->item, link);
    }
    json_end_list(json);
    free(trunks.items);
}

void job_answer_put_json(struct json *json, const struct job_question *question,
                         const struct job_answer *answer)
{
    uint64_t job = question->fabric->policy->job;
    json_begin_object(json, "job");
    json_put(json, "id", job ? value_word(text_of("%" PRIu64, job).s) : NULL_VALUE);
    json_put(json, "tx_bytes_per_second", value_real(job_traffic_sent(&answer->traffic)));
    json_put(json, "stall_percent", value_real(100 * job_traffic_stall(&answer->traffic)));
    put_trunks(json, question);
    json_put(json, "cause", value_word(job_cause_name(answer->cause)));
    json_put(json, "finding", answer->fault ? value_word(finding_id(answer->fault).s) : NULL_VALUE);
    if (answer->sender) {
        json_begin_object(json, "other_job");
        put_sender(json, question->fabric, answer->sender);
        json_end_object(json);
    } else {
        json_put(json, "other_job", NULL_VALUE);
    }
    json_put(json, "share_of_run", value_real(answer->share_of_run));
    json_put(json, "answer", value_text(job_answer_sentence(answer).s));
    json_end_object(json);
}

void job_report_put_json(struct json *json, const struct view_state *view_state)
{
    struct contention interval = {0};
    if (!view_state->fabric->policy->job)
        return;
    struct job_question question = question_of(view_state, &interval);
    struct job_answer answer = job_answer_find(&question);
    job_answer_put_json(json, &question, &answer);
    contention_release(&interval);
}
