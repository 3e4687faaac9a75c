#include "core/history/wording.h"

#include "core/history/calendar.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A recorder that has written nothing for this long has stopped. */
#define STOPPED_AFTER (30 * MINUTE)

/* A restart, or the delay in writing, leaves out less than this. */
#define UNNOTABLE_GAP (2 * MINUTE)

/* A command stays within a text even if none of its hosts' names can be joined in a range. */
enum { MOST_LIST_BYTES = 750, MOST_REASON_BYTES = 100 };

const struct day_mark_type day_mark_types[DAY_MARK_COUNT] = {
    [DAY_UNWATCHED] = {'?', "not watched"}, [DAY_CLEAN] = {'.', "clean"},
    [DAY_TRICKLE] = {'-', "harmless"},      [DAY_INCIDENT] = {'e', "errors or an alarm"},
    [DAY_DROPPED] = {'d', "dropped"},       [DAY_DOWN] = {'X', "down"},
    [DAY_RECABLED] = {'N', "new cable"},
};

const char *trend_name(enum trend trend)
{
    static const char *const names[] = {"quiet", "steady", "worsening"};
    return names[trend];
}

const char *link_action_name(enum link_action action)
{
    static const char *const names[LINK_ACTION_COUNT] = {"repair", "watch", "none"};
    return names[action];
}

const char *host_action_name(enum host_action action)
{
    static const char *const names[HOST_ACTION_COUNT] = {"drain", "return", "watch", "none"};
    return names[action];
}

const char *suspect_name(enum suspect suspect)
{
    static const char *const names[] = {NULL, "port", "cable"};
    return names[suspect];
}

/* The last mark ends with the period, so only the first may stand for fewer days. */
struct text day_marks_text(const struct assessment *assessment, const struct link_row *row,
                           size_t days_a_mark)
{
    struct text text = {0};
    enum day_mark worst = DAY_UNWATCHED;
    for (size_t day = 0; day < assessment->days.count; day++) {
        worst = MAX(worst, row->days[day].mark);
        if ((assessment->days.count - 1 - day) % days_a_mark == 0) {
            text_add(&text, "%c", day_mark_types[worst].symbol);
            worst = DAY_UNWATCHED;
        }
    }
    return text;
}

struct text rack_text(const char *rack)
{
    return text_of("%s%s", strcasestr(rack, "rack") ? "" : "rack ", rack);
}

struct text link_end_location(const struct link_end *end)
{
    struct text where = {0};
    if (end->panel[0])
        text_add(&where, "panel %s", end->panel);
    if (end->rack[0])
        text_join(&where, ", ", rack_text(end->rack).s);
    return where;
}

struct text link_end_place(const struct link_end *end)
{
    struct text where = link_end_location(end);
    if (!end->key.guid)
        return text_of("an unknown port");
    return where.length ? text_of("%s (%s)", end->label, where.s) : text_of("%s", end->label);
}

struct text link_ends_text(const struct link_row *row)
{
    if (!row->far->key.guid)
        return text_of("%s", row->near->label);
    return text_of("%s <-> %s", row->near->label, row->far->label);
}

struct text series_name(const struct gauge_series *series)
{
    static const char *const names[GAUGE_COUNT] = {"raw BER",  "effective BER", "symbol BER",
                                                   "RX power", "TX power",      "temperature"};
    if (gauge_is_light(series->gauge))
        return text_of("%s of lane %d", names[series->gauge], series->lane + 1);
    return text_of("%s", names[series->gauge]);
}

struct text link_record_text(const struct link_row *row, const struct history_query *query)
{
    static const char *const ordinals[] = {"first", "second",  "third",  "fourth", "fifth",
                                           "sixth", "seventh", "eighth", "ninth"};
    struct text text = {0};
    uint32_t times = row->times_this_month;
    if (times > COUNT_OF(ordinals))
        text_add(&text, "%s time this month", ordinal_text(times).s);
    else if (times)
        text_add(&text, "%s time this month", ordinals[times - 1]);
    if (row->last_fault && !row->has_incident)
        text_add(&text, "%s %s", times ? ", the last" : "the last fault was",
                 when_text(query, row->last_fault).s);
    if (row->replaced)
        text_join(&text, "; ",
                  text_of("the cable was replaced %s", when_text(query, row->replaced).s).s);
    if (row->suspect != SUSPECT_UNKNOWN)
        text_join(&text, "; ",
                  row->suspect == SUSPECT_PORT ? "the port is the suspect"
                                               : "the trouble followed the cable here");
    if (row->verified)
        text_join(&text, "; ",
                  text_of("it passed --verify %s", when_text(query, row->verified).s).s);
    if (row->forecast.series)
        text_join(&text, "; ",
                  text_of("by extrapolation its %s %s", series_name(row->forecast.series).s,
                          limit_text(row->forecast.days).s)
                      .s);
    return text;
}

static bool has_stopped(const struct assessment *assessment)
{
    return assessment->until - assessment->last_watched >= STOPPED_AFTER;
}

bool assessment_is_partial(const struct assessment *assessment)
{
    return has_stopped(assessment) ||
           assessment->covered < (assessment->until - assessment->since) / 2;
}

/* Adds "2 links to repair", or "1 to watch" if the noun has been said. */
static void add_total(struct text *text, size_t count, const char *noun, const char *action)
{
    if (!count)
        return;
    struct text part = text_grouped(count);
    if (!text->length)
        text_add(&part, " %s%s", noun, count == 1 ? "" : "s");
    text_add(&part, " to %s", action);
    text_join(text, ", ", part.s);
}

struct text assessment_headline(const struct assessment *assessment)
{
    struct text links = {0}, hosts = {0};
    for (enum link_action action = 0; action < LINK_NONE; action++)
        add_total(&links, assessment->link_totals[action], "link", link_action_name(action));
    for (enum host_action action = 0; action < HOST_NONE; action++)
        add_total(&hosts, assessment->host_totals[action], "host", host_action_name(action));
    if (hosts.length)
        text_join(&links, "; ", hosts.s);
    if (!assessment->covered)
        return text_of("Nothing is known of this period%s%s",
                       links.length ? "; before it there were " : "", links.s);
    if (links.length)
        return links;
    if (assessment_is_partial(assessment))
        return text_of("No fault in the %s watched; the rest is unknown",
                       span_text(assessment->covered).s);
    return text_of("Nothing to repair among %s link%s", text_grouped(assessment->link_count).s,
                   assessment->link_count == 1 ? "" : "s");
}

/* It gives the smaller part, since the larger would be rounded to the whole. */
static struct text watched_text(micros covered, micros period)
{
    if (2 * covered < period)
        return span_text(covered);
    return text_of("all but %s", span_text(period - covered).s);
}

struct text assessment_coverage(const struct assessment *assessment)
{
    micros period = assessment->until - assessment->since;
    const char *subnet = assessment->least_watched;
    struct text text = text_of("%s", assessment->is_made_up ? "This week is made up. " : "");
    text_add(&text, "The recorder watched %s%s", subnet, *subnet ? " for " : "");
    if (!assessment->covered)
        text_add(&text, "none of this period.");
    else if (period - assessment->covered <= MIN(period / 200, UNNOTABLE_GAP))
        text_add(&text, "the whole period.");
    else
        text_add(&text, "%.0f%% of this period (%s).",
                 floor(100 * (double)assessment->covered / (double)period),
                 watched_text(assessment->covered, period).s);
    if (assessment->last_watched && has_stopped(assessment))
        text_add(&text, " It stopped %s ago, and nothing is known since.",
                 span_text(assessment->until - assessment->last_watched).s);
    if (assessment->has_later_records)
        text_add(&text, " All its records are dated later; is this host's clock right?");
    return text;
}

/* An adapter's name is any host's to choose, so only what no shell reads specially is kept. */
static struct text safe_reason(const char *reason)
{
    struct text text = text_of("ibfabtop: %.*s", MOST_REASON_BYTES, reason);
    for (char *each = text.s; *each; each++) {
        bool is_letter = (*each | 0x20) >= 'a' && (*each | 0x20) <= 'z';
        if (!is_letter && !strchr("0123456789 .,:;_/-", *each))
            *each = '_';
    }
    return text;
}

static void visit_command(hostlist *hosts, const struct host_row *row, command_visitor *visit,
                          void *context)
{
    hostlist_sort_unique(hosts);
    struct text list = hostlist_text(hosts, sizeof list.s - 1);
    const char *quote = strchr(list.s, '[') ? "'" : "";
    struct text line = text_of("scontrol update nodename=%s%s%s state=", quote, list.s, quote);
    if (row->action == HOST_DRAIN)
        text_add(&line, "drain reason='%s'", safe_reason(row->reason).s);
    else
        text_add(&line, "resume");
    visit(context, line.s);
    hostlist_release(hosts);
    *hosts = (hostlist){0};
}

static bool share_a_command(const struct host_row *a, const struct host_row *b)
{
    return b->is_named && a->action == b->action &&
           (a->action != HOST_DRAIN || !strcmp(a->reason, b->reason));
}

/* Slurm knows a host without its domain, unless the name is an address. */
static struct text slurm_name(const char *name)
{
    bool is_address = strspn(name, "0123456789.") == strlen(name);
    return text_of("%.*s", (int)(is_address ? strlen(name) : strcspn(name, ".")), name);
}

void assessment_commands(const struct assessment *assessment, enum host_action action,
                         command_visitor *visit, void *context)
{
    const struct host_row *rows = assessment->hosts.items;
    size_t count = action == HOST_DRAIN || action == HOST_RETURN ? assessment->hosts.count : 0;
    bool *is_listed = allocate(count, sizeof *is_listed);
    for (size_t first = 0; first < count; first++) {
        if (is_listed[first] || rows[first].action != action || !rows[first].is_named)
            continue;
        hostlist hosts = {0};
        size_t bytes = 0;
        for (size_t i = first; i < count && bytes < MOST_LIST_BYTES; i++) {
            if (is_listed[i] || !share_a_command(&rows[first], &rows[i]))
                continue;
            hostlist_add(&hosts, slurm_name(rows[i].name).s);
            bytes += strlen(rows[i].name) + 3;
            is_listed[i] = true;
        }
        visit_command(&hosts, &rows[first], visit, context);
    }
    free(is_listed);
}
