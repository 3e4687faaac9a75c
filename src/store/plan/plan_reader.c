#include "store/plan/plan_reader.h"

#include <string.h>

enum { MOST_CABLES = 500000 };

static uint64_t end_digest(const struct planned_end *end)
{
    return DIGEST(name_digest(end->name), digest_of(end->label, strlen(end->label)), end->port);
}

bool plan_add_cable(struct plan_reader *reader, const struct planned_cable *cable)
{
    uint64_t a = end_digest(&cable->ends[0]), b = end_digest(&cable->ends[1]);
    uint64_t key = DIGEST(MIN(a, b), MAX(a, b));
    if (u64_map_get(&reader->cables, key))
        return true;
    u64_map_put(&reader->cables, key, reader);
    VECTOR_ADD(&reader->policy->cabling, *cable);
    return reader->policy->cabling.count <= MOST_CABLES ||
           text_file_fail(&reader->file, "more than the limit of %d cables", MOST_CABLES);
}
