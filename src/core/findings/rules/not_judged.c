/* Says what other tools' files leave open, so that a gap does not pass for a sound fabric. */
#include "core/findings/rules/rules.h"
#include "core/model/health.h"
#include "core/model/host.h"
#include "core/model/planes.h"

enum gap { OF_WIDTH, OF_SPEED, OF_LINKS, OF_FIRMWARE, OF_REFERENCE, OF_FILE };

struct gap_evidence {
    uint32_t unknown, all; /* the things that an expectation is about */
};

/* A width and a speed that are both expected make a rate, which is all that ibstat gives. */
static bool is_rate_judged(const struct policy *policy, const struct port *port,
                           enum link_property property)
{
    if (!policy->expected[property])
        return cable_gbps(port) > 0;
    return link_active(port, property) ||
           (policy->expected[WIDTH] && policy->expected[SPEED] && cable_gbps(port) > 0);
}

static struct gap_evidence count_rates(const struct fabric *fabric, enum link_property property)
{
    struct gap_evidence count = {0};
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        if (!port_is_up(port) || !port->is_primary_end)
            continue;
        count.all++;
        count.unknown += !is_rate_judged(fabric->policy, port, property);
    }
    return count;
}

static struct gap_evidence count_hosts(const struct fabric *fabric)
{
    struct gap_evidence count = {.all = fabric->hosts.count};
    FOR_EACH (host, &fabric->hosts)
        count.unknown += fabric->origin.is_excerpt || node_is_anonymous(host->adapters) ||
                         !host_has_known_links(host);
    return count;
}

static struct gap_evidence count_firmware(const struct fabric *fabric)
{
    struct gap_evidence count = {0};
    FOR_EACH (node, &fabric->nodes) {
        if ((*node)->is_aggregation || node_chassis(*node) != *node)
            continue;
        count.all++;
        count.unknown += !chassis_has_firmware(*node);
    }
    return count;
}

static struct finding *add(struct diagnosis *diagnosis, uint32_t gap)
{
    struct finding *finding = diagnosis_add(diagnosis, FINDING_NOT_JUDGED, SEVERITY_WARNING, NULL);
    finding->instance = gap + 1;
    return finding;
}

static void check_expectation(struct diagnosis *diagnosis, enum gap gap, struct gap_evidence count)
{
    if (count.unknown || !count.all)
        PUT_EVIDENCE(add(diagnosis, gap), count);
}

static void find_gaps(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    const struct policy *policy = fabric->policy;
    if (!source_traits(fabric)->is_imported)
        return;
    for (size_t i = 0; i < fabric->unjudged.count; i++)
        add(diagnosis, OF_FILE + i);
    if (policy->expected[WIDTH])
        check_expectation(diagnosis, OF_WIDTH, count_rates(fabric, WIDTH));
    if (policy->expected[SPEED] || policy->expected_gbps)
        check_expectation(diagnosis, OF_SPEED, count_rates(fabric, SPEED));
    if (policy->expected_links)
        check_expectation(diagnosis, OF_LINKS, count_hosts(fabric));
    if (policy->expected_firmware.count)
        check_expectation(diagnosis, OF_FIRMWARE, count_firmware(fabric));
    if (fabric->origin.is_excerpt && (fabric->reference || policy->cabling.count))
        add(diagnosis, OF_REFERENCE);
}

const struct rule not_judged_rule = {.find = find_gaps};

static void explain_expectation(const struct finding *finding, struct explanation *out)
{
    static const struct {
        const char *option, *noun, *lacking, *sources;
    } words[] = {
        [OF_WIDTH] = {"--expect-width", "link", "width", "iblinkinfo, ibnetdiscover or ibstatus"},
        [OF_SPEED] = {"--expect-speed", "link", "speed", "iblinkinfo, ibnetdiscover or ibstatus"},
        [OF_LINKS] = {"--expect-links", "host", "name or links",
                      "iblinkinfo or ibnetdiscover, or of ibstat through pdsh"},
        [OF_FIRMWARE] = {"--expect-firmware", "device", "firmware version",
                         "ibdiagnet, or of ibstat through pdsh"},
    };
    struct gap_evidence count = EVIDENCE(finding, struct gap_evidence);
    enum gap gap = finding->instance - 1;
    out->where = text_of("%s", words[gap].option);
    text_add(&out->what, "%s could not be judged: the input ", words[gap].option);
    if (count.all)
        text_add(&out->what, "lacks the %s of %u of %s.", words[gap].lacking, count.unknown,
                 text_count(count.all, words[gap].noun).s);
    else
        text_add(&out->what, "shows no %s.", words[gap].noun);
    text_add(&out->next, "Load the output of %s.", words[gap].sources);
}

void explain_not_judged(const struct fabric *fabric, const struct finding *finding,
                        struct explanation *out)
{
    if (finding->instance - 1 == OF_REFERENCE) {
        out->where = text_of("--reference");
        text_add(&out->what, "--reference was judged only for the ports that the input lists.");
        text_add(&out->next, "Load the whole output of iblinkinfo or ibnetdiscover.");
        return;
    }
    if (finding->instance - 1 < OF_FILE) {
        explain_expectation(finding, out);
        return;
    }
    size_t index = finding->instance - 1 - OF_FILE;
    assert(index < fabric->unjudged.count);
    const struct unjudged *unjudged = &fabric->unjudged.items[index];
    out->where = text_of("not judged");
    out->what = text_of("%s", unjudged->what);
    out->brief = text_of("%.*s", (int)out->what.length - 1, unjudged->what);
    out->next = text_of("%s", unjudged->next);
}
