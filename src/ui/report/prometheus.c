/* The text format that node_exporter's textfile collector reads. What is unknown is left out. */
#include "core/model/names.h"
#include "ui/report/buffer.h"
#include "ui/report/extremes.h"

#include <stdlib.h>

enum { REAL_DIGITS = 12 };

static void add_number(struct buffer *buffer, struct value value)
{
    if (value.type == VALUE_BOOL || value.type == VALUE_WHOLE) {
        buffer_add_whole(buffer, value.whole);
        return;
    }
    assert(value.type == VALUE_REAL || value.type == VALUE_SECONDS);
    buffer_add_significant(buffer, value.real, REAL_DIGITS);
}

/* Text is clean already: there is no line feed to escape. */
static void add_escaped(struct buffer *buffer, const char *text)
{
    for (size_t plain; text[plain = strcspn(text, "\"\\")]; text += plain + 1) {
        buffer_add_bytes(buffer, text, plain);
        buffer_add_char(buffer, '\\');
        buffer_add_char(buffer, text[plain]);
    }
    buffer_add(buffer, text);
}

/* `before` is the brace that opens the labels, or a comma. */
static void add_label(struct buffer *buffer, char before, const char *name, struct value value)
{
    if (value.type == VALUE_ABSENT)
        return;
    buffer_add_char(buffer, before);
    buffer_add(buffer, name);
    buffer_add(buffer, "=\"");
    if (value.type == VALUE_WORD || value.type == VALUE_TEXT)
        add_escaped(buffer, value.text);
    else if (value.type != VALUE_NULL)
        add_number(buffer, value);
    buffer_add_char(buffer, '"');
}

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
    add_label(buffer, '{', "guid", value_word(text_guid(port->node->guid).s));
    add_label(buffer, ',', "port", value_whole(port->number));
    add_label(buffer, ',', "node", value_text(port->node->name));
    add_label(buffer, ',', "subnet", subnet_of(report));
}

/* `labels` are ours, and need no escaping; they may be empty. */
static void write_sample(const struct report *report, FILE *out, const char *name,
                         const char *labels, double value)
{
    struct buffer buffer = {0};
    bool has_labels = *labels || subnet_of(report).type != VALUE_ABSENT;
    buffer_add(&buffer, text_of("ibfabtop_%s%s%s", name, *labels ? "{" : "", labels).s);
    add_label(&buffer, *labels ? ',' : '{', "subnet", subnet_of(report));
    buffer_add(&buffer, text_of("%s %.15g\n", has_labels ? "}" : "", value).s);
    buffer_finish(&buffer, out);
}

static void write_heading(FILE *out, const char *name, enum metric_type type, const char *help)
{
    fprintf(out, "# HELP ibfabtop_%s %s\n# TYPE ibfabtop_%s %s\n", name, help, name,
            type == METRIC_COUNTER ? "counter" : "gauge");
}

static void write_gauge(const struct report *report, FILE *out, const char *name, const char *help,
                        double value)
{
    write_heading(out, name, METRIC_GAUGE, help);
    write_sample(report, out, name, "", value);
}

static void write_fabric(const struct report *report, FILE *out)
{
    const struct fabric *fabric = report->view_state->fabric;
    const struct sweep *sweep = &report->extremes->sweep;
    write_gauge(report, out, "sweep_timestamp_seconds", "When the last sweep ended.",
                to_seconds(fabric->sweep.wall));
    write_gauge(report, out, "sweep_duration_seconds", "How long the last sweep took.",
                to_seconds(sweep->duration));
    write_gauge(report, out, "sweep_mads", "Management datagrams sent during the last sweep.",
                sweep->mads);
    write_gauge(report, out, "sweep_timeouts", "Those of them that went unanswered.",
                sweep->timeouts);
    write_gauge(report, out, "switches", "Switches seen.", (double)fabric->counts.switches);
    write_gauge(report, out, "adapters", "Adapters seen.", (double)fabric->counts.adapters);
    write_gauge(report, out, "links", "Links that are up.", (double)report->extremes->fewest_links);
}

static void write_port_findings(const struct report *report, FILE *out)
{
    struct buffer buffer = {0};
    write_heading(out, "port_finding", METRIC_GAUGE,
                  "A warning or an error that holds at this port.");
    FOR_EACH (finding, &report->extremes->findings) {
        buffer_add(&buffer, "ibfabtop_port_finding");
        add_port_labels(&buffer, report, finding->port);
        add_label(&buffer, ',', "kind", value_word(finding_types[finding->kind].name));
        add_label(&buffer, ',', "severity", value_word(severity_name(finding->severity)));
        buffer_add(&buffer, "} 1\n");
    }
    buffer_finish(&buffer, out);
}

static void write_finding_counts(const struct report *report, FILE *out)
{
    const struct view_state *view_state = report->view_state;
    write_heading(out, "findings", METRIC_GAUGE,
                  "How many findings of this kind and severity hold.");
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        for (int severity = 0; severity < SEVERITY_COUNT; severity++)
            write_sample(report, out, "findings",
                         text_of("kind=\"%s\",severity=\"%s\"", finding_types[kind].name,
                                 severity_name(severity))
                             .s,
                         (double)report->extremes->holding[kind][severity]);
    write_heading(out, "incidents", METRIC_GAUGE,
                  "How many faults there are, each counted once however many findings it makes.");
    for (int severity = SEVERITY_WARNING; severity < SEVERITY_COUNT; severity++)
        write_sample(report, out, "incidents",
                     text_of("severity=\"%s\"", severity_name(severity)).s,
                     (double)report->extremes->incidents[severity]);
    write_gauge(report, out, "incidents_silenced", "How many more the --ignore file covers.",
                (double)view_state->shown.silenced);
}

/*
 * The format wants each metric's series together, but a pass over the ports for each would be slow.
 * So one pass notes how every series ends, and the lines are put together afterwards.
 */
struct family {
    const struct field *field;
    struct buffer endings; /* a string a port: what follows its labels, or "" for no series */
};

typedef VECTOR(struct family) family_list;
typedef VECTOR(const struct field *) field_list;

static const struct field port_info = {
    .metric = {METRIC_GAUGE, "port_info", "What the port is, and what it is cabled to."}};

static void note_info(struct buffer *endings, const field_list *labels, struct port_row *row)
{
    FOR_EACH (label, labels)
        add_label(endings, ',', (*label)->info_label, field_value(*label, row));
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
        add_number(endings, value);
    buffer_add_char(endings, '\n');
}

/* `labels` holds a string a port, in the order of the endings. */
static void write_family(const struct family *family, const struct buffer *labels, FILE *out)
{
    const struct field *field = family->field;
    struct text name = text_of("ibfabtop_%s", field->metric.name);
    struct buffer buffer = {0};
    write_heading(out, field->metric.name, field->metric.type, field->metric.help);
    for (size_t label_at = 0, ending_at = 0; label_at < labels->length;) {
        assert(ending_at < family->endings.length);
        const char *label = labels->bytes + label_at, *ending = family->endings.bytes + ending_at;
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

static void write_ports(const struct report *report, FILE *out)
{
    family_list families = {0};
    field_list info_labels = {0};
    if (!report->lean_metrics)
        VECTOR_ADD(&families, (struct family){&port_info});
    FOR_EACH (field, &port_fields) {
        if (field->metric.name && (field->lean || !report->lean_metrics))
            VECTOR_ADD(&families, (struct family){field});
        if (field->info_label)
            VECTOR_ADD(&info_labels, field);
    }

    sort_list ports = report_ports(report);
    struct port_row row = port_row_of(report);
    struct buffer labels = {0};
    for (size_t at = 0; port_row_set_in_pass(&row, &ports, at); at++) {
        add_port_labels(&labels, report, row.port);
        buffer_add_char(&labels, '\0');
        FOR_EACH (family, &families) {
            if (family->field == &port_info)
                note_info(&family->endings, &info_labels, &row);
            else
                note_sample(&family->endings, family->field, &row);
            buffer_add_char(&family->endings, '\0');
        }
    }

    FOR_EACH (family, &families) {
        write_family(family, &labels, out);
        free(family->endings.bytes);
    }
    free(labels.bytes);
    free(ports.items);
    free(info_labels.items);
    free(families.items);
}

void report_prometheus(const struct report *report, FILE *out)
{
    struct extremes of_one_sweep = {0};
    struct report whole = *report;
    if (!whole.extremes)
        whole.extremes = &of_one_sweep;
    extremes_add_findings(whole.extremes, whole.view_state);
    write_fabric(&whole, out);
    write_port_findings(&whole, out);
    write_finding_counts(&whole, out);
    write_ports(&whole, out);
    extremes_clear(&of_one_sweep);
}
