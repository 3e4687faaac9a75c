#include "probe/local/devices.h"

#include "probe/local/sysfs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static ino_t inode_of(const char *folder, const char *name)
{
    struct stat status;
    return stat(text_of("%s/%s", folder, name).s, &status) == 0 ? status.st_ino : 0;
}

static void add_port(struct own_device *device, const char *folder)
{
    struct text layer = sysfs_line(folder, "link_layer");
    unsigned long number = strtoul(strrchr(folder, '/') + 1, NULL, 10);
    uint64_t capabilities;
    device->facts.port_count += device->facts.port_count < MAX_PORT_NUMBER;
    if ((strcmp(layer.s, "InfiniBand") != 0 && strcmp(layer.s, "IB") != 0) || !number ||
        number > MAX_PORT_NUMBER || device->port_count == COUNT_OF(device->ports))
        return;
    if (!device->port_count && sysfs_number(folder, "cap_mask", &capabilities))
        device->facts.capabilities = (uint32_t)capabilities;
    device->facts.has_infiniband = true;
    device->has_link |= strtoul(sysfs_line(folder, "state").s, NULL, 10) > STATE_DOWN;
    device->ports[device->port_count++] = number;
}

static struct own_device read_device(const char *folder)
{
    struct own_device device = {.guid = sysfs_guid(folder, "node_guid"),
                                .physical_function = inode_of(folder, "device/physfn")};
    uint64_t model = 0;
    sysfs_number(folder, "device/device", &model);
    device.facts = (struct adapter_facts){device.guid, sysfs_guid(folder, "sys_image_guid"),
                                          .device = (uint16_t)model};
    text_copy(device.name, sizeof device.name, strrchr(folder, '/') + 1);
    device.is_virtual = device.physical_function != 0;
    if (!device.is_virtual)
        device.physical_function = inode_of(folder, "device");
    return device;
}

static int by_name(const void *left, const void *right)
{
    const struct own_device *a = left, *b = right;
    return strverscmp(a->name, b->name);
}

static void classify(own_device_list *devices)
{
    struct adapter_facts *facts = allocate(devices->count, sizeof *facts);
    for (size_t i = 0; i < devices->count; i++)
        facts[i] = devices->items[i].facts;
    adapters_classify(facts, devices->count);
    for (size_t i = 0; i < devices->count; i++)
        devices->items[i].facts = facts[i];
    free(facts);
}

static void gather_ethernet(const char *root, const struct own_device *device,
                            struct ethernet_ports *ethernet)
{
    for (int number = 1; number <= device->facts.port_count; number++) {
        struct text folder = text_of("%s/ports/%d", sysfs_adapter(root, device->name).s, number);
        if (!strcmp(sysfs_line(folder.s, "link_layer").s, "Ethernet"))
            ethernet_ports_add(ethernet, &device->facts, device->name, number);
    }
}

own_device_list own_devices_read(const char *root, struct ethernet_ports *ethernet)
{
    own_device_list devices = {0};
    glob_t folders = sysfs_glob(root, "class/infiniband/*"),
           ports = sysfs_glob(root, "class/infiniband/*/ports/*");
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        const char *folder = folders.gl_pathv[i];
        struct own_device device = read_device(folder);
        size_t length = strlen(folder);
        for (size_t j = 0; j < ports.gl_pathc; j++)
            if (!strncmp(ports.gl_pathv[j], folder, length) && ports.gl_pathv[j][length] == '/')
                add_port(&device, ports.gl_pathv[j]);
        VECTOR_ADD(&devices, device);
    }
    globfree(&folders);
    globfree(&ports);
    qsort(VECTOR_RESERVE(&devices, 0), devices.count, sizeof *devices.items, by_name);
    classify(&devices);
    FOR_EACH (device, &devices)
        if (device->facts.role == ROLE_CABLED && device->port_count < device->facts.port_count)
            gather_ethernet(root, device, ethernet);
    return devices;
}

const struct own_device *own_device_with_guid(const own_device_list *devices, uint64_t guid)
{
    const struct own_device *parent = NULL;
    FOR_EACH (device, devices)
        if (guid && device->guid == guid && device->port_count &&
            (!parent || adapter_is_parent_of(&device->facts, &parent->facts)))
            parent = device;
    return parent;
}

const struct own_device *own_device_named(const own_device_list *devices, const char *name)
{
    FOR_EACH (device, devices)
        if (!strcmp(device->name, name))
            return device;
    return NULL;
}

bool own_devices_share_cable(const struct own_device *a, const struct own_device *b)
{
    return (a->is_virtual || b->is_virtual) && a->physical_function == b->physical_function;
}

static bool is_preferred(const struct own_device *a, const struct own_device *b)
{
    if (a->is_virtual != b->is_virtual)
        return b->is_virtual;
    if (a->has_link != b->has_link)
        return a->has_link;
    return a < b;
}

static bool is_adapter(const own_device_list *devices, const struct own_device *device)
{
    return own_device_with_guid(devices, device->guid) == device;
}

bool own_device_stands_for_cable(const own_device_list *devices, const struct own_device *device)
{
    FOR_EACH (other, devices)
        if (own_devices_share_cable(other, device) && is_preferred(other, device) &&
            is_adapter(devices, other))
            return false;
    return is_adapter(devices, device);
}
