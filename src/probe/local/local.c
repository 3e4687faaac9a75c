#include "probe/local/local.h"

#include "base/clock.h"
#include "probe/local/sysfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Turns what sysfs says of this host's ports into readings. */
struct own_port {
    char adapter[DESCRIPTION_SIZE];
    struct port_key key;
    struct port_info emitted;
};

typedef VECTOR(struct own_port) own_port_list;
typedef VECTOR(char *) adapter_names;

enum { IS_SM = 2 };

/* Traffic comes first, so that it is read nearest to the sample's time. */
static const struct {
    enum counter counter;
    const char *file;
} counter_files[] = {
    {XMIT_DATA, "port_xmit_data"},
    {RCV_DATA, "port_rcv_data"},
    {XMIT_PACKETS, "port_xmit_packets"},
    {XMIT_WAIT, "port_xmit_wait"},
    {RCV_PACKETS, "port_rcv_packets"},
    {SYMBOL_ERRORS, "symbol_error"},
    {LINK_RECOVERIES, "link_error_recovery"},
    {LINK_DOWNED, "link_downed"},
    {RCV_ERRORS, "port_rcv_errors"},
    {RCV_REMOTE_ERRORS, "port_rcv_remote_physical_errors"},
    {RCV_RELAY_ERRORS, "port_rcv_switch_relay_errors"},
    {XMIT_DISCARDS, "port_xmit_discards"},
    {XMIT_CONSTRAINT_ERRORS, "port_xmit_constraint_errors"},
    {RCV_CONSTRAINT_ERRORS, "port_rcv_constraint_errors"},
    {LINK_INTEGRITY_ERRORS, "local_link_integrity_errors"},
    {BUFFER_OVERRUNS, "excessive_buffer_overrun_errors"},
    {VL15_DROPPED, "VL15_dropped"},
};

static struct text folder_of(const char *root, const struct own_port *port)
{
    return text_of("%s/ports/%d", sysfs_adapter(root, port->adapter).s, port->key.port);
}

/* An XDR adapter's SMI device is the same port once more, with no counters. */
static bool is_a_port_of_its_own(const char *port)
{
    struct text layer = sysfs_line(port, "link_layer");
    return (!strcmp(layer.s, "InfiniBand") || !strcmp(layer.s, "IB")) &&
           access(text_of("%s/counters", port).s, F_OK) == 0;
}

static bool is_listed(const own_port_list *ports, struct port_key key)
{
    FOR_EACH (port, ports)
        if (key_equal(port->key, key))
            return true;
    return false;
}

/* All are this host's, whatever their descriptions say; one that names a host gives the name. */
static struct text name_of_host(const char *root, const own_port_list *ports)
{
    char name[DESCRIPTION_SIZE] = "";
    FOR_EACH (port, ports) {
        struct text description = sysfs_line(sysfs_adapter(root, port->adapter).s, "node_desc");
        if (description.length && !strstr(description.s, "Mellanox Technologies"))
            return text_of("%.*s", (int)strcspn(description.s, " "), description.s);
    }
    gethostname(name, sizeof name - 1);
    return text_of("%.*s", (int)strcspn(name, "."), name);
}

static void announce(const char *root, const struct own_port *port, const char *host,
                     const struct sink *sink)
{
    struct text adapter = sysfs_adapter(root, port->adapter);
    uint64_t vendor = 0, device = 0;
    sysfs_number(adapter.s, "device/vendor", &vendor);
    sysfs_number(adapter.s, "device/device", &device);
    sink_put(sink, &(struct reading){READING_NODE, clock_steady(), port->key,
                                     .node = {sysfs_guid(adapter.s, "sys_image_guid"), vendor,
                                              device, NODE_CA, port->key.port}});
    struct reading name = {READING_DESCRIPTION, clock_steady(), port->key};
    text_copy(name.description, sizeof name.description,
              text_of("%.40s %s", host, port->adapter).s);
    sink_put(sink, &name);
}

static bool is_wanted(const char *root, const adapter_names *wanted, const char *adapter)
{
    FOR_EACH (name, wanted)
        if (!strcmp(*name, adapter))
            return true;
    return !wanted->count && !sysfs_is_management(sysfs_adapter(root, adapter).s);
}

/* Adds and announces those that the list lacks, of the adapters in `wanted`, or else of all. */
static void own_ports_find(const char *root, const adapter_names *wanted, own_port_list *ports,
                           const struct sink *sink)
{
    size_t known = ports->count, prefix = sysfs_adapter(root, "").length;
    glob_t found = sysfs_glob(root, "class/infiniband/*/ports/*");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *folder = found.gl_pathv[i], *name = folder + MIN(prefix, strlen(folder));
        struct own_port port = {.key.port = strtoul(strrchr(folder, '/') + 1, NULL, 10)};
        text_copy(port.adapter, sizeof port.adapter,
                  text_of("%.*s", (int)strcspn(name, "/"), name).s);
        struct text adapter = sysfs_adapter(root, port.adapter);
        port.key.guid = sysfs_guid(adapter.s, "node_guid");
        if (port.key.guid && port.key.port && !is_listed(ports, port.key) &&
            is_a_port_of_its_own(folder) && is_wanted(root, wanted, port.adapter))
            VECTOR_ADD(ports, port);
    }
    globfree(&found);
    for (size_t i = known; i < ports->count; i++)
        announce(root, &ports->items[i], name_of_host(root, ports).s, sink);
}

/* Says which of `wanted` had no link when last read: "mlx5_1 is down, mlx5_9 is absent". */
/* One port with a link is enough, since an adapter's second port often has no cable. */
static struct text own_ports_missing(const char *root, const adapter_names *wanted,
                                     const own_port_list *ports)
{
    struct text missing = {0};
    FOR_EACH (name, wanted) {
        bool has_port = false, has_link = false;
        FOR_EACH (port, ports) {
            bool is_its_own = !strcmp(port->adapter, *name);
            has_port |= is_its_own;
            has_link |= is_its_own && port->emitted.state > STATE_DOWN;
        }
        if (has_link)
            continue;
        const char *fault = "is down";
        if (access(sysfs_adapter(root, *name).s, F_OK) != 0)
            fault = "is absent";
        else if (!has_port)
            fault = "has no InfiniBand port";
        text_join(&missing, ", ", text_of("%s %s", *name, fault).s);
    }
    return missing;
}

/* "400 Gb/sec (4X NDR)"; old kernels leave out SDR. */
static void read_rate(const char *folder, struct port_info *info)
{
    char width[8] = "", speed[8] = "SDR";
    if (sscanf(sysfs_line(folder, "rate").s, "%*[^(](%7[0-9X] %7[A-Z0-9]", width, speed) < 1)
        return;
    info->lanes[WIDTH].active = lanes_parse(WIDTH, width);
    info->lanes[SPEED].active = lanes_parse(SPEED, speed);
}

/* A port whose adapter has gone from sysfs is down. */
static struct port_info read_info(const char *folder)
{
    uint64_t lid = 0, sm_lid = 0, capabilities = 0;
    unsigned long state = strtoul(sysfs_line(folder, "state").s, NULL, 10),
                  physical = strtoul(sysfs_line(folder, "phys_state").s, NULL, 10);
    sysfs_number(folder, "lid", &lid);
    sysfs_number(folder, "sm_lid", &sm_lid);
    sysfs_number(folder, "cap_mask", &capabilities);
    struct port_info info = {.guid = sysfs_guid(folder, "gids/0"),
                             .lid = lid_is_valid(lid) ? lid : 0,
                             .sm_lid = lid_is_valid(sm_lid) ? sm_lid : 0,
                             .state = CLAMP(state, STATE_DOWN, STATE_ACTIVE),
                             .physical = physical <= PHYSICAL_TEST ? physical : PHYSICAL_UNKNOWN,
                             .is_sm = capabilities & IS_SM};
    if (info.state > STATE_DOWN)
        read_rate(folder, &info);
    return info;
}

/* Sysfs does not say how wide a counter is. Traffic is 64 bits, unless it sits at 32 bits' end. */
static void read_counters(const char *folder, struct counter_sample *sample)
{
    struct text counters = text_of("%s/counters", folder);
    for (size_t i = 0; i < COUNT_OF(counter_files); i++) {
        enum counter counter = counter_files[i].counter;
        uint64_t value, limit = counter_narrow_limit(counter);
        if (!sysfs_number(counters.s, counter_files[i].file, &value))
            continue;
        bool is_wide = TRAFFIC_COUNTERS & COUNTER_BIT(counter) ? value != limit : value > limit;
        struct counter_bank *bank = is_wide ? &sample->wide : &sample->narrow;
        bank->present |= COUNTER_BIT(counter);
        bank->value[counter] = value;
    }
}

static void own_port_read(const char *root, struct own_port *port, const struct sink *sink)
{
    struct text folder = folder_of(root, port);
    struct port_info info = read_info(folder.s);
    if (!port_info_equal(&info, &port->emitted))
        sink_put(sink, &(struct reading){READING_PORT, clock_steady(), port->key, .port = info});
    port->emitted = info;
    struct reading sample = {READING_COUNTERS, clock_steady(), port->key, .counters = {{0}}};
    if (info.state > STATE_DOWN)
        read_counters(folder.s, &sample.counters);
    if (sample.counters.narrow.present || sample.counters.wide.present)
        sink_put(sink, &sample);
}

static void put(const struct own_port *port, struct attribute_value value, const struct sink *sink)
{
    sink_put(sink,
             &(struct reading){READING_ATTRIBUTE, clock_steady(), port->key, .attribute = value});
}

static void put_text(const struct own_port *port, enum attribute id, struct text text,
                     const struct sink *sink)
{
    struct attribute_value value = {id};
    text_copy(value.text, sizeof value.text, text.s);
    if (text.length)
        put(port, value, sink);
}

static void put_memory_errors(const char *root, const struct own_port *port, enum attribute id,
                              const char *file, const struct sink *sink)
{
    glob_t controllers = sysfs_glob(root, "devices/system/edac/mc/mc[0-9]*");
    uint64_t sum = 0;
    for (size_t i = 0; i < controllers.gl_pathc; i++) {
        uint64_t count;
        sum += sysfs_number(controllers.gl_pathv[i], file, &count) ? count : 0;
    }
    if (controllers.gl_pathc)
        put(port, (struct attribute_value){id, .whole = sum}, sink);
    globfree(&controllers);
}

/* Reads the facts of the port's adapter and of the host, which change slowly. */
static void own_port_read_surroundings(const char *root, const struct own_port *port,
                                       const struct sink *sink)
{
    struct text adapter = sysfs_adapter(root, port->adapter),
                driver = text_of("%s/hw_counters", folder_of(root, port).s);
    struct pcie_status pcie = sysfs_pcie(adapter.s);
    /* These attributes bear the names of their files. */
    for (enum attribute id = ACK_TIMEOUTS; id <= OUT_OF_BUFFER; id++) {
        struct attribute_value value = {id};
        if (sysfs_number(driver.s, attribute_specs[id].name, &value.whole))
            put(port, value, sink);
    }
    if (pcie.width) {
        put(port, (struct attribute_value){PCIE_SPEED, .real = pcie.speed}, sink);
        put(port, (struct attribute_value){PCIE_MAX_SPEED, .real = pcie.max_speed}, sink);
        put(port, (struct attribute_value){PCIE_WIDTH, .whole = pcie.width}, sink);
        put(port, (struct attribute_value){PCIE_MAX_WIDTH, .whole = pcie.max_width}, sink);
    }
    put_text(port, FIRMWARE, sysfs_line(adapter.s, "fw_ver"), sink);
    put_text(port, PSID, sysfs_line(adapter.s, "board_id"), sink);
    put_text(port, CPU_GOVERNOR,
             sysfs_line(root, "devices/system/cpu/cpu0/cpufreq/scaling_governor"), sink);
    put_memory_errors(root, port, MEMORY_CORRECTED, "ce_count", sink);
    put_memory_errors(root, port, MEMORY_UNCORRECTED, "ue_count", sink);
}

#define SURROUNDINGS_PERIOD SECOND
#define SEARCH_PERIOD (10 * SECOND)

struct local {
    struct source base;
    struct local_request request;
    struct ev_loop *loop;
    struct sink sink;
    adapter_names wanted;
    struct text missing; /* what was last said of those that have no link */
    own_port_list ports;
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

/* While the phase has a text, no verdict is OK. */
static void warn_of_missing(struct local *local)
{
    struct text missing = own_ports_missing(local->request.sysfs, &local->wanted, &local->ports);
    if (!strcmp(missing.s, local->missing.s))
        return;
    local->missing = missing;
    if (missing.length)
        sink_put_note(&local->sink, clock_steady(), (struct port_key){0}, true,
                      text_of("Of the adapters that -C names, %s.", missing.s).s);
    sink_put_phase(&local->sink, clock_steady(), PHASE_RUNNING, missing.s);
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
        own_ports_find(request->sysfs, &local->wanted, &local->ports, &local->sink);
        local->searched = began;
    }
    FOR_EACH (port, &local->ports)
        own_port_read(request->sysfs, port, &local->sink);
    warn_of_missing(local);
    if (is_requested || began - local->surveyed >= SURROUNDINGS_PERIOD) {
        FOR_EACH (port, &local->ports)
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
    FOR_EACH (name, &local->wanted)
        free(*name);
    free(local->wanted.items);
    free(local->ports.items);
    free(local);
}

static void split_names(const char *list, adapter_names *names)
{
    while (*(list += strspn(list, ", "))) {
        size_t length = strcspn(list, ", ");
        VECTOR_ADD(names, memcpy(allocate(length + 1, 1), list, length));
        list += length;
    }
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
    if (request->adapters && strcmp(request->adapters, "all") != 0)
        split_names(request->adapters, &local->wanted);
    ev_init(&local->due, sweep);
    local->due.data = local;
    sink_put(&sink, &(struct reading){READING_ORIGIN, .origin = {ORIGIN_LOCAL, "this host"}});
    own_ports_find(local->request.sysfs, &local->wanted, &local->ports, &sink);
    if (!local->ports.count) {
        fail_with(error, "there is no InfiniBand port%s%s in %s", request->adapters ? " of " : "",
                  request->adapters ? request->adapters : "", sysfs_adapter(request->sysfs, "").s);
        close_local(&local->base);
        return NULL;
    }
    sink_put_phase(&sink, clock_steady(), PHASE_RUNNING, "");
    sweep_in(local, 0);
    return &local->base;
}
