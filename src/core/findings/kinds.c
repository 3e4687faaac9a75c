#include "core/findings/kinds.h"

#include <strings.h>

#define FINDING_TYPE(id, name, title, at_worst, impact, traits, rule) \
    {#name, title, SEVERITY_##at_worst, impact, traits, &(rule), explain_##name},

const struct finding_type finding_types[FINDING_KIND_COUNT] = {FINDING_TABLE(FINDING_TYPE)};

const char *severity_name(enum severity severity)
{
    static const char *const names[SEVERITY_COUNT] = {"info", "warning", "error"};
    return names[severity];
}

int finding_kind_named(const char *name)
{
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (!strcasecmp(name, finding_types[kind].name))
            return kind;
    return -1;
}
