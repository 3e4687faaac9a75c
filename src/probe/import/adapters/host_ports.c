#include "probe/import/adapters/host_ports.h"

#include <stdlib.h>
#include <string.h>

/* Eight cards with 127 virtual functions each stay below this. */
enum { MAX_PORTS_OF_A_HOST = 2048 };

double pasted_port_gbps(const struct pasted_port *port)
{
    double gbps = link_nominal_gbps(port->info.lanes[WIDTH].active, port->info.lanes[SPEED].active);
    if (port->info.state <= STATE_DOWN)
        return 0;
    return gbps > 0 ? gbps : port->gbps;
}

static uint64_t adapter_key(const struct pasted_port *port, uint64_t guid)
{
    return DIGEST(name_digest(port->adapter), guid);
}

static pasted_port_list *known_host(const struct pasted_hosts *hosts,
                                    const struct pasted_port *port)
{
    pasted_port_list *host = u64_map_get(&hosts->by_adapter, adapter_key(port, port->node_guid));
    return host ? host : u64_map_get(&hosts->by_adapter, adapter_key(port, port->info.guid));
}

static bool differ(uint64_t a, uint64_t b)
{
    return a && b && a != b;
}

/* Without GUIDs, a port that one tool shows twice is taken for two, so that no fault is lost. */
static bool is_of_another_host(const pasted_port_list *host, const struct pasted_port *port)
{
    FOR_EACH (other, host) {
        if (strcmp(other->adapter, port->adapter) != 0)
            continue;
        if (differ(other->node_guid, port->node_guid))
            return true;
        if (port->number && other->number == port->number)
            return other->dialect == port->dialect || differ(other->info.guid, port->info.guid);
    }
    return false;
}

static struct text state_text(const struct pasted_port *port)
{
    struct text text = text_of("%s", port_state_name(port->info.state));
    if (pasted_port_gbps(port) > 0)
        text_add(&text, " at %g Gb/s", pasted_port_gbps(port));
    return text;
}

/* Nothing proves that the later line is the newer, so it must not hide a fault in silence. */
static void check_agreement(struct import *import, const struct pasted_port *earlier,
                            const struct pasted_port *later)
{
    bool was_slower =
        pasted_port_gbps(earlier) > 0 && pasted_port_gbps(earlier) < pasted_port_gbps(later);
    if (!earlier->info.state || later->layer > LAYER_INFINIBAND ||
        (earlier->info.state >= later->info.state && !was_slower))
        return;
    import_unjudged(import,
                    text_of("%s is %s on line %ld, and %s on line %ld, which alone is judged.",
                            import_adapter_name(import, later->adapter).s, state_text(earlier).s,
                            earlier->line, state_text(later).s, later->line)
                        .s,
                    "Load only the newer output.");
}

static void fill_text(char *text, const char *earlier, size_t size)
{
    if (!*text)
        memcpy(text, earlier, size);
}

static struct pasted_port merged(struct pasted_port port, const struct pasted_port *earlier)
{
    /* A rate that has changed must not keep the earlier width and speed. */
    bool keeps_rate =
        earlier->info.state > STATE_DOWN &&
        (!(pasted_port_gbps(&port) > 0) || pasted_port_gbps(&port) == pasted_port_gbps(earlier));
#define FILL(field) (port.field = port.field ? port.field : earlier->field)
    FILL(node_guid);
    FILL(node.system_guid);
    FILL(node.vendor);
    FILL(node.device);
    FILL(node.port_count);
    FILL(number);
    FILL(info.guid);
    FILL(info.lid);
    FILL(info.sm_lid);
    FILL(info.mtu);
    FILL(info.mtu_cap);
    FILL(layer);
    FILL(capabilities);
    FILL(info.state);
    if (port.info.state == earlier->info.state)
        FILL(info.physical);
    if (keeps_rate) {
        FILL(info.lanes[WIDTH].active);
        FILL(info.lanes[SPEED].active);
        port.gbps = MAX(port.gbps, earlier->gbps);
    }
#undef FILL
    fill_text(port.firmware, earlier->firmware, sizeof port.firmware);
    fill_text(port.board, earlier->board, sizeof port.board);
    return port;
}

/* A record with no number tells of an adapter alone, as ibstat -s does. */
static struct pasted_port *find_port(const pasted_port_list *host, const struct pasted_port *port)
{
    FOR_EACH (other, host)
        if ((other->number == port->number || !other->number || !port->number) &&
            !strcmp(other->adapter, port->adapter))
            return other;
    return NULL;
}

bool pasted_hosts_add(struct pasted_hosts *hosts, struct import *import,
                      const struct pasted_port *port)
{
    pasted_port_list *host = known_host(hosts, port);
    if (!host && hosts->current && !is_of_another_host(hosts->current, port))
        host = hosts->current;
    if (!host)
        host = VECTOR_ADD(&hosts->hosts, NEW(pasted_port_list));
    hosts->current = host;
    if (port->node_guid)
        u64_map_put(&hosts->by_adapter, adapter_key(port, port->node_guid), host);
    if (port->info.guid)
        u64_map_put(&hosts->by_adapter, adapter_key(port, port->info.guid), host);

    struct pasted_port *earlier = find_port(host, port);
    if (earlier) {
        check_agreement(import, earlier, port);
        *earlier = merged(*port, earlier);
    } else {
        VECTOR_ADD(host, *port);
    }
    return host->count <= MAX_PORTS_OF_A_HOST ||
           text_file_fail(&import->file, "more than the limit of %d ports on one host",
                          MAX_PORTS_OF_A_HOST);
}

void pasted_hosts_release(struct pasted_hosts *hosts)
{
    FOR_EACH (host, &hosts->hosts) {
        free((*host)->items);
        free(*host);
    }
    free(hosts->hosts.items);
    u64_map_free(&hosts->by_adapter);
}
