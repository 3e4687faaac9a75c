/* One row a port, for spreadsheets. An empty cell is a figure that is not known. */
#include "core/model/names.h"
#include "ui/report/report.h"

#include <csv.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Writes either a row or the headings, so the two cannot drift apart. */
struct writer {
    FILE *out;
    bool headings, begun;
};

static bool begin_cell(struct writer *writer, const char *heading)
{
    fputs(writer->begun ? "," : "", writer->out);
    writer->begun = true;
    if (writer->headings)
        fputs(heading, writer->out);
    return !writer->headings;
}

static void plain(struct writer *writer, const char *heading, const char *value)
{
    if (begin_cell(writer, heading) && value)
        fputs(value, writer->out);
}

/* Any host can choose its name, and a spreadsheet runs a cell that begins like a formula. */
static void name(struct writer *writer, const char *heading, const char *value)
{
    if (!begin_cell(writer, heading) || !value)
        return;
    const char *first = value + strspn(value, " ");
    struct text safe = text_of("%s", *first && strchr("=+-@", *first) ? "'" : "");
    /* Where the list separator is a semicolon, one inside the name would start a cell too. */
    for (const char *at = value; *at; at++) {
        const char *next = at + 1 + strspn(at + 1, " \"");
        text_add(&safe, "%c%s", *at, *at == ';' && *next && strchr("=+-@", *next) ? "'" : "");
    }
    csv_fwrite(writer->out, safe.s, safe.length);
}

static void real(struct writer *writer, const char *heading, double value)
{
    if (begin_cell(writer, heading) && isfinite(value))
        fprintf(writer->out, "%.*f", value >= 1e6 ? 0 : 6, value);
}

static void whole(struct writer *writer, const char *heading, bool is_known, uint64_t value)
{
    if (begin_cell(writer, heading) && is_known)
        fprintf(writer->out, "%" PRIu64, value);
}

static struct text utc(micros wall)
{
    struct text text = {0};
    struct tm parts;
    time_t seconds = wall / SECOND;
    if (wall > 0 && gmtime_r(&seconds, &parts)) {
        text.length = strftime(text.s, sizeof text.s, "%FT%T", &parts);
        text_add(&text, ".%03dZ", (int)(wall % SECOND / MILLISECOND));
    }
    return text;
}

static void write_identity(struct writer *writer, const struct port *port)
{
    const struct port *peer = port->peer;
    plain(writer, "guid", text_guid(port->node->guid).s);
    whole(writer, "port", true, port->number);
    name(writer, "node", port->node->name);
    plain(writer, "type", node_type_name(port->node->info.type));
    whole(writer, "lid", port_lid(port), port_lid(port));
    plain(writer, "state", port_state_name(port->info.state));
    plain(writer, "peer_guid", peer ? text_guid(peer->node->guid).s : NULL);
    whole(writer, "peer_port", peer, peer ? peer->number : 0);
    name(writer, "peer_node", peer ? peer->node->name : NULL);
    plain(writer, "width", lanes_name(WIDTH, link_active(port, WIDTH)));
    plain(writer, "speed", lanes_name(SPEED, link_active(port, SPEED)));
}

static void write_notes(struct writer *writer, const struct port *port, const struct meter *meter)
{
    struct text alarms = {0}, saturated = {0};
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (port->alarms & FINDING_BIT(kind))
            text_join(&alarms, " ", finding_types[kind].name);
    FOR_EACH_COUNTER (counter, meter->saturated)
        text_join(&saturated, " ", counter_types[counter].name);
    plain(writer, "findings", alarms.s);
    plain(writer, "saturated", saturated.s);
}

static void write_row(struct writer writer, const struct report *report, const struct port *port)
{
    static const struct activity unread = {.peaks = {NAN, NAN, NAN}};
    const struct activity *activity = port->activity ? port->activity : &unread;
    struct figures figures = viewing_figures(report->viewing, port);
    const struct tally *tally = report_tally(report, port);

    plain(&writer, "time", utc(report->viewing->fabric->sweep.wall).s);
    write_identity(&writer, port);
    real(&writer, "seconds", tally->span ? to_seconds(tally->span) : NAN);
    real(&writer, "tx_bytes_per_second", figures.tx);
    real(&writer, "rx_bytes_per_second", figures.rx);
    real(&writer, "load_percent", figures.load * 100);
    real(&writer, "congestion_ratio", figures.ratio);
    real(&writer, "stall_percent", figures.stall * 100);
    real(&writer, "peak_tx_bytes_per_second", activity->peaks.tx);
    real(&writer, "peak_congestion_ratio", activity->peaks.ratio);
    write_notes(&writer, port, &activity->meter);
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        const char *counter_name = counter_types[counter].name;
        whole(&writer, writer.headings ? text_of("delta_%s", counter_name).s : "",
              report_has_delta(report, tally, counter), tally->count[counter]);
        whole(&writer, writer.headings ? text_of("total_%s", counter_name).s : "",
              meter_present(&activity->meter) & COUNTER_BIT(counter),
              meter_total(&activity->meter, counter));
    }
    fputc('\n', writer.out);
}

void report_csv(const struct report *report, FILE *out)
{
    ranking ports = report_ports(report);
    struct node nobody = {0};
    if (report->is_first)
        write_row((struct writer){out, .headings = true}, report, &(struct port){.node = &nobody});
    FOR_EACH (entry, &ports)
        write_row((struct writer){out}, report, entry->item);
    free(ports.items);
}
