#include "ui/report/incident_series.h"

#include "ui/report/alert_subject.h"
#include "ui/report/exposition.h"

#include <stdlib.h>

/* What one update knows of the entries. */
struct update {
    struct incident_series *series;
    const struct fabric *fabric;
    struct u64_map by_key;
    size_t counts[SEVERITY_COUNT], left_out;
};

/* An outage stays on the list for some minutes after all is up again. */
static bool is_over(const struct finding *incident)
{
    if (incident->kind == FINDING_LINK_DOWN)
        return incident->evidence.outage.is_up;
    if (incident->kind == FINDING_HOST_DOWN || incident->kind == FINDING_SWITCH_LOST)
        return incident->evidence.loss.downtime.until;
    return false;
}

/* A replay may also go back in time. */
static bool is_recent(const struct incident_series *series, const struct incident_entry *entry)
{
    return entry->present && series->now >= entry->last_present &&
           series->now - entry->last_present < RECURRENCE_GAP;
}

static bool keeps_returning(const struct incident_series *series,
                            const struct incident_entry *entry)
{
    return entry->appearances >= RECURRENCES && is_recent(series, entry);
}

static bool lasts(const struct incident_series *series, const struct incident_entry *entry)
{
    return entry->present > series->written || keeps_returning(series, entry);
}

static bool is_printed(const struct incident_series *series, const struct incident_entry *entry)
{
    return entry->listed > series->written || lasts(series, entry);
}

static void add_text_label(struct buffer *labels, const char *name, const char *text)
{
    exposition_add_label(labels, ',', name, *text ? value_text(text) : ABSENT_VALUE);
}

static char *labels_of(const struct fabric *fabric, const struct finding *incident,
                       enum severity severity)
{
    struct alert_names names = alert_subject_names(fabric, incident);
    struct explanation explanation = finding_explain(fabric, incident);
    struct text fault = text_of("%s", finding_types[incident->kind].title);
    if (finding_place(incident) && strcmp(explanation.where.s, names.place.s) != 0)
        text_add(&fault, " at %s", explanation.where.s);

    struct buffer labels = {0};
    exposition_add_label(&labels, '{', "id", value_word(finding_id(incident).s));
    add_text_label(&labels, "kind", finding_types[incident->kind].name);
    add_text_label(&labels, "severity", severity_name(severity));
    add_text_label(&labels, "subject", names.id.s);
    add_text_label(&labels, "host", names.host.s);
    add_text_label(&labels, "place", names.place.s);
    add_text_label(&labels, "peer", names.peer.s);
    add_text_label(&labels, "fault", fault.s);
    add_text_label(&labels, "advice", explanation.next.s);
    buffer_add_char(&labels, '\0');
    return labels.bytes;
}

static uint64_t key_of(const struct fabric *fabric, const struct finding *incident,
                       enum severity severity)
{
    struct alert_subject subject = alert_subject_of(fabric, incident);
    return DIGEST(subject.scope, subject.key, incident->kind, severity);
}

/* The entry of a fault that is over is kept in case that returns, unless its room is needed. */
static void drop_entries(struct incident_series *series, bool needs_room)
{
    size_t kept = 0;
    FOR_EACH (entry, &series->entries) {
        bool is_of_use = is_printed(series, entry) || is_recent(series, entry);
        if (needs_room ? lasts(series, entry) : is_of_use)
            series->entries.items[kept++] = *entry;
        else
            free(entry->labels);
    }
    series->entries.count = kept;
}

static struct incident_entry *add_entry(struct update *update, uint64_t key, enum severity severity)
{
    struct incident_series *series = update->series;
    if (update->counts[severity] == MOST_INCIDENT_SERIES)
        return NULL;
    update->counts[severity]++;
    assert(series->entries.count < series->entries.capacity);
    struct incident_entry *entry = &series->entries.items[series->entries.count++];
    *entry = (struct incident_entry){key, severity};
    u64_map_put(&update->by_key, key, entry);
    return entry;
}

static void note_presence(const struct incident_series *series, struct incident_entry *entry)
{
    if (!entry->present || entry->present + 1 < series->sweeps)
        entry->appearances = is_recent(series, entry) ? entry->appearances + 1 : 1;
    entry->present = series->sweeps;
    entry->last_present = series->now;
}

static void take_incident(struct update *update, const struct finding *incident,
                          enum severity severity)
{
    struct incident_series *series = update->series;
    uint64_t key = key_of(update->fabric, incident, severity);
    struct incident_entry *entry = u64_map_get(&update->by_key, key);
    if (!entry && !(entry = add_entry(update, key, severity))) {
        update->left_out += !is_over(incident);
        return;
    }
    if (!entry->labels)
        entry->labels = labels_of(update->fabric, incident, severity);
    entry->listed = series->sweeps;
    if (!is_over(incident))
        note_presence(series, entry);
}

/* Whoever silences a fault wants its alert to end now. */
static void take_silenced(struct update *update, const struct finding *incident)
{
    for (int severity = SEVERITY_WARNING; severity < SEVERITY_COUNT; severity++) {
        struct incident_entry *entry =
            u64_map_get(&update->by_key, key_of(update->fabric, incident, severity));
        if (entry)
            entry->appearances = 0;
    }
}

static void take_findings(struct update *update, const struct shown *shown, bool that_are_over)
{
    FOR_EACH (each, &shown->findings) {
        const struct finding *finding = *each;
        if (finding->ended || finding->part_of || finding->severity == SEVERITY_INFO ||
            is_over(finding) != that_are_over)
            continue;
        if (finding->silenced)
            take_silenced(update, finding);
        else
            take_incident(update, finding, shown_max_severity(shown, update->fabric, finding));
    }
}

void incident_series_update(struct incident_series *series, const struct view_state *view_state)
{
    struct update update = {series, view_state->fabric};
    series->sweeps++;
    series->now = update.fabric->now;
    /* The map points into the entries, so they must not move. */
    VECTOR_RESERVE(&series->entries, (size_t)2 * MOST_INCIDENT_SERIES);
    FOR_EACH (entry, &series->entries) {
        u64_map_put(&update.by_key, entry->key, entry);
        update.counts[entry->severity]++;
    }
    /* The faults that are present get their room first. */
    take_findings(&update, &view_state->shown, false);
    take_findings(&update, &view_state->shown, true);
    u64_map_free(&update.by_key);
    series->left_out = MAX(series->left_out, update.left_out);
    drop_entries(series, update.left_out > 0);
}

void incident_series_print(const struct incident_series *series, struct value subnet,
                           struct buffer *lines)
{
    FOR_EACH (entry, &series->entries) {
        if (!is_printed(series, entry))
            continue;
        buffer_add(lines, "ibfabtop_incident");
        buffer_add(lines, entry->labels);
        exposition_add_label(lines, ',', "subnet", subnet);
        buffer_add(lines, lasts(series, entry) ? "} 1\n" : "} 0\n");
    }
}

void incident_series_mark_written(struct incident_series *series)
{
    series->written = series->sweeps;
    series->left_out = 0;
}

void incident_series_release(struct incident_series *series)
{
    FOR_EACH (entry, &series->entries)
        free(entry->labels);
    free(series->entries.items);
    *series = (struct incident_series){0};
}
