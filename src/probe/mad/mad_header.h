/* Builds the headers of a request, and reads those of a reply. */
#pragma once

#include "probe/mad/query.h"

/* Returns false if the address has no LID, or its path is too long. */
bool mad_header_build(struct packet *packet, const struct address *address,
                      const struct query *query, uint32_t id, uint64_t m_key);

/* Returns the low half of the transaction ID, since the kernel owns the high half. */
uint32_t mad_header_id(struct packet *packet);
bool mad_header_answers(struct packet *packet, const struct query *query);
uint16_t mad_header_status(struct packet *packet, const struct query *query);
uint8_t *mad_header_data(struct packet *packet, const struct query *query);
/* Returns where a redirect points. LID 0 means a redirect by GID, which no tool follows. */
struct destination mad_header_redirect(struct packet *packet, const struct query *query);
