#include "ui/report/extremes.h"

#include <stdlib.h>

static void add_port_findings(struct extremes *extremes, const struct shown *shown)
{
    FOR_EACH (each, &shown->findings) {
        const struct finding *finding = *each;
        const struct port *port = finding_place(finding);
        if (finding->ended || finding->silenced || !port || finding->severity == SEVERITY_INFO)
            continue;
        /* One series twice would make the collector drop the whole file. */
        uint64_t key = DIGEST(finding->kind, finding->severity, key_digest(port_key(port)));
        if (u64_map_get(&extremes->finding_keys, key))
            continue;
        u64_map_put(&extremes->finding_keys, key, extremes);
        VECTOR_ADD(&extremes->findings,
                   (struct port_finding){port, finding->kind, finding->severity});
    }
}

void extremes_add_findings(struct extremes *extremes, const struct view_state *view_state)
{
    const struct fabric *fabric = view_state->fabric;
    const struct shown *shown = &view_state->shown;
    if (!extremes->sweeps++ || fabric->counts.links < extremes->fewest_links)
        extremes->fewest_links = fabric->counts.links;
    extremes->sweep.duration = MAX(extremes->sweep.duration, fabric->sweep.duration);
    extremes->sweep.mads = MAX(extremes->sweep.mads, fabric->sweep.mads);
    extremes->sweep.timeouts = MAX(extremes->sweep.timeouts, fabric->sweep.timeouts);
    for (int severity = 0; severity < SEVERITY_COUNT; severity++) {
        size_t *most = &extremes->incidents[severity];
        *most = MAX(*most, shown->incidents[severity]);
        for (int kind = 0; kind < FINDING_KIND_COUNT; kind++) {
            most = &extremes->holding[kind][severity];
            *most = MAX(*most, shown->counts[kind][severity]);
        }
    }
    add_port_findings(extremes, shown);
}

static double worse_of(const struct field *field, double kept, struct value now)
{
    if (!value_is_known(now))
        return kept;
    double number = now.type == VALUE_REAL ? now.real : (double)now.whole;
    return field->worse == WORSE_HIGHER ? fmax(kept, number) : fmin(kept, number);
}

void extremes_add_gauges(struct extremes *extremes, const struct report *report)
{
    if (!extremes->fields.count)
        FOR_EACH (field, &port_fields)
            if (field->worse)
                VECTOR_ADD(&extremes->fields, field);
    size_t width = extremes->fields.count;
    while (extremes->values.count < report->view_state->fabric->ports.count * width)
        VECTOR_ADD(&extremes->values, NAN);

    struct port_row row = port_row_of(report);
    const port_list *ports = view_state_ports(report->view_state);
    FOR_EACH_PORT_IN (port, ports) {
        port_row_set(&row, port);
        for (size_t i = 0; i < width; i++) {
            const struct field *field = extremes->fields.items[i];
            double *kept = &extremes->values.items[port->index * width + i];
            *kept = worse_of(field, *kept, field_value(field, &row));
        }
    }
}

struct value extremes_value(const struct extremes *extremes, const struct field *field,
                            const struct port *port, struct value now)
{
    size_t width = field->worse ? extremes->fields.count : 0;
    for (size_t i = 0; i < width; i++) {
        size_t at = port->index * width + i;
        if (extremes->fields.items[i] == field && at < extremes->values.count)
            return value_real(worse_of(field, extremes->values.items[at], now));
    }
    return now;
}

void extremes_clear(struct extremes *extremes)
{
    u64_map_free(&extremes->finding_keys);
    free(extremes->findings.items);
    free(extremes->fields.items);
    free(extremes->values.items);
    *extremes = (struct extremes){0};
}
