#include "support/inquiry.h"

#include "support/unit.h"
#include "ui/report/report.h"

const struct port *port_called(const struct fabric *fabric, const char *name)
{
    struct text error;
    const struct port *port = fabric_find_port(fabric, name, &error);
    if (!port) {
        fail_msg("%s", error.s);
        abort();
    }
    return port;
}

size_t count_findings(const struct fabric *fabric, enum finding_kind kind)
{
    size_t count = 0;
    FOR_EACH (finding, &fabric->findings)
        count += finding->kind == kind && !finding->ended;
    return count;
}

const struct finding *only_finding(const struct fabric *fabric, enum finding_kind kind)
{
    FOR_EACH (finding, &fabric->findings)
        if (finding->kind == kind && !finding->ended && count_findings(fabric, kind) == 1)
            return finding;
    fail_msg("%zu findings of kind %s", count_findings(fabric, kind), finding_types[kind].name);
    abort();
}

struct text wording(const struct fabric *fabric, enum finding_kind kind)
{
    struct explanation explanation = finding_explain(fabric, only_finding(fabric, kind));
    return text_of("%s %s", explanation.what.s, explanation.next.s);
}

struct text alarm_names(const struct fabric *fabric)
{
    struct text names = {0};
    finding_set named = 0;
    FOR_EACH (finding, &fabric->findings) {
        if (finding->severity == SEVERITY_INFO || finding->ended ||
            named & FINDING_BIT(finding->kind))
            continue;
        named |= FINDING_BIT(finding->kind);
        text_join(&names, " ", finding_types[finding->kind].name);
    }
    return names;
}

size_t count_events(const struct fabric *fabric, enum event_kind kind)
{
    size_t count = 0;
    const struct event *event;
    for (size_t age = 0; (event = events_get(fabric->events, age)); age++)
        count += event->kind == kind;
    return count;
}

struct text incident_names(const struct fabric *fabric)
{
    struct text names = {0};
    FOR_EACH (finding, &fabric->findings) {
        assert_true(!finding->part_of || finding_primary(finding)->key == finding->part_of);
        if (finding_is_incident(finding) && !finding->ended)
            text_join(&names, " ", finding_types[finding->kind].name);
    }
    return names;
}

const char *last_event(const struct fabric *fabric, enum event_kind kind)
{
    const struct event *event;
    for (size_t age = 0; (event = events_get(fabric->events, age)); age++)
        if (event->kind == kind) {
            static struct text sentence;
            sentence = event_sentence(event);
            return sentence.s;
        }
    return "";
}

char *json_of(const struct fabric *fabric)
{
    struct view_state view_state = {.fabric = fabric};
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    view_state_refresh(&view_state);
    report_json(&(struct report){&view_state, .top = SIZE_MAX}, out);
    fclose(out);
    view_state_release(&view_state);
    return text;
}
