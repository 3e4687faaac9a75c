/* One object a line. It is written port by port: a large fabric would make a very large tree. */
#include "core/model/names.h"
#include "ui/report/report.h"

#include <json.h>
#include <math.h>
#include <stdlib.h>

enum { SCHEMA = 1 };

/* NULL is JSON's null. Keys must outlive the object. */
static void put(json_object *object, const char *key, json_object *value)
{
    json_object_object_add_ex(object, key, value,
                              JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT);
}

static json_object *string(const char *text)
{
    return text ? json_object_new_string(text) : NULL;
}

static json_object *whole(uint64_t value)
{
    return json_object_new_uint64(value);
}

static json_object *known(uint64_t value)
{
    return value ? whole(value) : NULL;
}

static json_object *real(double value)
{
    return isfinite(value) ? json_object_new_double_s(value, text_of("%.10g", value).s) : NULL;
}

static json_object *seconds(micros span)
{
    return span > 0
               ? json_object_new_double_s(to_seconds(span), text_of("%.6f", to_seconds(span)).s)
               : NULL;
}

static void write_value(json_object *value, FILE *out)
{
    fputs(json_object_to_json_string_ext(value,
                                         JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE),
          out);
    json_object_put(value);
}

static void write_member(const char *key, json_object *value, FILE *out)
{
    fprintf(out, ",\"%s\":", key);
    write_value(value, out);
}

static void put_place(json_object *object, const struct port *port)
{
    put(object, "guid", port ? string(text_guid(port->node->guid).s) : NULL);
    put(object, "port", port ? whole(port->number) : NULL);
}

static json_object *place(const struct port *port, bool named)
{
    if (!port)
        return NULL;
    json_object *object = json_object_new_object();
    put_place(object, port);
    if (named)
        put(object, "node", string(port->node->name));
    return object;
}

static json_object *lane_names(enum aspect aspect, unsigned mask)
{
    json_object *names = mask ? json_object_new_array_ext(4) : NULL;
    for (unsigned bit = 1; bit <= mask; bit *= 2)
        if (mask & bit)
            json_object_array_add(names, string(lanes_name(aspect, bit)));
    return names;
}

static json_object *lanes(const struct port *port, enum aspect aspect)
{
    const struct lanes *own = &port->info.lanes[aspect];
    json_object *object = json_object_new_object();
    put(object, "supported", lane_names(aspect, own->supported));
    put(object, "enabled", lane_names(aspect, own->enabled));
    put(object, "active", string(lanes_name(aspect, port_is_up(port) ? own->active : 0)));
    return object;
}

static json_object *counter_names(counter_set counters)
{
    json_object *names = json_object_new_array_ext(1);
    FOR_EACH_COUNTER (counter, counters)
        json_object_array_add(names, string(counter_types[counter].name));
    return names;
}

static void put_counters(json_object *object, const struct report *report, const struct port *port)
{
    static const struct meter unread;
    const struct meter *meter = port->activity ? &port->activity->meter : &unread;
    const struct tally *tally = report_tally(report, port);
    json_object *totals = json_object_new_object(), *deltas = json_object_new_object();
    FOR_EACH_COUNTER (counter, meter_present(meter)) {
        put(totals, counter_types[counter].name, whole(meter_total(meter, counter)));
        put(deltas, counter_types[counter].name,
            report_has_delta(report, tally, counter) ? whole(tally->count[counter]) : NULL);
    }
    put(object, "seconds", seconds(tally->span));
    put(object, "total", totals);
    put(object, "delta", deltas);
    put(object, "saturated", counter_names(meter->saturated));
    put(object, "reset", counter_names(tally->at_least & ~meter->saturated));
    put(object, "stale", json_object_new_boolean(port_is_stale(report->viewing->fabric, port)));
}

static void put_figures(json_object *object, const struct report *report, const struct port *port)
{
    struct figures figures = viewing_figures(report->viewing, port);
    put(object, "tx_bytes_per_second", real(figures.tx));
    put(object, "rx_bytes_per_second", real(figures.rx));
    put(object, "load_percent", real(figures.load * 100));
    put(object, "congestion_ratio", real(figures.ratio));
    put(object, "stall_percent", real(figures.stall * 100));
}

static json_object *peaks(const struct peaks *highest)
{
    json_object *object = json_object_new_object();
    put(object, "tx_bytes_per_second", real(highest->tx));
    put(object, "rx_bytes_per_second", real(highest->rx));
    put(object, "congestion_ratio", real(highest->ratio));
    return object;
}

static void put_inspection(json_object *object, const struct port *port)
{
    struct attribute_value value;
    json_object *details = json_object_new_object();
    for (enum attribute id = 0; id <= MAX_RETRANSMISSION; id++)
        if (id != FEC_MODE && attributes_get(&port->attributes, id, &value))
            put(details, attribute_specs[id].name, whole(value.whole));
    put(object, "details", details);
    if (!attributes_get(&port->attributes, ROUND_TRIP_BY_PATH, &value))
        return;
    json_object *round_trips = json_object_new_object();
    put(round_trips, "by_path", real(value.real));
    put(round_trips, "by_lid", real(port_attribute(port, ROUND_TRIP_BY_LID)));
    put(object, "round_trip_seconds", round_trips);
}

static json_object *port_object(const struct report *report, const struct port *port)
{
    const struct access *access = port_home(port)->access;
    json_object *object = place(port, true);
    put(object, "description", string(port->node->description));
    put(object, "type", string(node_type_name(port->node->info.type)));
    put(object, "lid", known(port_lid(port)));
    put(object, "path", access && access->reachable ? string(path_text(&access->path).s) : NULL);
    put(object, "state", string(port_state_name(port->info.state)));
    put(object, "physical_state", string(physical_state_name(port->info.physical)));
    put(object, "mtu", known(mtu_bytes(port->info.mtu)));
    put(object, "peer", place(port->peer, true));
    put(object, "width", lanes(port, WIDTH));
    put(object, "speed", lanes(port, SPEED));
    put_counters(object, report, port);
    put_figures(object, report, port);
    if (report->run)
        put(object, "peak", port->activity ? peaks(&port->activity->peaks) : NULL);
    if (port->attributes.size)
        put_inspection(object, port);
    return object;
}

static json_object *finding_object(const struct fabric *fabric, const struct finding *finding)
{
    struct explanation explanation = finding_explain(fabric, finding);
    const struct silence *silence = finding_silence(fabric, finding);
    json_object *object = json_object_new_object();
    put(object, "kind", string(finding_types[finding->kind].name));
    put(object, "severity", string(severity_name(finding->severity)));
    put_place(object, finding_place(finding));
    put(object, "text", string(explanation.what.s));
    put(object, "advice", string(explanation.next.s));
    if (finding->kind == FINDING_CONGESTED)
        put(object, "cause", place(finding->cause, false));
    if (silence)
        put(object, "path", string(path_text(&silence->path).s));
    if (finding->ended)
        put(object, "ended", seconds(fabric_wall(fabric, finding->ended)));
    return object;
}

static json_object *events(const struct report *report)
{
    const struct fabric *fabric = report->viewing->fabric;
    json_object *list = json_object_new_array();
    uint64_t at = 0;
    for (const struct event *event; (event = report_next_event(report, &at));) {
        json_object *object = json_object_new_object();
        put(object, "time", seconds(fabric_wall(fabric, event->time)));
        put(object, "kind", string(event_types[event->kind].name));
        put_place(object, fabric_port(fabric, event->key));
        put(object, "text", string(event->text));
        json_object_array_add(list, object);
    }
    return list;
}

static json_object *sweep(const struct fabric *fabric)
{
    bool swept = fabric->origin.kind != ORIGIN_FILES;
    json_object *object = json_object_new_object();
    put(object, "seconds", swept ? real(to_seconds(fabric->sweep.duration)) : NULL);
    put(object, "mads", swept ? whole(fabric->sweep.mads) : NULL);
    put(object, "timeouts", swept ? whole(fabric->sweep.timeouts) : NULL);
    put(object, "overran", json_object_new_boolean(sweep_overran(&fabric->sweep)));
    return object;
}

static json_object *totals(const struct fabric *fabric)
{
    json_object *object = json_object_new_object();
    put(object, "switches", whole(fabric->census.switches));
    put(object, "adapters", whole(fabric->census.adapters));
    put(object, "aggregation_nodes", whole(fabric->census.aggregation_nodes));
    put(object, "routers", whole(fabric->census.routers));
    put(object, "links", whole(fabric->census.links));
    put(object, "sm", fabric->sm == SM_MASTER ? place(fabric->master, true) : NULL);
    return object;
}

static json_object *hosts(const struct viewing *viewing)
{
    const struct host_summary *summary = &viewing->hosts;
    json_object *object = json_object_new_object(), *stragglers = json_object_new_array(),
                *unmatched = json_object_new_array();
    FOR_EACH (host, &summary->hosts)
        if (host->straggles && viewing->selection.hosts.count)
            json_object_array_add(stragglers, json_object_new_string_len(host->port->node->name,
                                                                         (int)host->name_length));
    FOR_EACH (name, &viewing->selection.unmatched)
        json_object_array_add(unmatched, string(*name));
    put(object, "count", whole(summary->hosts.count));
    put(object, "tx_bytes", real(summary->moved.tx_bytes));
    put(object, "rx_bytes", real(summary->moved.rx_bytes));
    put(object, "tx_bytes_per_second", real(summary->moved.tx));
    put(object, "rx_bytes_per_second", real(summary->moved.rx));
    put(object, "stragglers", stragglers);
    put(object, "unmatched", unmatched);
    return object;
}

static json_object *route_object(const struct report *report, const struct route *route)
{
    json_object *object = json_object_new_object(), *hops = json_object_new_array();
    for (size_t i = 0; i < route->length; i++) {
        json_object *hop = place(route->hops[i], true);
        put(hop, "peer", place(route->hops[i]->peer, true));
        put(hop, "rate", string(link_rate_text(route->hops[i]).s));
        put_figures(hop, report, route->hops[i]);
        json_object_array_add(hops, hop);
    }
    put(object, "arrives", json_object_new_boolean(route->end == ROUTE_ARRIVES));
    put(object, "text", string(route_verdict(route).s));
    put(object, "hops", hops);
    return object;
}

static json_object *run_object(const struct run *run)
{
    json_object *object = json_object_new_object();
    put(object, "status", whole(run->status));
    put(object, "seconds", real(to_seconds(run->duration)));
    return object;
}

void report_json(const struct report *report, FILE *out)
{
    static const char *const scopes[SCOPE_COUNT] = {"interval", "run", "lifetime"};
    const struct viewing *viewing = report->viewing;
    const struct fabric *fabric = viewing->fabric;
    ranking ports = report_ports(report);
    struct route route;
    size_t written = 0;

    fprintf(out, "{\"schema\":%d", SCHEMA);
    write_member("time", seconds(fabric->sweep.wall), out);
    write_member("scope", string(scopes[viewing->scope]), out);
    write_member("sweep", sweep(fabric), out);
    write_member("fabric", totals(fabric), out);
    write_member("hosts", hosts(viewing), out);
    if (report->run)
        write_member("command", run_object(report->run), out);
    if (viewing_route(viewing, &route))
        write_member("route", route_object(report, &route), out);

    fputs(",\"ports\":[", out);
    FOR_EACH (entry, &ports) {
        fputs(entry == ports.items ? "" : ",", out);
        write_value(port_object(report, entry->item), out);
    }
    fputs("],\"findings\":[", out);
    FOR_EACH (finding, &fabric->findings) {
        if (!viewing_shows_finding(viewing, finding))
            continue;
        fputs(written++ ? "," : "", out);
        write_value(finding_object(fabric, finding), out);
    }
    fputs("]", out);
    write_member("events", events(report), out);
    fputs("}\n", out);
    free(ports.items);
}
