#include "probe/mad/envelope.h"

#include <infiniband/mad.h>
#include <string.h>

enum { PERMISSIVE_LID = 0xFFFF, GSI_QP = 1 };

static const struct {
    int class, data_offset;
} services[] = {
    [SMP_BY_PATH] = {IB_SMI_DIRECT_CLASS, IB_SMP_DATA_OFFS},
    [SMP_BY_LID] = {IB_SMI_CLASS, IB_SMP_DATA_OFFS},
    [PERFORMANCE] = {IB_PERFORMANCE_CLASS, IB_PC_DATA_OFFS},
    [ADMINISTRATION] = {IB_SA_CLASS, IB_SA_DATA_OFFS},
};

static struct destination destination_of(const struct address *address, enum service service)
{
    if (service == SMP_BY_PATH)
        return (struct destination){.lid = PERMISSIVE_LID};
    if (service == SMP_BY_LID)
        return (struct destination){.lid = address->lid};
    if (address->redirect.lid)
        return address->redirect;
    return (struct destination){
        .qp = GSI_QP, .qkey = IB_DEFAULT_QP1_QKEY, .lid = address->lid, .sl = address->sl};
}

bool envelope_build(struct packet *packet, const struct address *address, const struct query *query,
                    uint32_t id, uint64_t m_key)
{
    bool is_smp = query->service == SMP_BY_PATH || query->service == SMP_BY_LID;
    ib_dr_path_t route = {0};
    ib_rpc_t rpc = {
        .mgtclass = services[query->service].class,
        .method = query->is_set ? IB_MAD_METHOD_SET : IB_MAD_METHOD_GET,
        .attr = {query->attribute, query->modifier},
        .mkey = is_smp ? m_key : 0, /* in other classes those bytes mean something else */
        .trid = id,
        .mask = query->component_mask,
    };
    if (query->service == SMP_BY_PATH) {
        struct path path = address->path;
        if (query->beyond && !path_extend(&path, query->beyond))
            return false;
        route.cnt = path.hops;
        memcpy(route.p + 1, path.exit, path.hops);
    }

    *packet = (struct packet){.to = destination_of(address, query->service)};
    mad_encode(packet->mad, &rpc, &route, NULL);
    if (query->payload)
        memcpy(envelope_data(packet, query), query->payload, PAYLOAD_SIZE);
    if (query->port_select)
        mad_set_field(envelope_data(packet, query), 0, IB_PC_PORT_SELECT_F, query->port_select);
    return packet->to.lid != 0;
}

uint32_t envelope_id(struct packet *packet)
{
    return (uint32_t)mad_get_field64(packet->mad, 0, IB_MAD_TRID_F);
}

uint16_t envelope_status(struct packet *packet, const struct query *query)
{
    return mad_get_field(packet->mad, 0,
                         query->service == SMP_BY_PATH ? IB_DRSMP_STATUS_F : IB_MAD_STATUS_F);
}

bool envelope_answers(struct packet *packet, const struct query *query)
{
    return mad_get_field(packet->mad, 0, IB_MAD_RESPONSE_F) &&
           (int)mad_get_field(packet->mad, 0, IB_MAD_MGMTCLASS_F) == services[query->service].class
           &&
           (mad_get_field(packet->mad, 0, IB_MAD_ATTRID_F) == query->attribute ||
            envelope_status(packet, query));
}

uint8_t *envelope_data(struct packet *packet, const struct query *query)
{
    return packet->mad + services[query->service].data_offset;
}

struct destination envelope_redirect(struct packet *packet, const struct query *query)
{
    uint8_t *info = envelope_data(packet, query);
    return (struct destination){
        .qp = mad_get_field(info, 0, IB_CPI_REDIRECT_QP_F),
        .qkey = mad_get_field(info, 0, IB_CPI_REDIRECT_QKEY_F),
        .lid = mad_get_field(info, 0, IB_CPI_REDIRECT_LID_F),
        .pkey = mad_get_field(info, 0, IB_CPI_REDIRECT_PKEY_F),
        .sl = mad_get_field(info, 0, IB_CPI_REDIRECT_SL_F),
    };
}
