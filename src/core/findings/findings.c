#include "core/findings/findings.h"

#include "core/model/host.h"

#include <string.h>

/* The key rests on the kind's name, since its number changes when a row is added. */
uint64_t finding_key(const struct finding *finding)
{
    const char *name = finding_types[finding->kind].name;
    const struct port *place = finding_place(finding);
    uint64_t parts[] = {digest_of(name, strlen(name)), place ? place->node->guid : 0,
                        place ? place->number : 0, finding->instance};
    return digest_of(parts, sizeof parts);
}

micros finding_since_wall(const struct fabric *fabric, const struct finding *finding)
{
    if (finding->since_wall)
        return finding->since_wall;
    return fabric_wall(fabric, finding->since);
}

struct text finding_id(const struct finding *finding)
{
    const struct port *place = finding_place(finding);
    struct text id = text_of("%s", finding_types[finding->kind].name);
    if (place)
        text_add(&id, ":%s/%u", text_guid(place->node->guid).s, place->number);
    if (finding->instance)
        text_add(&id, ":%u", finding->instance);
    return id;
}

bool finding_is_listed(const struct fabric *fabric, const struct finding *finding)
{
    uintptr_t offset = (uintptr_t)finding - (uintptr_t)fabric->findings.items;
    return offset < fabric->findings.count * sizeof *finding;
}

size_t finding_listed_parts(const struct fabric *fabric, const struct finding *finding)
{
    return finding_is_listed(fabric, finding) && !finding->part_of ? finding->parts : 0;
}

struct text finding_jobs(const struct fabric *fabric, const struct finding *finding)
{
    struct text jobs = {0};
    if (!fabric->has_jobs || finding->ended || finding->severity == SEVERITY_INFO)
        return jobs;
    for (size_t i = 0; i <= finding_listed_parts(fabric, finding); i++) {
        const struct port *link =
            finding[i].related_port ? finding[i].related_port : finding[i].port;
        if (link && link_host(link))
            jobs_merge(&jobs, host_jobs(link_host(link)).s);
    }
    return jobs;
}

static struct measure measure_of(const struct finding *finding)
{
    const struct rule *rule = finding_types[finding->kind].rule;
    return rule->measure ? rule->measure(finding) : (struct measure){0};
}

float finding_measure(const struct finding *finding)
{
    return measure_of(finding).value;
}

struct text finding_peak_text(const struct finding *finding)
{
    struct measure measure = measure_of(finding);
    if (!measure.unit || !(finding->peak > 0))
        return (struct text){0};
    if (measure.is_ratio)
        return text_of("%s %s", measure.unit, text_ratio(finding->peak).s);
    return text_of("%s %s", text_quantity(finding->peak).s, measure.unit);
}
