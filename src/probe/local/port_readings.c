#include "probe/local/port_readings.h"

#include "base/clock.h"
#include "core/ib/adapters.h"
#include "probe/local/sysfs.h"

#include <stdlib.h>
#include <unistd.h>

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

void own_port_announce(const char *root, const struct own_port *port, const char *host,
                       const struct sink *sink)
{
    struct text adapter = sysfs_adapter(root, port->adapter);
    uint64_t vendor = 0, device = 0;
    sysfs_number(adapter.s, "device/vendor", &vendor);
    sysfs_number(adapter.s, "device/device", &device);
    sink_put(sink, &(struct reading){READING_NODE, clock_steady(), port->key,
                                     .node = {sysfs_guid(adapter.s, "sys_image_guid"), vendor,
                                              device, NODE_CA, port->key.port,
                                              .driver_load = sysfs_driver_load(adapter.s)}});
    struct reading name = {READING_DESCRIPTION, clock_steady(), port->key};
    text_copy(name.description, sizeof name.description,
              text_of("%.40s %s", host, port->adapter).s);
    sink_put(sink, &name);
    sink_put(sink, &(struct reading){READING_ATTRIBUTE, clock_steady(), port->key,
                                     .attribute = {CARD_PORTS, .whole = port->card_ports}});
}

static void read_rate(const char *folder, struct port_info *info)
{
    struct rate rate = rate_from_kernel(sysfs_line(folder, "rate").s);
    info->lanes[WIDTH].active = rate.width;
    info->lanes[SPEED].active = rate.speed;
}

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
                             .is_sm = capabilities & CAPABILITY_IS_SM};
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

static void put(const struct own_port *port, struct attribute_value value, const struct sink *sink)
{
    sink_put(sink,
             &(struct reading){READING_ATTRIBUTE, clock_steady(), port->key, .attribute = value});
}

/* The kernel shows no counters in a network namespace other than the host's own. */
static void note_hidden_counters(const char *folder, struct own_port *port, const struct sink *sink)
{
    bool hides_counters = access(text_of("%s/counters", folder).s, F_OK) != 0;
    if (!port->has_told_of_counters || hides_counters != port->hides_counters)
        put(port, (struct attribute_value){COUNTERS_HIDDEN, .whole = hides_counters}, sink);
    port->hides_counters = hides_counters;
    port->has_told_of_counters = true;
}

void own_port_read(const char *root, struct own_port *port, const struct sink *sink)
{
    struct text folder = folder_of(root, port);
    struct port_info info = {.state = STATE_DOWN};
    if (port->adapter[0])
        info = read_info(folder.s);
    if (!port_info_equal(&info, &port->emitted))
        sink_put(sink, &(struct reading){READING_PORT, clock_steady(), port->key, .port = info});
    port->emitted = info;
    if (info.state == STATE_DOWN)
        return;
    struct reading sample = {READING_COUNTERS, clock_steady(), port->key, .counters = {{0}}};
    read_counters(folder.s, &sample.counters);
    if (sample.counters.narrow.present || sample.counters.wide.present)
        sink_put(sink, &sample);
    note_hidden_counters(folder.s, port, sink);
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

void own_port_read_surroundings(const char *root, const struct own_port *port,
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
        put(port, (struct attribute_value){PCIE_SLOT_SPEED, .real = pcie.slot_speed}, sink);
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
