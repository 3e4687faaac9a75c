/* The text format that node_exporter's textfile collector reads. What is unknown is left out. */
#include "ui/report/prometheus.h"

#include "core/model/sensors.h"
#include "ui/report/exposition.h"
#include "ui/report/extremes.h"
#include "ui/report/incident_series.h"

#include <stdlib.h>

static struct value subnet_of(const struct report *report)
{
    return report->is_one_of_several || report->view_state->label
               ? value_text(view_state_label(report->view_state))
               : ABSENT_VALUE;
}

/* What every series of a port begins with. The brace is left open. */
static void add_port_labels(struct buffer *buffer, const struct report *report,
                            const struct port *port)
{
    exposition_add_label(buffer, '{', "guid", value_word(text_guid(port->node->guid).s));
    exposition_add_label(buffer, ',', "port", value_whole(port->number));
    exposition_add_label(buffer, ',', "node", value_text(port->node->name));
    exposition_add_label(buffer, ',', "subnet", subnet_of(report));
}

static struct buffer *add_gauge_family(struct metrics *metrics, const char *name, const char *help)
{
    VECTOR_ADD(&metrics->families, (struct metric_family){name, help, METRIC_GAUGE});
    return &metrics->families.items[metrics->families.count - 1].series;
}

/* It goes to the latest family. `labels` are ours, and need no escaping; they may be empty. */
static void add_sample(const struct report *report, struct metrics *metrics, const char *labels,
                       double value)
{
    struct metric_family *family = &metrics->families.items[metrics->families.count - 1];
    struct buffer *buffer = &family->series;
    bool has_labels = *labels || subnet_of(report).type != VALUE_ABSENT;
    buffer_add(buffer, text_of("ibfabtop_%s%s%s", family->name, *labels ? "{" : "", labels).s);
    exposition_add_label(buffer, *labels ? ',' : '{', "subnet", subnet_of(report));
    buffer_add(buffer, text_of("%s %.15g\n", has_labels ? "}" : "", value).s);
}

static void add_gauge(const struct report *report, struct metrics *metrics, const char *name,
                      const char *help, double value)
{
    add_gauge_family(metrics, name, help);
    add_sample(report, metrics, "", value);
}

static void collect_fabric(const struct report *report, struct metrics *metrics)
{
    const struct fabric *fabric = report->view_state->fabric;
    const struct sweep *sweep = &report->extremes->sweep;
    add_gauge(report, metrics, "sweep_timestamp_seconds", "When the last sweep ended.",
              to_seconds(fabric->sweep.wall));
    add_gauge(report, metrics, "sweep_duration_seconds", "How long the last sweep took.",
              to_seconds(sweep->duration));
    add_gauge(report, metrics, "sweep_mads", "Management datagrams sent during the last sweep.",
              sweep->mads);
    add_gauge(report, metrics, "sweep_timeouts",
              "Management datagrams that went unanswered during the last sweep.", sweep->timeouts);
    add_gauge(report, metrics, "switches", "Switches seen.", (double)fabric->counts.switches);
    add_gauge(report, metrics, "adapters", "Adapters seen.", (double)fabric->counts.adapters);
    add_gauge(report, metrics, "links", "Links that are up.",
              (double)report->extremes->fewest_links);
}

static void collect_port_findings(const struct report *report, struct metrics *metrics)
{
    struct buffer *buffer =
        add_gauge_family(metrics, "port_finding", "A warning or an error that holds at this port.");
    FOR_EACH (finding, &report->extremes->findings) {
        buffer_add(buffer, "ibfabtop_port_finding");
        add_port_labels(buffer, report, finding->port);
        exposition_add_label(buffer, ',', "kind", value_word(finding_types[finding->kind].name));
        exposition_add_label(buffer, ',', "severity", value_word(severity_name(finding->severity)));
        buffer_add(buffer, "} 1\n");
    }
}

static void collect_finding_counts(const struct report *report, struct metrics *metrics)
{
    const struct view_state *view_state = report->view_state;
    add_gauge_family(metrics, "findings", "How many findings of this kind and severity hold.");
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        for (int severity = 0; severity < SEVERITY_COUNT; severity++)
            add_sample(report, metrics,
                       text_of("kind=\"%s\",severity=\"%s\"", finding_types[kind].name,
                               severity_name(severity))
                           .s,
                       (double)report->extremes->holding[kind][severity]);
    add_gauge_family(
        metrics, "incidents",
        "How many faults there are, each counted once however many findings it makes.");
    for (int severity = SEVERITY_WARNING; severity < SEVERITY_COUNT; severity++)
        add_sample(report, metrics, text_of("severity=\"%s\"", severity_name(severity)).s,
                   (double)report->extremes->incidents[severity]);
    add_gauge(report, metrics, "incidents_silenced", "How many incidents are silenced.",
              (double)view_state->shown.silenced);
}

static void collect_incidents(const struct report *report, struct metrics *metrics)
{
    struct incident_series of_one_sweep = {0};
    const struct incident_series *series = report->incidents;
    if (!series) {
        incident_series_update(&of_one_sweep, report->view_state);
        series = &of_one_sweep;
    }
    struct buffer *lines = add_gauge_family(
        metrics, "incident", "An incident: 1 while its fault lasts, and 0 once all is up again.");
    incident_series_print(series, subnet_of(report), lines);
    add_gauge(report, metrics, "incidents_left_out",
              "How many incidents have no series of their own, because of the limit.",
              (double)series->left_out);
    incident_series_release(&of_one_sweep);
}

/* `fan` is absent for a series of the whole switch. */
static void add_switch_sample(struct metric_family *family, const struct report *report,
                              const struct node *node, struct value fan, struct value value)
{
    struct buffer *buffer = &family->series;
    if (!value_is_known(value))
        return;
    buffer_add(buffer, text_of("ibfabtop_%s", family->name).s);
    exposition_add_label(buffer, '{', "guid", value_word(text_guid(node->guid).s));
    exposition_add_label(buffer, ',', "node", value_text(node->name));
    exposition_add_label(buffer, ',', "subnet", subnet_of(report));
    exposition_add_label(buffer, ',', "fan", fan);
    buffer_add(buffer, "} ");
    exposition_add_number(buffer, value);
    buffer_add_char(buffer, '\n');
}

static bool has_selected_link(const struct report *report, const struct node *node)
{
    FOR_EACH_PORT (port, node)
        if (port_is_up(port) && selection_has_link(&report->view_state->selection, port))
            return true;
    return false;
}

static void collect_switches(const struct report *report, struct metrics *metrics)
{
    add_gauge_family(metrics, "switch_temperature_celsius",
                     "The temperature of the switch's chip.");
    add_gauge_family(metrics, "switch_fan_rpm",
                     "The speed of a switch's fan, by the number of its tachometer.");
    struct metric_family *speeds = &metrics->families.items[metrics->families.count - 1];
    struct metric_family *temperatures = speeds - 1;
    FOR_EACH (node, &report->view_state->fabric->nodes) {
        if (!node_is_switch(*node) || !has_selected_link(report, *node))
            continue;
        struct sensors sensors = node_sensors(*node);
        add_switch_sample(temperatures, report, *node, ABSENT_VALUE,
                          value_real(sensors.temperatures[THERMOMETER_CHIP].now));
        for (int fan = 0; fan < MAX_FANS; fan++)
            if (sensors.fans.known >> fan & 1)
                add_switch_sample(speeds, report, *node, value_whole(fan),
                                  value_whole(sensors.fans.rpm[fan]));
    }
}

typedef VECTOR(const struct field *) field_list;

static const struct field port_info = {
    .metric = {METRIC_GAUGE, "port_info", "What the port is, and what it is cabled to."}};

static void note_info(struct buffer *endings, const field_list *labels, struct port_row *row)
{
    FOR_EACH (label, labels)
        exposition_add_label(endings, ',', (*label)->info_label, field_value(*label, row));
    buffer_add(endings, "} 1\n");
}

static void note_sample(struct buffer *endings, const struct field *field, struct port_row *row)
{
    struct value value =
        extremes_value(row->report->extremes, field, row->port, field_value(field, row));
    bool is_zero = value.type == VALUE_REAL ? value.real == 0 : !value.whole;
    if (!value_is_known(value) ||
        (row->report->lean_metrics && field->lean == LEAN_UNLESS_ZERO && is_zero))
        return;
    buffer_add(endings, "} ");
    /* A counter that has outgrown 64 bits keeps its digits, or it would seem to stand still. */
    if (field->metric.type == METRIC_COUNTER && value.type == VALUE_REAL && value.real >= 0x1p64)
        buffer_add_fixed(endings, value.real, 0);
    else
        exposition_add_number(endings, value);
    buffer_add_char(endings, '\n');
}

static void add_port_family(struct metrics *metrics, const struct field *field)
{
    VECTOR_ADD(&metrics->families, (struct metric_family){field->metric.name, field->metric.help,
                                                          field->metric.type, field});
}

/* A pass over the ports for each family would be slow, so one pass notes how every series ends. */
static void collect_ports(const struct report *report, struct metrics *metrics)
{
    size_t first = metrics->families.count;
    field_list info_labels = {0};
    if (!report->lean_metrics)
        add_port_family(metrics, &port_info);
    FOR_EACH (field, &port_fields) {
        if (field->metric.name && (field->lean || !report->lean_metrics))
            add_port_family(metrics, field);
        if (field->info_label)
            VECTOR_ADD(&info_labels, field);
    }

    sort_list ports = report_ports(report);
    struct port_row row = port_row_of(report);
    for (size_t at = 0; port_row_set_in_pass(&row, &ports, at); at++) {
        add_port_labels(&metrics->port_labels, report, row.port);
        buffer_add_char(&metrics->port_labels, '\0');
        for (size_t i = first; i < metrics->families.count; i++) {
            struct metric_family *family = &metrics->families.items[i];
            if (family->field == &port_info)
                note_info(&family->series, &info_labels, &row);
            else
                note_sample(&family->series, family->field, &row);
            buffer_add_char(&family->series, '\0');
        }
    }
    free(ports.items);
    free(info_labels.items);
}

void metrics_collect(struct metrics *metrics, const struct report *report)
{
    struct extremes of_one_sweep = {0};
    struct report whole = *report;
    if (!whole.extremes)
        whole.extremes = &of_one_sweep;
    extremes_add_findings(whole.extremes, whole.view_state);
    collect_fabric(&whole, metrics);
    collect_port_findings(&whole, metrics);
    collect_finding_counts(&whole, metrics);
    collect_incidents(&whole, metrics);
    collect_switches(&whole, metrics);
    collect_ports(&whole, metrics);
    extremes_clear(&of_one_sweep);
}

static void write_port_series(const struct metric_family *family, const struct buffer *labels,
                              FILE *out)
{
    struct text name = text_of("ibfabtop_%s", family->name);
    struct buffer buffer = {0};
    for (size_t label_at = 0, ending_at = 0; label_at < labels->length;) {
        assert(ending_at < family->series.length);
        const char *label = labels->bytes + label_at, *ending = family->series.bytes + ending_at;
        size_t label_length = strlen(label), ending_length = strlen(ending);
        if (ending_length) {
            buffer_add_bytes(&buffer, name.s, name.length);
            buffer_add_bytes(&buffer, label, label_length);
            buffer_add_bytes(&buffer, ending, ending_length);
            buffer_spill(&buffer, out);
        }
        label_at += label_length + 1;
        ending_at += ending_length + 1;
    }
    buffer_finish(&buffer, out);
}

void metrics_write(const struct metrics *const *subnets, size_t count, FILE *out)
{
    for (size_t at = 0; count && at < subnets[0]->families.count; at++) {
        const struct metric_family *first = &subnets[0]->families.items[at];
        fprintf(out, "# HELP ibfabtop_%s %s\n# TYPE ibfabtop_%s %s\n", first->name, first->help,
                first->name, first->type == METRIC_COUNTER ? "counter" : "gauge");
        for (size_t i = 0; i < count; i++) {
            assert(subnets[i]->families.count == subnets[0]->families.count);
            const struct metric_family *family = &subnets[i]->families.items[at];
            if (family->field)
                write_port_series(family, &subnets[i]->port_labels, out);
            else if (family->series.length)
                fwrite(family->series.bytes, 1, family->series.length, out);
        }
    }
}

void metrics_release(struct metrics *metrics)
{
    FOR_EACH (family, &metrics->families)
        free(family->series.bytes);
    free(metrics->families.items);
    free(metrics->port_labels.bytes);
}

void report_prometheus(const struct report *report, FILE *out)
{
    struct metrics metrics = {0};
    metrics_collect(&metrics, report);
    metrics_write((const struct metrics *[]){&metrics}, 1, out);
    metrics_release(&metrics);
}
