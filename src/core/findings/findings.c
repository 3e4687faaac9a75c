#include "core/findings/findings.h"

#include <string.h>

/* By the kind's name, since its number changes when a row is added. */
uint64_t finding_key(const struct finding *finding)
{
    const char *name = finding_types[finding->kind].name;
    const struct port *place = finding_place(finding);
    uint64_t parts[] = {digest_of(name, strlen(name)), place ? place->node->guid : 0,
                        place ? place->number : 0, finding->instance};
    return digest_of(parts, sizeof parts);
}

struct explanation finding_explain(const struct fabric *fabric, const struct finding *finding)
{
    struct explanation explanation = {0};
    if (finding->ended)
        text_add(&explanation.what,
                 "Until %s ago: ", text_duration(GREATER(fabric->now - finding->ended, SECOND)).s);
    finding_types[finding->kind].explain(fabric, finding, &explanation);
    assert(explanation.what.length && explanation.next.length);
    return explanation;
}
