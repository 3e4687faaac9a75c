#include "probe/mad/mad_header.h"

#include "probe/mad/registers.h"

#include <infiniband/mad.h>
#include <string.h>

enum { PERMISSIVE_LID = 0xFFFF, GSI_QP = 1 };

static struct destination destination_of(const struct address *address, enum mad_class id)
{
    if (id == SMP_BY_PATH)
        return (struct destination){.lid = PERMISSIVE_LID};
    if (mad_classes[id].is_smp)
        return (struct destination){.lid = address->lid};
    if (address->redirect.lid && address->redirected == id)
        return address->redirect;
    return (struct destination){
        .qp = GSI_QP, .qkey = IB_DEFAULT_QP1_QKEY, .lid = address->lid, .sl = address->sl};
}

bool mad_header_build(struct packet *packet, const struct address *address,
                      const struct query *query, uint32_t id, uint64_t m_key)
{
    const struct mad_class_spec *spec = &mad_classes[query->mad_class];
    ib_dr_path_t route = {0};
    ib_rpc_t rpc = {
        .mgtclass = spec->code,
        .method = query->is_set ? IB_MAD_METHOD_SET : IB_MAD_METHOD_GET,
        .attr = {query->attribute, query->modifier},
        .mkey = spec->is_smp ? m_key : 0, /* in other classes those bytes mean something else */
        .trid = id,
        .mask = query->component_mask,
    };
    if (query->mad_class == SMP_BY_PATH) {
        struct path path = address->path;
        if (query->beyond && !path_extend(&path, query->beyond))
            return false;
        route.cnt = path.hops;
        memcpy(route.p + 1, path.exit, path.hops);
    }

    *packet = (struct packet){.to = destination_of(address, query->mad_class)};
    mad_encode(packet->mad, &rpc, &route, NULL);
    mad_set_field(packet->mad, 0, IB_MAD_CLASSVER_F, spec->version);
    if (query->payload)
        memcpy(mad_header_data(packet, query), query->payload, spec->data_size);
    if (query->port_select)
        mad_set_field(mad_header_data(packet, query), 0, IB_PC_PORT_SELECT_F, query->port_select);
    return packet->to.lid != 0;
}

uint32_t mad_header_id(struct packet *packet)
{
    return (uint32_t)mad_get_field64(packet->mad, 0, IB_MAD_TRID_F);
}

uint16_t mad_header_status(struct packet *packet, const struct query *query)
{
    int field = query->mad_class == SMP_BY_PATH ? IB_DRSMP_STATUS_F : IB_MAD_STATUS_F;
    return mad_get_field(packet->mad, 0, field);
}

bool mad_header_answers(struct packet *packet, const struct query *query)
{
    unsigned code = mad_get_field(packet->mad, 0, IB_MAD_MGMTCLASS_F);
    unsigned attribute = mad_get_field(packet->mad, 0, IB_MAD_ATTRID_F);
    bool is_nonsense = query->mad_class == VENDOR &&
                       vendor_reply_is_nonsense(mad_header_data(packet, query), query->payload);
    return mad_get_field(packet->mad, 0, IB_MAD_RESPONSE_F) &&
           code == mad_classes[query->mad_class].code &&
           ((attribute == query->attribute && !is_nonsense) || mad_header_status(packet, query));
}

uint8_t *mad_header_data(struct packet *packet, const struct query *query)
{
    return packet->mad + mad_classes[query->mad_class].data_offset;
}

struct destination mad_header_redirect(struct packet *packet, const struct query *query)
{
    uint8_t *info = mad_header_data(packet, query);
    return (struct destination){
        .qp = mad_get_field(info, 0, IB_CPI_REDIRECT_QP_F),
        .qkey = mad_get_field(info, 0, IB_CPI_REDIRECT_QKEY_F),
        .lid = mad_get_field(info, 0, IB_CPI_REDIRECT_LID_F),
        .pkey = mad_get_field(info, 0, IB_CPI_REDIRECT_PKEY_F),
        .sl = mad_get_field(info, 0, IB_CPI_REDIRECT_SL_F),
    };
}
