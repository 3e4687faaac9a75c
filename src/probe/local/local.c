#include "probe/local/local.h"

#include "base/clock.h"
#include "probe/local/devices.h"
#include "probe/local/port_readings.h"
#include "probe/local/sysfs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SURROUNDINGS_PERIOD SECOND
#define SEARCH_PERIOD (10 * SECOND)

/* A name from -C stays with the adapter that first bore it. */
struct wanted_adapter {
    struct named_adapter emitted;
    uint64_t guid; /* 0 until it has been found */
};

struct local {
    struct source base;
    struct local_request request;
    struct ev_loop *loop;
    struct sink sink;
    VECTOR(struct wanted_adapter) wanted; /* empty for all */
    VECTOR(struct own_port) ports;
    struct text host;
    struct ethernet_ports ethernet;
    micros searched, surveyed;
    bool is_requested;
    ev_timer due;
};

static struct local *self(struct source *base)
{
    return CONTAINER_OF(base, struct local, base);
}

static void sweep_in(struct local *local, micros wait)
{
    ev_timer_stop(local->loop, &local->due);
    ev_now_update(local->loop);
    ev_timer_set(&local->due, to_seconds(wait), 0);
    ev_timer_start(local->loop, &local->due);
}

/* All are this host's, whatever their descriptions say; one that names a host gives the name. */
static struct text name_of_host(const struct local *local)
{
    char name[DESCRIPTION_SIZE] = "";
    FOR_EACH (port, &local->ports) {
        struct text adapter = sysfs_adapter(local->request.sysfs, port->adapter),
                    description = sysfs_line(adapter.s, "node_desc");
        if (description.length && !strstr(description.s, "Mellanox Technologies"))
            return text_of("%.*s", (int)strcspn(description.s, " "), description.s);
    }
    gethostname(name, sizeof name - 1);
    return text_of("%.*s", (int)strcspn(name, "."), name);
}

/* Returns whether the device's cable is read already, through it or through another function. */
static bool is_watched(const struct local *local, const own_device_list *devices,
                       const struct own_device *device)
{
    FOR_EACH (port, &local->ports) {
        const struct own_device *watched = own_device_with_guid(devices, port->key.guid);
        if (watched && watched != device && own_devices_share_cable(watched, device))
            return true;
    }
    return false;
}

static bool is_listed(const struct local *local, struct port_key key)
{
    FOR_EACH (port, &local->ports)
        if (key_equal(port->key, key))
            return true;
    return false;
}

static void add_ports(struct local *local, const struct own_device *device)
{
    for (int i = 0; i < device->port_count; i++) {
        struct own_port port = {.key = {device->guid, device->ports[i]},
                                .card_ports = device->facts.card_ports};
        memcpy(port.adapter, device->name, sizeof port.adapter);
        if (!is_listed(local, port.key))
            VECTOR_ADD(&local->ports, port);
    }
}

static void add_every_cable(struct local *local, const own_device_list *devices)
{
    FOR_EACH (device, devices)
        if (device->facts.role != ROLE_MANAGEMENT && own_device_stands_for_cable(devices, device) &&
            !is_watched(local, devices, device) &&
            !sysfs_is_management(sysfs_adapter(local->request.sysfs, device->name).s))
            add_ports(local, device);
}

static void add_wanted(struct local *local, const own_device_list *devices)
{
    FOR_EACH (wanted, &local->wanted) {
        const struct own_device *named = own_device_named(devices, wanted->emitted.name);
        if (!wanted->guid && named && named->port_count)
            wanted->guid = named->guid;
        const struct own_device *device = own_device_with_guid(devices, wanted->guid);
        if (device)
            add_ports(local, device);
    }
}

/* Udev may rename a device, and a driver that is loaded again may hand the names out anew. */
static void follow_guids(struct local *local, const own_device_list *devices)
{
    FOR_EACH (port, &local->ports) {
        const struct own_device *device = own_device_with_guid(devices, port->key.guid);
        if (!device) {
            port->adapter[0] = '\0';
        } else if (strcmp(port->adapter, device->name) != 0) {
            memcpy(port->adapter, device->name, sizeof port->adapter);
            own_port_announce(local->request.sysfs, port, local->host.s, &local->sink);
        }
    }
}

static bool names_have_changed(const struct local *local)
{
    FOR_EACH (port, &local->ports) {
        struct text adapter = sysfs_adapter(local->request.sysfs, port->adapter);
        if (!port->adapter[0] || sysfs_guid(adapter.s, "node_guid") != port->key.guid)
            return true;
    }
    return false;
}

/* An operator who names the adapters that count needs no word of the others. */
static void tell_of_ethernet(const struct local *local, size_t first_port)
{
    struct reading reading = {READING_ATTRIBUTE, clock_steady(), .attribute = {ETHERNET_PORTS}};
    text_copy(reading.attribute.text, sizeof reading.attribute.text,
              local->wanted.count ? "" : ethernet_ports_text(&local->ethernet).s);
    for (size_t i = first_port; i < local->ports.count; i++) {
        reading.key = local->ports.items[i].key;
        sink_put(&local->sink, &reading);
    }
}

/* Looking for new adapters is the slow part, since the firmware is asked for each one's VPD. */
static void search(struct local *local, bool for_new)
{
    struct text told = ethernet_ports_text(&local->ethernet);
    local->ethernet = (struct ethernet_ports){0};
    own_device_list devices = own_devices_read(local->request.sysfs, &local->ethernet);
    size_t known = local->ports.count;
    follow_guids(local, &devices);
    if (local->wanted.count)
        add_wanted(local, &devices);
    else if (for_new)
        add_every_cable(local, &devices);
    free(devices.items);
    if (!known)
        local->host = name_of_host(local);
    for (size_t i = known; i < local->ports.count; i++)
        own_port_announce(local->request.sysfs, &local->ports.items[i], local->host.s,
                          &local->sink);
    bool has_changed = strcmp(told.s, ethernet_ports_text(&local->ethernet).s) != 0;
    tell_of_ethernet(local, has_changed ? 0 : known);
}

/* One port with a link is enough, since an adapter's second port often has no cable. */
static struct named_adapter judge_wanted(const struct local *local,
                                         const struct wanted_adapter *wanted)
{
    struct named_adapter adapter = wanted->emitted;
    adapter.fault = ADAPTER_ABSENT;
    if (!wanted->guid && access(sysfs_adapter(local->request.sysfs, adapter.name).s, F_OK) == 0)
        adapter.fault = ADAPTER_NOT_INFINIBAND;
    FOR_EACH (port, &local->ports) {
        if (port->key.guid != wanted->guid)
            continue;
        if (!adapter.port.guid)
            adapter.port = port->key;
        if (port->emitted.state > STATE_DOWN)
            adapter.fault = ADAPTER_SOUND;
        else if (port->adapter[0] && adapter.fault != ADAPTER_SOUND)
            adapter.fault = ADAPTER_DOWN;
    }
    return adapter;
}

static void tell_of_wanted(struct local *local)
{
    FOR_EACH (wanted, &local->wanted) {
        struct named_adapter adapter = judge_wanted(local, wanted);
        if (adapter.fault != wanted->emitted.fault)
            sink_put(&local->sink, &(struct reading){READING_NAMED_ADAPTER, clock_steady(),
                                                     .named_adapter = adapter});
        wanted->emitted = adapter;
    }
}

static void sweep(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct local *local = watcher->data;
    const struct local_request *request = &local->request;
    micros began = clock_steady();
    bool is_requested = local->is_requested;
    local->is_requested = false;
    sweep_in(local, request->delay);
    if (began - local->searched >= SEARCH_PERIOD) {
        search(local, true);
        local->searched = began;
    } else if (names_have_changed(local)) {
        search(local, false);
    }
    FOR_EACH (port, &local->ports)
        own_port_read(request->sysfs, port, &local->sink);
    tell_of_wanted(local);
    if (is_requested || began - local->surveyed >= SURROUNDINGS_PERIOD) {
        FOR_EACH (port, &local->ports)
            if (port->adapter[0])
                own_port_read_surroundings(request->sysfs, port, &local->sink);
        local->surveyed = began;
    }
    micros now = clock_steady();
    sink_put(&local->sink, &(struct reading){READING_SWEEP, now,
                                             .sweep = {clock_wall(), now - began, request->delay,
                                                       .requested = is_requested}});
}

static void set_delay(struct source *base, micros delay)
{
    self(base)->request.delay = delay;
    sweep_in(self(base), delay);
}

static void sweep_now(struct source *base)
{
    self(base)->is_requested = true;
    sweep_in(self(base), 0);
}

static void close_local(struct source *base)
{
    struct local *local = self(base);
    ev_timer_stop(local->loop, &local->due);
    free(local->wanted.items);
    free(local->ports.items);
    free(local);
}

static bool is_wanted(const struct local *local, const char *name)
{
    FOR_EACH (wanted, &local->wanted)
        if (!strcmp(wanted->emitted.name, name))
            return true;
    return false;
}

static bool parse_wanted(struct local *local, const char *list, struct text *error)
{
    while (*(list += strspn(list, ", \t"))) {
        size_t length = strcspn(list, ", \t");
        struct wanted_adapter wanted = {{.place = (uint8_t)local->wanted.count}};
        if (local->wanted.count == MAX_NAMED_ADAPTERS || length >= sizeof wanted.emitted.name)
            return fail_with(error, "-C may name at most %d adapters, of %zu characters each",
                             MAX_NAMED_ADAPTERS, sizeof wanted.emitted.name - 1);
        memcpy(wanted.emitted.name, list, length);
        if (!is_wanted(local, wanted.emitted.name))
            VECTOR_ADD(&local->wanted, wanted);
        list += length;
    }
    return true;
}

/* A named adapter that is not there is a finding, and so no reason to refuse. */
static bool find_ports(struct local *local, struct text *error)
{
    const struct local_request *request = &local->request;
    if (request->adapters && strcmp(request->adapters, "all") != 0 &&
        !parse_wanted(local, request->adapters, error))
        return false;
    sink_put(&local->sink,
             &(struct reading){READING_ORIGIN, .origin = {ORIGIN_LOCAL, "this host"}});
    search(local, true);
    if (local->ports.count || (local->wanted.count && access(request->sysfs, X_OK) == 0))
        return true;
    struct text lack =
        text_of("there is no InfiniBand port in %s", sysfs_adapter(request->sysfs, "").s);
    if (local->ethernet.names.length)
        lack = ethernet_ports_refusal(&local->ethernet);
    if (!request->expects_links || access(request->sysfs, X_OK) != 0)
        return fail_with(error, "%s", lack.s);
    if (local->ethernet.names.length)
        sink_put_note(&local->sink, clock_steady(), (struct port_key){0}, true,
                      text_of("On this host, %s.", lack.s).s);
    return true;
}

struct source *local_open(struct ev_loop *loop, const struct local_request *request,
                          struct sink sink, struct text *error)
{
    struct local *local = NEW(struct local);
    *local = (struct local){{.close = close_local, .set_delay = set_delay, .sweep_now = sweep_now},
                            *request,
                            loop,
                            sink,
                            .searched = clock_steady()};
    local->request.sysfs = request->sysfs ? request->sysfs : SYSFS;
    ev_init(&local->due, sweep);
    local->due.data = local;
    if (!find_ports(local, error)) {
        close_local(&local->base);
        return NULL;
    }
    sink_put_phase(&sink, clock_steady(), PHASE_RUNNING, "");
    sweep_in(local, 0);
    return &local->base;
}
