#include "core/query/shown.h"

#include <stdlib.h>
#include <string.h>

void shown_refresh(struct shown *shown, const struct fabric *fabric,
                   const struct selection *selection, bool with_ended)
{
    shown->findings.count = shown->by_index.count = 0;
    memset(shown->holding, 0, sizeof shown->holding);
    FOR_EACH (finding, &fabric->findings) {
        bool is_shown =
            (with_ended || !finding->ended) && selection_has_finding(selection, finding);
        VECTOR_ADD(&shown->by_index, is_shown);
        if (is_shown)
            VECTOR_ADD(&shown->findings, finding);
        shown->holding[finding->kind][finding->severity] += is_shown && !finding->ended;
    }
}

void shown_release(struct shown *shown)
{
    free(shown->findings.items);
    free(shown->by_index.items);
}

size_t shown_count(const struct shown *shown, finding_set kinds, enum severity severity)
{
    size_t count = 0;
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        count += kinds & FINDING_BIT(kind) ? shown->holding[kind][severity] : 0;
    return count;
}
