/* Turns the difference between two diagnoses into events. */
#include "core/findings/incidents.h"
#include "core/findings/rules/rules.h"
#include "core/model/planes.h"
#include "core/model/update.h"

/* The map leads from a key to the finding, for each alarm that holds. */
static struct u64_map index_alarms(const finding_list *list)
{
    struct u64_map alarms = {0};
    FOR_EACH (finding, list)
        if (finding->severity > SEVERITY_INFO && !finding->ended)
            u64_map_put(&alarms, finding->key, finding);
    return alarms;
}

static bool is_open_incident(const struct finding *finding)
{
    return finding && finding_is_incident(finding) && !finding->ended;
}

/* A fault of a cable is named by both of its ends. */
static struct text subject_of(const struct fabric *fabric, const struct finding *finding)
{
    if (kind_is(finding->kind, OF_CABLE) && finding->port && finding->peer)
        return finding_link(finding);
    return finding_explain(fabric, finding).where;
}

static struct event event_of(const struct fabric *fabric, enum event_kind kind,
                             const struct finding *finding)
{
    struct text text = kind == EVENT_FINDING_BEGAN ? finding_explain(fabric, finding).what
                                                   : subject_of(fabric, finding);
    struct event event = event_about(fabric, kind, finding->port, text.s);
    const struct port *place = finding_place(finding);
    if (place) {
        const struct port *peer = finding->peer ? finding->peer : place->peer;
        event.link = link_id_of(place, peer);
        event.cable = cable_id_of(place, peer);
    }
    event.severity = finding->severity;
    event.finding_key = finding->key;
    event.finding_kind = finding->kind;
    return event;
}

/* `successor` is the same finding now, if it still holds. */
static void emit_end(struct fabric *fabric, const struct finding *finding,
                     const struct finding *successor)
{
    struct event event = event_of(fabric, EVENT_FINDING_ENDED, finding);
    event.duration = fabric->now - finding->since;
    event.peak = finding->peak;
    if (successor)
        event.cause = successor->silenced ? EVENT_CAUSE_SILENCED : EVENT_CAUSE_MERGED;
    fabric_emit(fabric, &event, finding);
}

void emit_incident_events(struct fabric *fabric, const finding_list *before)
{
    struct u64_map old = index_alarms(before), current = index_alarms(&fabric->findings);
    FOR_EACH (finding, before) {
        const struct finding *successor = u64_map_get(&current, finding->key);
        if (is_open_incident(finding) && !is_open_incident(successor))
            emit_end(fabric, finding, successor);
    }
    FOR_EACH (finding, &fabric->findings) {
        if (is_open_incident(finding) && !is_open_incident(u64_map_get(&old, finding->key))) {
            struct event event = event_of(fabric, EVENT_FINDING_BEGAN, finding);
            fabric_emit(fabric, &event, finding);
        }
    }
    u64_map_free(&old);
    u64_map_free(&current);
}
