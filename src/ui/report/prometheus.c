/* The text format that node_exporter's textfile collector reads. What is unknown is left out. */
#include "core/model/names.h"
#include "ui/report/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Names are clean already: there is no line feed to escape. */
static struct text label(const char *name, const char *value)
{
    struct text text = text_of("%s=\"", name);
    while (*value) {
        int plain = (int)strcspn(value, "\"\\");
        text_add(&text, "%.*s%s%.1s", plain, value, value[plain] ? "\\" : "", value + plain);
        value += plain + (value[plain] != '\0');
    }
    text_add(&text, "\"");
    return text;
}

static struct text port_labels(const struct port *port)
{
    return text_of("guid=\"%s\",port=\"%u\",%s", text_guid(port->node->guid).s, port->number,
                   label("node", port->node->name).s);
}

static void heading(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP ibfabtop_%s %s\n# TYPE ibfabtop_%s %s\n", name, help, name, type);
}

static void gauge(FILE *out, const char *name, const char *help, double value)
{
    heading(out, name, "gauge", help);
    fprintf(out, "ibfabtop_%s %.15g\n", name, value);
}

struct subject {
    const struct port *port;
    char *labels;
    struct figures figures;
    bool stale;
};

typedef VECTOR(struct subject) subject_list;

static void write_counter(const subject_list *subjects, enum counter counter, FILE *out)
{
    struct text name = text_of("port_%s_total", counter_types[counter].metric);
    bool is_data = counter == XMIT_DATA || counter == RCV_DATA;
    heading(out, name.s, "counter",
            text_of("%s%s.", counter_types[counter].name, is_data ? ", in bytes" : "").s);
    FOR_EACH (subject, subjects) {
        const struct meter *meter =
            subject->port->activity ? &subject->port->activity->meter : NULL;
        /* A stuck counter would pass for an idle one. */
        if (!meter || !(meter_present(meter) & ~meter->saturated & COUNTER_BIT(counter)) ||
            subject->stale)
            continue;
        uint64_t total = meter_total(meter, counter), scale = is_data ? BYTES_A_WORD : 1;
        if (total <= UINT64_MAX / scale)
            fprintf(out, "ibfabtop_%s{%s} %" PRIu64 "\n", name.s, subject->labels, total * scale);
        else
            fprintf(out, "ibfabtop_%s{%s} %.0f\n", name.s, subject->labels,
                    (double)total * (double)scale);
    }
}

static double is_up(const struct subject *subject)
{
    return port_is_up(subject->port);
}

static double capacity(const struct subject *subject)
{
    return link_capacity(subject->port);
}

static double ratio(const struct subject *subject)
{
    return subject->figures.ratio;
}

static double stall(const struct subject *subject)
{
    return subject->figures.stall;
}

static double stuck(const struct subject *subject)
{
    return subject->port->activity
               ? (double)__builtin_popcount(subject->port->activity->meter.saturated)
               : NAN;
}

static void write_gauges(const subject_list *subjects, FILE *out)
{
    static const struct {
        const char *name, *help;
        double (*value)(const struct subject *);
    } gauges[] = {
        {"port_up", "Whether the port's link is up.", is_up},
        {"port_rate_bytes_per_second", "The data rate of the port's link.", capacity},
        {"port_congestion_ratio", "Ticks waited for each packet sent, in the last interval.",
         ratio},
        {"port_stall_ratio",
         "An estimate of the share of the last interval that a switch port spent waiting.", stall},
        {"port_saturated_counters", "How many of the port's counters are stuck, and so left out.",
         stuck},
    };
    for (size_t i = 0; i < COUNT_OF(gauges); i++) {
        heading(out, gauges[i].name, "gauge", gauges[i].help);
        FOR_EACH (subject, subjects)
            if (isfinite(gauges[i].value(subject)))
                fprintf(out, "ibfabtop_%s{%s} %.12g\n", gauges[i].name, subject->labels,
                        gauges[i].value(subject));
    }
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void write_info(const subject_list *subjects, FILE *out)
{
    heading(out, "port_info", "gauge", "What the port is, and what it is cabled to.");
    FOR_EACH (subject, subjects) {
        const struct port *port = subject->port, *peer = port->peer;
        fprintf(out, "ibfabtop_port_info{%s,type=\"%s\",width=\"%s\",speed=\"%s\"", subject->labels,
                or_empty(node_type_name(port->node->info.type)),
                or_empty(lanes_name(WIDTH, link_active(port, WIDTH))),
                or_empty(lanes_name(SPEED, link_active(port, SPEED))));
        if (peer)
            fprintf(out, ",peer_guid=\"%s\",peer_port=\"%u\",%s", text_guid(peer->node->guid).s,
                    peer->number, label("peer_node", peer->node->name).s);
        fputs("} 1\n", out);
    }
}

static void write_findings(const struct viewing *viewing, FILE *out)
{
    size_t counts[FINDING_KIND_COUNT][SEVERITY_COUNT] = {0};
    const struct finding *last = NULL;
    heading(out, "port_finding", "gauge", "A warning or an error that holds at this port.");
    FOR_EACH (finding, &viewing->fabric->findings) {
        if (finding->ended || !viewing_shows_finding(viewing, finding))
            continue;
        counts[finding->kind][finding->severity]++;
        /* One series twice would make the collector drop the whole file. */
        bool repeats = last && last->kind == finding->kind && last->severity == finding->severity &&
                       finding_place(last) == finding_place(finding);
        if (finding_place(finding) && finding->severity != SEVERITY_INFO && !repeats)
            fprintf(out, "ibfabtop_port_finding{%s,kind=\"%s\",severity=\"%s\"} 1\n",
                    port_labels(finding_place(finding)).s, finding_types[finding->kind].name,
                    severity_name(finding->severity));
        last = finding;
    }
    heading(out, "findings", "gauge", "How many findings of this kind and severity hold.");
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        for (int severity = 0; severity < SEVERITY_COUNT; severity++)
            fprintf(out, "ibfabtop_findings{kind=\"%s\",severity=\"%s\"} %zu\n",
                    finding_types[kind].name, severity_name(severity), counts[kind][severity]);
}

void report_prometheus(const struct report *report, FILE *out)
{
    const struct fabric *fabric = report->viewing->fabric;
    ranking ports = report_ports(report);
    subject_list subjects = {0};
    FOR_EACH (entry, &ports) {
        struct text labels = port_labels(entry->item);
        VECTOR_ADD(&subjects, (struct subject){entry->item, duplicate(labels.s, labels.length + 1),
                                               viewing_figures(report->viewing, entry->item),
                                               port_is_stale(fabric, entry->item)});
    }

    gauge(out, "sweep_timestamp_seconds", "When the last sweep ended.",
          to_seconds(fabric->sweep.wall));
    gauge(out, "sweep_duration_seconds", "How long the last sweep took.",
          to_seconds(fabric->sweep.duration));
    gauge(out, "sweep_mads", "Management datagrams sent during the last sweep.",
          fabric->sweep.mads);
    gauge(out, "sweep_timeouts", "Those of them that went unanswered.", fabric->sweep.timeouts);
    gauge(out, "switches", "Switches seen.", (double)fabric->census.switches);
    gauge(out, "adapters", "Adapters seen.", (double)fabric->census.adapters);
    gauge(out, "links", "Links that are up.", (double)fabric->census.links);
    write_findings(report->viewing, out);
    write_info(&subjects, out);
    write_gauges(&subjects, out);
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        write_counter(&subjects, counter, out);

    FOR_EACH (subject, &subjects)
        free(subject->labels);
    free(subjects.items);
    free(ports.items);
}
