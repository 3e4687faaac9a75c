#include "probe/mad/mad_header.h"

#include "probe/mad/pma.h"
#include "probe/mad/registers.h"

#include <endian.h>
#include <infiniband/mad.h>
#include <infiniband/umad_sa.h>
#include <infiniband/umad_sm.h>
#include <string.h>

/* Every MAD passes here, so it uses libibumad's structures. libibmad takes a call a field. */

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

static void put_64(uint8_t *mad, size_t at, uint64_t value)
{
    memcpy(mad + at, &(uint64_t){htobe64(value)}, sizeof value);
}

static bool add_route(uint8_t *mad, const struct address *address, uint8_t beyond)
{
    static const uint16_t permissive = PERMISSIVE_LID; /* the same in either byte order */
    struct path path = address->path;
    if (beyond && !path_extend(&path, beyond))
        return false;
    mad[offsetof(struct umad_smp, hop_cnt)] = path.hops;
    memcpy(mad + offsetof(struct umad_smp, dr_slid), &permissive, sizeof permissive);
    memcpy(mad + offsetof(struct umad_smp, dr_dlid), &permissive, sizeof permissive);
    memcpy(mad + offsetof(struct umad_smp, initial_path) + 1, path.exit, path.hops);
    return true;
}

bool mad_header_build(struct packet *packet, const struct address *address,
                      const struct query *query, uint32_t id, uint64_t m_key)
{
    const struct mad_class_spec *spec = &mad_classes[query->mad_class];
    struct umad_hdr header = {
        .base_version = UMAD_BASE_VERSION,
        .mgmt_class = spec->code,
        .class_version = spec->version,
        .method = query->is_set ? UMAD_METHOD_SET : UMAD_METHOD_GET,
        .tid = htobe64(id),
        .attr_id = htobe16(query->attribute),
        .attr_mod = htobe32(query->modifier),
    };
    *packet = (struct packet){.to = destination_of(address, query->mad_class)};
    memcpy(packet->mad, &header, sizeof header);
    if (spec->is_smp)
        put_64(packet->mad, offsetof(struct umad_smp, mkey), m_key);
    if (query->mad_class == ADMINISTRATION)
        put_64(packet->mad, offsetof(struct umad_sa_packet, comp_mask), query->component_mask);
    if (query->mad_class == SMP_BY_PATH && !add_route(packet->mad, address, query->beyond))
        return false;
    if (query->payload)
        memcpy(mad_header_data(packet, query), query->payload, spec->data_size);
    if (query->port_select)
        mad_header_data(packet, query)[PORT_SELECT_BYTE] = query->port_select;
    return packet->to.lid != 0;
}

static struct umad_hdr header_of(const struct packet *packet)
{
    struct umad_hdr header;
    memcpy(&header, packet->mad, sizeof header);
    return header;
}

uint32_t mad_header_id(struct packet *packet)
{
    return (uint32_t)be64toh(header_of(packet).tid);
}

uint16_t mad_header_status(struct packet *packet, const struct query *query)
{
    uint16_t status = be16toh(header_of(packet).status);
    return query->mad_class == SMP_BY_PATH ? status & ~UMAD_SMP_DIRECTION : status;
}

bool mad_header_answers(struct packet *packet, const struct query *query)
{
    struct umad_hdr header = header_of(packet);
    bool is_nonsense = query->mad_class == VENDOR &&
                       vendor_reply_is_nonsense(mad_header_data(packet, query), query->payload);
    return header.method & UMAD_METHOD_RESP_MASK &&
           header.mgmt_class == mad_classes[query->mad_class].code &&
           ((be16toh(header.attr_id) == query->attribute && !is_nonsense) ||
            mad_header_status(packet, query));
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
