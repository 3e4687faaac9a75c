/* Tells what a host's RDMA devices are, from the facts that sysfs and the tools show any user. */
#pragma once

#include "core/ib/lanes.h"

enum { CAPABILITY_IS_SM = 2 };

enum adapter_role {
    ROLE_CABLED,
    ROLE_SMI,        /* It has a port for each plane of an XDR adapter's one cable. */
    ROLE_VIRTUAL,    /* It is a virtual function of a card that is listed too. */
    ROLE_MANAGEMENT, /* It leads only to its host's NVSwitches. */
};

/* Zero in any fact means that it is not known. */
struct adapter_facts {
    uint64_t guid, system_guid;
    uint32_t capabilities; /* its first port's CapabilityMask */
    uint16_t device;
    uint8_t port_count; /* in either mode */
    bool has_infiniband;
    double gbps; /* of its first port, if that has a link */

    /* `adapters_classify` sets these. */
    enum adapter_role role;
    uint64_t card;       /* It is the same for the functions of one card. */
    unsigned card_ports; /* A card with two ports is mostly two devices. */
};

/* The list is one host's. */
void adapters_classify(struct adapter_facts *adapters, size_t count);
/* Of two devices with one GUID, it returns whether `b` is the SMI device of `a`. */
bool adapter_is_parent_of(const struct adapter_facts *a, const struct adapter_facts *b);

/* Reads the kernel's "400 Gb/sec (4X NDR)". What it does not give is 0. */
struct rate rate_from_kernel(const char *text);

/* Gathers the names of a host's ports that are in Ethernet mode. All zeros is empty. */
struct ethernet_ports {
    struct text names;
    size_t unnamed;
};

void ethernet_ports_add(struct ethernet_ports *ports, const struct adapter_facts *adapter,
                        const char *name, unsigned number);
/* The result fits an attribute, as in "mlx5_4, mlx5_5 and 6 more". */
struct text ethernet_ports_text(const struct ethernet_ports *ports);
/* Says why a host that has only these cannot be judged, and what to do. */
struct text ethernet_ports_refusal(const struct ethernet_ports *ports);

#define ETHERNET_ADVICE                                                                          \
    "If InfiniBand is meant and the card can do it, run mlxconfig -d DEVICE set LINK_TYPE_P1=1 " \
    "(P2 for its second port), and reboot"
