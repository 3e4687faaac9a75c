#include "core/findings/kinds.h"

#define FINDING_TYPE(id, name, title, on_link, at_worst, find) \
    {#name, title, on_link, SEVERITY_##at_worst, find, explain_##name},

const struct finding_type finding_types[FINDING_KIND_COUNT] = {FINDING_TABLE(FINDING_TYPE)};

const char *severity_name(enum severity severity)
{
    static const char *const names[SEVERITY_COUNT] = {"info", "warning", "error"};
    return names[severity];
}
