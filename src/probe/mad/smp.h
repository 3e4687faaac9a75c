/*
 * Subnet management attributes, as bytes and as facts. The bytes come from other hosts, so the
 * decoders check them. libibmad takes no const, hence the plain pointers.
 */
#pragma once

#include "core/reading.h"

enum {
    SMP_NODE_DESCRIPTION = 0x10,
    SMP_NODE_INFO = 0x11,
    SMP_SWITCH_INFO = 0x12,
    SMP_PORT_INFO = 0x15,
    SMP_FORWARDING_TABLE = 0x19,
    SMP_SM_INFO = 0x20,
    SMP_PORT_INFO_EXTENDED = 0x33,
    SMP_MELLANOX_PORT_INFO = 0xFF90,
};

struct identity {
    uint64_t guid, port_guid;
    uint8_t arrival_port;
    struct node_info info;
};

/* These masks say which PortInfo fields are valid. A switch keeps them on port 0 for all ports. */
struct capabilities {
    uint32_t mask;
    uint16_t mask2;
};

bool node_info_decode(uint8_t *data, struct identity *identity);
void node_info_encode(uint8_t *data, const struct identity *identity);

bool switch_info_has_enhanced_port0(uint8_t *data);
void switch_info_encode(uint8_t *data, bool enhanced_port0, unsigned top_lid);

enum port_role { ROLE_END_PORT, ROLE_SWITCH_PORT0, ROLE_SWITCH_EXTERNAL };

static inline enum port_role port_role(enum node_type type, int number)
{
    return type != NODE_SWITCH ? ROLE_END_PORT : number ? ROLE_SWITCH_EXTERNAL : ROLE_SWITCH_PORT0;
}

struct capabilities port_info_capabilities(uint8_t *data);
/* Returns whether a Get needs the M_Key. `sent` is the key with which this reply was had. */
bool port_info_is_protected(uint8_t *data, uint64_t sent);
/* Leaves the port's GUID 0; PortInfo does not hold it. */
bool port_info_decode(uint8_t *data, enum port_role role, struct capabilities capabilities,
                      struct port_info *info);
/* `node_lanes` are the widths and speeds that the node as a whole supports. */
void port_info_encode(uint8_t *data, enum port_role role, const struct port_info *info,
                      const unsigned node_lanes[LINK_PROPERTY_COUNT]);

/* Some switches hide their extended speeds from a query that does not announce knowing of them. */
uint32_t port_info_modifier(struct capabilities capabilities, unsigned port);
/* These turn a fresh PortInfo into a Set. Call the first one first; it asks for no change. */
void port_info_ask_nothing(uint8_t *data, struct capabilities capabilities);
void port_info_ask_enabled(uint8_t *data, struct capabilities capabilities,
                           enum link_property property, unsigned mask);
void port_info_ask_physical(uint8_t *data, enum physical_state state);
/* Returns what a Set of PortInfo asks to enable. A field of 0 leaves its part of `now` alone. */
unsigned port_info_enabled_speeds(uint8_t *data, unsigned now);

/* FDR10 reads as QDR, and only a vendor's attribute tells them apart. */
bool may_be_fdr10(const struct node_info *node, const struct port_info *info);
struct lanes fdr10_decode(uint8_t *data);
void fdr10_encode(uint8_t *data, const struct lanes *speed);

bool sm_info_is_master(uint8_t *data);

bool has_port_info_extended(struct capabilities capabilities);
/* Returns FECModeActive, or -1 if the port does not report it. */
int port_info_extended_fec_mode(uint8_t *data);
/* PortExtendedSpeedsCounters has one of these layouts. */
enum fec_layout { FEC_LAYOUT_UNKNOWN, FEC_LAYOUT_BY_LANE, FEC_LAYOUT_RS };
enum fec_layout fec_layout_of(int mode);
