#include "probe/local/devices.h"

#include "probe/local/sysfs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { SM_DISABLED = 0x400, HAS_CONNECTION_MANAGER = 0x10000 };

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
    if ((strcmp(layer.s, "InfiniBand") != 0 && strcmp(layer.s, "IB") != 0) || !number ||
        number > MAX_PORT_NUMBER || device->port_count == COUNT_OF(device->ports))
        return;
    if (!device->port_count && sysfs_number(folder, "cap_mask", &capabilities))
        device->capabilities = (uint32_t)capabilities;
    device->has_link |= strtoul(sysfs_line(folder, "state").s, NULL, 10) > STATE_DOWN;
    device->ports[device->port_count++] = number;
}

static struct own_device read_device(const char *folder)
{
    struct own_device device = {.guid = sysfs_guid(folder, "node_guid"),
                                .physical_function = inode_of(folder, "device/physfn")};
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

own_device_list own_devices_read(const char *root)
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
    return devices;
}

/*
 * An SMI device has its parent's GUID, and a port for each plane of the parent's one cable. Only
 * the parent lacks QP0, and only the parent makes connections.
 */
static bool is_parent_of(const struct own_device *a, const struct own_device *b)
{
    uint32_t marks_of_a = a->capabilities & (SM_DISABLED | HAS_CONNECTION_MANAGER),
             marks_of_b = b->capabilities & (SM_DISABLED | HAS_CONNECTION_MANAGER);
    if (marks_of_a != marks_of_b)
        return marks_of_a > marks_of_b;
    return a->port_count < b->port_count;
}

const struct own_device *own_device_with_guid(const own_device_list *devices, uint64_t guid)
{
    const struct own_device *parent = NULL;
    FOR_EACH (device, devices)
        if (guid && device->guid == guid && device->port_count &&
            (!parent || is_parent_of(device, parent)))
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
