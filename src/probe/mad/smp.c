#include "probe/mad/smp.h"

#include <infiniband/mad.h>

enum {
    IS_SM = 0x2,
    HAS_EXTENDED_SPEEDS = 0x4000,
    HAS_MASK2 = 0x8000,
    MASK2_PORT_INFO_EXTENDED = 0x2,
    MASK2_2X = 0x10,
    MASK2_HDR = 0x20,
    MASK2_NDR = 0x400,
    MASK2_EXTENDED2 = 0x800,
    MASK2_XDR = 0x1000,
    EXTENDED2_BYTE = 56, /* libibmad 44 has no fields for XDR */
    STATE_ACTIVE_DEFER = 5,
    SM_STATE_MASTER = 3,
    LEVEL_THAT_PROTECTS_GETS = 2,
    VENDOR_BULL = 0x119F,
};

static uint32_t get(uint8_t *data, enum MAD_FIELDS field)
{
    return mad_get_field(data, 0, field);
}

static void set(uint8_t *data, enum MAD_FIELDS field, uint32_t value)
{
    mad_set_field(data, 0, field, value);
}

bool node_info_decode(uint8_t *data, struct identity *identity)
{
    *identity = (struct identity){
        .guid = mad_get_field64(data, 0, IB_NODE_GUID_F),
        .port_guid = mad_get_field64(data, 0, IB_NODE_PORT_GUID_F),
        .arrival_port = get(data, IB_NODE_LOCAL_PORT_F),
        .info =
            {
                .system_guid = mad_get_field64(data, 0, IB_NODE_SYSTEM_GUID_F),
                .vendor = get(data, IB_NODE_VENDORID_F),
                .device = get(data, IB_NODE_DEVID_F),
                .type = get(data, IB_NODE_TYPE_F),
                .port_count = get(data, IB_NODE_NPORTS_F),
            },
    };
    if (!identity->guid) /* as for ibsim's first router */
        identity->guid = identity->port_guid;
    const struct node_info *info = &identity->info;
    return get(data, IB_NODE_BASE_VERS_F) <= 2 && get(data, IB_NODE_CLASS_VERS_F) == 1 &&
           identity->guid && node_type_name(info->type) && info->port_count &&
           info->port_count <= MAX_PORT_NUMBER && identity->arrival_port <= info->port_count &&
           (identity->arrival_port || info->type == NODE_SWITCH);
}

void node_info_encode(uint8_t *data, const struct identity *identity)
{
    set(data, IB_NODE_BASE_VERS_F, 1);
    set(data, IB_NODE_CLASS_VERS_F, 1);
    set(data, IB_NODE_TYPE_F, identity->info.type);
    set(data, IB_NODE_NPORTS_F, identity->info.port_count);
    mad_set_field64(data, 0, IB_NODE_SYSTEM_GUID_F, identity->info.system_guid);
    mad_set_field64(data, 0, IB_NODE_GUID_F, identity->guid);
    mad_set_field64(data, 0, IB_NODE_PORT_GUID_F, identity->port_guid);
    set(data, IB_NODE_DEVID_F, identity->info.device);
    set(data, IB_NODE_LOCAL_PORT_F, identity->arrival_port);
    set(data, IB_NODE_VENDORID_F, identity->info.vendor);
}

bool switch_info_has_enhanced_port0(uint8_t *data)
{
    return get(data, IB_SW_ENHANCED_PORT0_F);
}

void switch_info_encode(uint8_t *data, bool enhanced_port0, unsigned top_lid)
{
    set(data, IB_SW_LINEAR_FDB_CAP_F, MAX_UNICAST_LID + 1);
    set(data, IB_SW_LINEAR_FDB_TOP_F, top_lid);
    set(data, IB_SW_ENHANCED_PORT0_F, enhanced_port0);
}

struct capabilities port_info_capabilities(uint8_t *data)
{
    uint32_t mask = get(data, IB_PORT_CAPMASK_F);
    return (struct capabilities){mask, mask & HAS_MASK2 ? get(data, IB_PORT_CAPMASK2_F) : 0};
}

/* A port whose key is 0 checks nothing, whatever its level. */
bool port_info_is_protected(uint8_t *data, uint64_t sent)
{
    return get(data, IB_PORT_MKEY_PROT_BITS_F) >= LEVEL_THAT_PROTECTS_GETS &&
           (sent || mad_get_field64(data, 0, IB_PORT_MKEY_F));
}

static struct lanes decode_speeds(uint8_t *data, struct capabilities capabilities)
{
    struct speed_codes supported = {.base = get(data, IB_PORT_LINK_SPEED_SUPPORTED_F)};
    struct speed_codes enabled = {.base = get(data, IB_PORT_LINK_SPEED_ENABLED_F)};
    struct speed_codes active = {.base = get(data, IB_PORT_LINK_SPEED_ACTIVE_F)};
    if (capabilities.mask & HAS_EXTENDED_SPEEDS) {
        supported.extended = get(data, IB_PORT_LINK_SPEED_EXT_SUPPORTED_F);
        enabled.extended = get(data, IB_PORT_LINK_SPEED_EXT_ENABLED_F);
        active.extended = get(data, IB_PORT_LINK_SPEED_EXT_ACTIVE_F);
    }
    if (capabilities.mask2 & MASK2_EXTENDED2) {
        active.extended2 = data[EXTENDED2_BYTE] >> 5 & 3;
        supported.extended2 = data[EXTENDED2_BYTE] >> 3 & 3;
        enabled.extended2 = data[EXTENDED2_BYTE] & 7;
    }
    return (struct lanes){speed_from_codes(supported),
                          speed_from_codes(enabled) & speed_from_codes(supported),
                          lanes_best(speed_from_codes(active))};
}

static struct lanes decode_widths(uint8_t *data)
{
    unsigned supported = width_from_code(get(data, IB_PORT_LINK_WIDTH_SUPPORTED_F));
    return (struct lanes){supported,
                          width_from_code(get(data, IB_PORT_LINK_WIDTH_ENABLED_F)) & supported,
                          lanes_best(width_from_code(get(data, IB_PORT_LINK_WIDTH_ACTIVE_F)))};
}

bool port_info_decode(uint8_t *data, enum port_role role, struct capabilities capabilities,
                      struct port_info *info)
{
    unsigned state = get(data, IB_PORT_STATE_F), physical = get(data, IB_PORT_PHYS_STATE_F);
    /* A base port 0 is no link, and its states are not defined. */
    *info = (struct port_info){.state = STATE_ACTIVE, .physical = PHYSICAL_LINK_UP};
    if (role != ROLE_SWITCH_PORT0) {
        if (!state || state > STATE_ACTIVE_DEFER || !physical_state_name(physical))
            return false;
        info->state = physical < PHYSICAL_TRAINING ? STATE_DOWN : MIN(state, STATE_ACTIVE);
        info->physical = physical;
        if (info->state == STATE_DOWN)
            return true; /* nothing else is valid then */
        info->lanes[WIDTH] = decode_widths(data);
        info->lanes[SPEED] = decode_speeds(data, capabilities);
        info->mtu = get(data, IB_PORT_NEIGHBOR_MTU_F);
        info->mtu_cap = get(data, IB_PORT_MTU_CAP_F);
    }
    if (role != ROLE_SWITCH_EXTERNAL) {
        unsigned lid = get(data, IB_PORT_LID_F), sm_lid = get(data, IB_PORT_SMLID_F);
        info->lid = lid_is_valid(lid) ? lid : 0;
        info->sm_lid = lid_is_valid(sm_lid) ? sm_lid : 0;
        info->lmc = get(data, IB_PORT_LMC_F);
        info->is_sm = capabilities.mask & IS_SM;
    }
    return true;
}

static void encode_capabilities(uint8_t *data, bool is_sm,
                                const unsigned lanes[LINK_PROPERTY_COUNT])
{
    unsigned speeds = lanes[SPEED];
    unsigned mask2 = (lanes[WIDTH] & WIDTH_2X ? MASK2_2X : 0) |
                     (speeds & SPEED_HDR ? MASK2_HDR : 0) | (speeds & SPEED_NDR ? MASK2_NDR : 0) |
                     (speeds & SPEED_XDR ? MASK2_EXTENDED2 | MASK2_XDR : 0);
    set(data, IB_PORT_CAPMASK_F,
        (is_sm ? IS_SM : 0) | (speeds >= SPEED_FDR ? HAS_EXTENDED_SPEEDS : 0) |
            (mask2 ? HAS_MASK2 : 0));
    set(data, IB_PORT_CAPMASK2_F, mask2);
}

static void encode_speeds(uint8_t *data, const struct lanes *speed)
{
    struct speed_codes supported = speed_to_codes(speed->supported),
                       enabled = speed_to_codes(speed->enabled),
                       active = speed_to_codes(speed->active);
    set(data, IB_PORT_LINK_SPEED_SUPPORTED_F, supported.base);
    set(data, IB_PORT_LINK_SPEED_ENABLED_F, enabled.base);
    set(data, IB_PORT_LINK_SPEED_ACTIVE_F, speed->active > SPEED_QDR ? SPEED_QDR : active.base);
    set(data, IB_PORT_LINK_SPEED_EXT_SUPPORTED_F, supported.extended);
    set(data, IB_PORT_LINK_SPEED_EXT_ENABLED_F, enabled.extended);
    set(data, IB_PORT_LINK_SPEED_EXT_ACTIVE_F,
        active.extended2 ? speed_to_codes(SPEED_NDR).extended : active.extended);
    data[EXTENDED2_BYTE] = active.extended2 << 5 | supported.extended2 << 3 | enabled.extended2;
}

void port_info_encode(uint8_t *data, enum port_role role, const struct port_info *info,
                      const unsigned node_lanes[LINK_PROPERTY_COUNT])
{
    if (role != ROLE_SWITCH_EXTERNAL) {
        mad_set_field64(data, 0, IB_PORT_GID_PREFIX_F, IB_DEFAULT_SUBN_PREFIX);
        set(data, IB_PORT_LID_F, info->lid);
        set(data, IB_PORT_SMLID_F, info->sm_lid);
        set(data, IB_PORT_LMC_F, info->lmc);
        encode_capabilities(data, info->is_sm, node_lanes);
    }
    set(data, IB_PORT_STATE_F, info->state);
    set(data, IB_PORT_PHYS_STATE_F, info->physical);
    set(data, IB_PORT_LINK_WIDTH_SUPPORTED_F, width_to_code(info->lanes[WIDTH].supported));
    set(data, IB_PORT_LINK_WIDTH_ENABLED_F, width_to_code(info->lanes[WIDTH].enabled));
    set(data, IB_PORT_LINK_WIDTH_ACTIVE_F, width_to_code(info->lanes[WIDTH].active));
    encode_speeds(data, &info->lanes[SPEED]);
    set(data, IB_PORT_NEIGHBOR_MTU_F, info->mtu);
    set(data, IB_PORT_MTU_CAP_F, info->mtu_cap);
}

static bool has_extended_speeds(struct capabilities capabilities)
{
    return capabilities.mask & HAS_EXTENDED_SPEEDS;
}

uint32_t port_info_modifier(struct capabilities capabilities, unsigned port)
{
    return port | (uint32_t)has_extended_speeds(capabilities) << 31;
}

void port_info_ask_nothing(uint8_t *data, struct capabilities capabilities)
{
    static const enum MAD_FIELDS commands[] = {IB_PORT_STATE_F,
                                               IB_PORT_PHYS_STATE_F,
                                               IB_PORT_LINK_WIDTH_ENABLED_F,
                                               IB_PORT_LINK_SPEED_ENABLED_F,
                                               IB_PORT_LINK_SPEED_EXT_ENABLED_F,
                                               IB_PORT_CLIENT_REREG_F};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        set(data, commands[i], 0);
    if (capabilities.mask2 & MASK2_EXTENDED2)
        data[EXTENDED2_BYTE] &= ~7;
}

void port_info_ask_enabled(uint8_t *data, struct capabilities capabilities,
                           enum link_property property, unsigned mask)
{
    struct speed_codes codes = speed_to_codes(mask);
    if (property == WIDTH) {
        set(data, IB_PORT_LINK_WIDTH_ENABLED_F, width_to_code(mask));
        return;
    }
    set(data, IB_PORT_LINK_SPEED_ENABLED_F, codes.base);
    if (has_extended_speeds(capabilities) && get(data, IB_PORT_LINK_SPEED_EXT_SUPPORTED_F))
        set(data, IB_PORT_LINK_SPEED_EXT_ENABLED_F,
            codes.extended ? codes.extended : EXTENDED_SPEEDS_OFF);
    if (capabilities.mask2 & MASK2_EXTENDED2)
        data[EXTENDED2_BYTE] |= codes.extended2;
}

void port_info_ask_physical(uint8_t *data, enum physical_state state)
{
    set(data, IB_PORT_PHYS_STATE_F, state);
}

unsigned port_info_enabled_speeds(uint8_t *data, unsigned now)
{
    struct speed_codes codes = speed_to_codes(now);
    unsigned base = get(data, IB_PORT_LINK_SPEED_ENABLED_F),
             extended = get(data, IB_PORT_LINK_SPEED_EXT_ENABLED_F);
    if (base)
        codes.base = base;
    if (extended)
        codes.extended = extended;
    return speed_from_codes(codes) | (now & SPEED_FDR10);
}

bool may_be_fdr10(const struct node_info *node, const struct port_info *info)
{
    unsigned device = node->device;
    bool is_switchx_or_later = (device >= 0xC738 && device <= 0xC73B) || device == 0xCB20 ||
                               device == 0xCF08 || device == 0xD2F0;
    bool is_connectx3_or_later = device >= 0x1003 && device <= 0x101B;
    return info->lanes[SPEED].active == SPEED_QDR &&
           (is_switchx_or_later || is_connectx3_or_later || node->vendor == VENDOR_BULL);
}

struct lanes fdr10_decode(uint8_t *data)
{
    return (struct lanes){
        (get(data, IB_MLNX_EXT_PORT_LINK_SPEED_SUPPORTED_F) & 1) * SPEED_FDR10,
        (get(data, IB_MLNX_EXT_PORT_LINK_SPEED_ENABLED_F) & 1) * SPEED_FDR10,
        (get(data, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F) & 1) * SPEED_FDR10,
    };
}

void fdr10_encode(uint8_t *data, const struct lanes *speed)
{
    set(data, IB_MLNX_EXT_PORT_LINK_SPEED_SUPPORTED_F, (speed->supported & SPEED_FDR10) != 0);
    set(data, IB_MLNX_EXT_PORT_LINK_SPEED_ENABLED_F, (speed->enabled & SPEED_FDR10) != 0);
    set(data, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F, speed->active == SPEED_FDR10);
}

bool sm_info_is_master(uint8_t *data)
{
    return get(data, IB_SMINFO_STATE_F) == SM_STATE_MASTER;
}

bool has_port_info_extended(struct capabilities capabilities)
{
    return capabilities.mask2 & MASK2_PORT_INFO_EXTENDED;
}

int port_info_extended_fec_mode(uint8_t *data)
{
    return get(data, IB_PORT_EXT_CAPMASK_F) & 1 ? (int)get(data, IB_PORT_EXT_FEC_MODE_ACTIVE_F)
                                                : -1;
}

enum fec_layout fec_layout_of(int mode)
{
    if (mode <= 1)
        return FEC_LAYOUT_BY_LANE;
    return mode <= 4 || (mode >= 8 && mode <= 11) || mode == 13 || mode == 14 ? FEC_LAYOUT_RS
                                                                              : FEC_LAYOUT_UNKNOWN;
}
