/* One object a line. */
#include "core/model/host.h"
#include "core/model/names.h"
#include "core/query/coverage.h"
#include "ui/link/isolation.h"
#include "ui/report/acceptance_report.h"
#include "ui/report/check.h"
#include "ui/report/fields.h"
#include "ui/report/job_report.h"
#include "ui/report/json_ports.h"
#include "ui/report/period_report.h"
#include "ui/silence_text.h"

static void put_cause(struct json *json, const struct port *cause)
{
    if (!cause) {
        json_put(json, "cause", NULL_VALUE);
        return;
    }
    json_begin_object(json, "cause");
    json_put_port_key(json, cause);
    json_end_object(json);
}

static void put_share(struct json *json, const struct fabric *fabric, const struct share *share)
{
    bool is_job = share->kind == SHARE_OF_JOB;
    const char *user = is_job ? shares_job_user(fabric, share->id) : "";
    struct text id = text_of("%llu", (unsigned long long)share->id);
    double hundredths = round((double)share->part * 100) / 100;
    json_begin_object(json, NULL);
    json_put(json, "id", is_job ? value_word(id.s) : NULL_VALUE);
    json_put(json, "user", *user ? value_text(user) : NULL_VALUE);
    json_put(json, "share", share->is_uncertain ? NULL_VALUE : value_real(hundredths));
    if (share->kind == SHARE_OF_HOST)
        json_put(json, "host", value_text(share_owner_text(fabric, share).s));
    json_end_object(json);
}

static void put_shares(struct json *json, const struct fabric *fabric, const struct share *shares)
{
    json_begin_list(json, "shares");
    for (size_t i = 0; i < KEPT_SHARES && shares[i].kind != SHARE_NONE; i++)
        put_share(json, fabric, &shares[i]);
    json_end_list(json);
}

void json_put_finding(struct json *json, const struct view_state *view_state,
                      const struct finding *finding)
{
    const struct fabric *fabric = view_state->fabric;
    struct explanation explanation = finding_explain(fabric, finding);
    const struct unresponsive *unresponsive = finding_unresponsive(finding);
    json_begin_object(json, NULL);
    json_put(json, "kind", value_word(finding_types[finding->kind].name));
    json_put(json, "severity", value_word(severity_name(finding->severity)));
    json_put_port_key(json, finding_place(finding));
    json_put(json, "text", value_text(explanation.what.s));
    json_put(json, "advice", value_text(explanation.next.s));
    json_put(json, "id", value_word(finding_id(finding).s));
    json_put(json, "since", value_seconds(finding_since_wall(fabric, finding)));
    json_put(json, "part_of",
             finding->part_of ? value_word(finding_id(finding_primary(finding)).s) : NULL_VALUE);
    json_put(json, "silenced", value_bool(finding->silenced));
    struct text jobs = finding_jobs(fabric, finding);
    if (jobs.length)
        json_put(json, "jobs", value_text(jobs.s));
    if (finding_shares(finding))
        put_shares(json, fabric, finding_shares(finding));
    if (finding->kind == FINDING_CONGESTED)
        put_cause(json, finding->cause);
    if (unresponsive)
        json_put(json, "path", value_text(path_text(&unresponsive->path).s));
    isolation_put(json, fabric, finding);
    if (finding->ended)
        json_put(json, "ended", value_seconds(fabric_wall(fabric, finding->ended)));
    if (view_state->period)
        period_put_episodes(json, view_state->period, finding);
    json_end_object(json);
}

static void put_findings(struct json *json, const struct view_state *view_state, FILE *out)
{
    json_begin_list(json, "findings");
    FOR_EACH (finding, &view_state->shown.findings) {
        json_put_finding(json, view_state, *finding);
        buffer_spill(&json->buffer, out);
    }
    json_end_list(json);
}

static void put_event(struct json *json, const struct fabric *fabric, const struct event *event)
{
    json_begin_object(json, NULL);
    json_put(json, "time", value_seconds(event->wall));
    json_put(json, "kind", value_word(event_types[event->kind].name));
    json_put_port_key(json, fabric_port(fabric, event->key));
    json_put(json, "text", value_text(event_sentence(event).s));
    json_end_object(json);
}

static void put_events(struct json *json, const struct report *report, FILE *out)
{
    size_t at = 0;
    json_begin_list(json, "events");
    for (const struct event *event; (event = report_next_event(report, &at));) {
        put_event(json, report->view_state->fabric, event);
        buffer_spill(&json->buffer, out);
    }
    json_end_list(json);
}

static void put_sweep(struct json *json, const struct fabric *fabric)
{
    const struct sweep *sweep = &fabric->sweep;
    bool swept = source_traits(fabric)->has_sweeps;
    json_begin_object(json, "sweep");
    json_put(json, "seconds", swept ? value_real(to_seconds(sweep->duration)) : NULL_VALUE);
    json_put(json, "mads", swept ? value_whole(sweep->mads) : NULL_VALUE);
    json_put(json, "timeouts", swept ? value_whole(sweep->timeouts) : NULL_VALUE);
    json_put(json, "overran", value_bool(sweep_overran(sweep)));
    json_end_object(json);
}

static void put_counts(struct json *json, const struct fabric *fabric)
{
    json_begin_object(json, "fabric");
    json_put(json, "switches", value_whole(fabric->counts.switches));
    json_put(json, "adapters", value_whole(fabric->counts.adapters));
    json_put(json, "aggregation_nodes", value_whole(fabric->counts.aggregation_nodes));
    json_put(json, "routers", value_whole(fabric->counts.routers));
    json_put(json, "links", value_whole(fabric->counts.links));
    json_put(json, "cables", value_whole(fabric->counts.cables));
    json_put_port(json, "sm", fabric->sm == SM_MASTER ? fabric->master : NULL);
    json_end_object(json);
}

static void put_hosts(struct json *json, const struct view_state *view_state)
{
    const struct host_summary *summary = &view_state->hosts;
    json_begin_object(json, "hosts");
    json_put(json, "count", value_whole(summary->hosts.count));
    json_put(json, "tx_bytes", value_real(summary->moved.tx_bytes));
    json_put(json, "rx_bytes", value_real(summary->moved.rx_bytes));
    json_put(json, "tx_bytes_per_second", value_real(summary->moved.tx));
    json_put(json, "rx_bytes_per_second", value_real(summary->moved.rx));
    json_put(json, "unknown_links", value_whole(summary->unknown_links));
    json_begin_list(json, "stragglers");
    FOR_EACH (host, &summary->hosts)
        if (host->straggles && view_state->selection.hosts.count)
            json_put(json, NULL, value_text(host_name(host->host).s));
    json_end_list(json);
    json_begin_list(json, "unmatched");
    FOR_EACH (name, &view_state->selection.unmatched)
        json_put(json, NULL, value_text(*name));
    json_end_list(json);
    json_end_object(json);
}

static void put_coverage(struct json *json, const struct view_state *view_state)
{
    struct coverage coverage = coverage_of(view_state->fabric, &view_state->selection);
    json_begin_object(json, "coverage");
    json_put(json, "links", value_whole(coverage.links));
    json_put(json, "bit_errors_read", value_whole(coverage.bit_errors_read));
    json_end_object(json);
}

static void put_field(struct json *json, const char *name, struct port_row *row)
{
    json_put(json, name, field_value(field_named(name), row));
}

static void put_hop(struct json *json, const struct report *report, const struct port *port)
{
    struct port_row row = port_row_of(report);
    port_row_set(&row, port);
    json_begin_object(json, NULL);
    json_put_port_name(json, port);
    json_put_port(json, "peer", port->peer);
    json_put(json, "rate", value_text(link_rate_text(port).s));
    put_field(json, "tx_bytes_per_second", &row);
    put_field(json, "rx_bytes_per_second", &row);
    put_field(json, "load_percent", &row);
    put_field(json, "congestion_ratio", &row);
    put_field(json, "stall_percent", &row);
    json_end_object(json);
}

static void put_route(struct json *json, const char *key, const struct report *report,
                      const struct route *route)
{
    json_begin_object(json, key);
    json_put(json, "arrives", value_bool(route->end == ROUTE_ARRIVES));
    json_put(json, "text", value_text(route_verdict(route).s));
    json_begin_list(json, "hops");
    for (size_t i = 0; i < route->length; i++)
        put_hop(json, report, route->hops[i]);
    json_end_list(json);
    json_end_object(json);
}

static void put_command(struct json *json, const struct command_run *run)
{
    json_begin_object(json, "command");
    json_put(json, "status", value_whole(run->status));
    json_put(json, "seconds", value_real(to_seconds(run->duration)));
    json_put(json, "complete", value_bool(run->is_complete));
    json_end_object(json);
}

static void put_last_check(struct json *json, const struct last_check *last)
{
    json_begin_object(json, "state");
    json_put(json, "seconds_since_last_check", value_seconds(last->age));
    json_put(json, "saved", value_bool(!last->cannot_save));
    json_end_object(json);
}

/* The worst of the subnets' verdicts is the exit status, even if one could not be opened. */
static void put_verdict(struct json *json, const struct view_state *view_state)
{
    struct text error = {0};
    int status = check_status(view_state, &error);
    if (view_state->subnet && view_state->subnet->display->open_errors.length) {
        status = plugin_worse(status, EXIT_CANNOT_RUN);
        text_join(&error, "; ",
                  text_of("not seen: %s", view_state->subnet->display->open_errors.s).s);
    }
    plugin_put_verdict(json, status, error.s);
}

/* The list is left out while it is empty. */
static void put_unmatched_rules(struct json *json, const struct view_state *view_state)
{
    size_t count = 0;
    FOR_EACH (note, view_state_rule_matches(view_state)) {
        if (note->match != RULE_UNMATCHED)
            continue;
        if (!count++)
            json_begin_list(json, "unmatched_rules");
        json_begin_object(json, NULL);
        json_put(json, "rule", value_text(note->place));
        json_put(json, "text", value_text(rule_unmatched_text(note).s));
        json_end_object(json);
    }
    if (count)
        json_end_list(json);
}

void report_json(const struct report *report, FILE *out)
{
    static const char *const scopes[SCOPE_COUNT] = {"interval", "run", "lifetime"};
    const struct view_state *view_state = report->view_state;
    const struct fabric *fabric = view_state->fabric;
    struct json json = json_start();
    struct route route;

    json_begin_object(&json, NULL);
    json_put(&json, "schema", value_whole(REPORT_SCHEMA));
    json_put(&json, "time", value_seconds(fabric->sweep.wall));
    json_put(&json, "scope", value_word(scopes[view_state->scope]));
    if (report->is_check)
        put_verdict(&json, view_state);
    json_begin_object(&json, "subnet");
    json_put(&json, "label", value_text(view_state_label(view_state)));
    json_end_object(&json);
    put_sweep(&json, fabric);
    put_counts(&json, fabric);
    put_hosts(&json, view_state);
    if (report->is_check && coverage_applies(fabric))
        put_coverage(&json, view_state);
    if (report->is_check)
        acceptance_put_json(&json, view_state);
    if (view_state->last_check.is_sought)
        put_last_check(&json, &view_state->last_check);
    if (report->run && report->run->command[0])
        put_command(&json, report->run);
    if (view_state->period)
        period_put_json(&json, view_state);
    if (view_state_route(view_state, 0, &route)) {
        put_route(&json, "route", report, &route);
        json_begin_list(&json, "routes");
        for (size_t rail = 0; view_state_route(view_state, rail, &route); rail++)
            put_route(&json, NULL, report, &route);
        json_end_list(&json);
    }
    put_unmatched_rules(&json, view_state);
    json_put_ports(&json, "ports", report, out);
    put_findings(&json, view_state, out);
    put_events(&json, report, out);
    job_report_put_json(&json, view_state);
    json_end_object(&json);
    json_finish(&json, out);
}
