/* Which of the devices in sysfs stand for cables. Several may share one. */
#pragma once

#include "core/ib/adapters.h"
#include "core/reading.h"

#include <sys/types.h>

struct own_device {
    char name[DESCRIPTION_SIZE];
    uint64_t guid;            /* the node's, which outlasts a name; 0 if it has none */
    uint8_t ports[UINT8_MAX]; /* the numbers of those that are InfiniBand */
    uint8_t port_count;
    bool has_link;
    struct adapter_facts facts;
    bool is_virtual;         /* it is a virtual function */
    ino_t physical_function; /* that PCI function's folder; 0 if it is not known */
};

typedef VECTOR(struct own_device) own_device_list;

/* Lists them in order of name, and gathers the ports in Ethernet mode. The caller frees the list.
 */
own_device_list own_devices_read(const char *root, struct ethernet_ports *ethernet);
/* Returns the device with that GUID, and never an XDR adapter's SMI device; or NULL. */
const struct own_device *own_device_with_guid(const own_device_list *devices, uint64_t guid);
const struct own_device *own_device_named(const own_device_list *devices, const char *name);
/* Returns whether they are functions of one adapter port, of which at least one is virtual. */
bool own_devices_share_cable(const struct own_device *a, const struct own_device *b);
/* A cable is shown as its physical function, or else as one virtual function, with a link if any.
 */
bool own_device_stands_for_cable(const own_device_list *devices, const struct own_device *device);
