/* Finds slow PCIe links, from what the devices report. */
#include "core/findings/rules/rules.h"
#include "core/model/planes.h"

struct pcie_evidence {
    struct pcie link;
    float link_gbps; /* of the InfiniBand link */
};

static void find_slow_pcie(struct diagnosis *diagnosis)
{
    FOR_EACH (node, &diagnosis->fabric->nodes) {
        struct pcie pcie = (*node)->attributes.size ? node_pcie(*node) : (struct pcie){0};
        const struct port *port = pcie_is_degraded(&pcie) ? node_first_link(*node) : NULL;
        if (port)
            port = cable_first_up(port);
        /* A file may show the PCIe link and not the port. */
        bool is_alone =
            !port && pcie_is_degraded(&pcie) && source_traits(diagnosis->fabric)->is_imported;
        if (is_alone)
            port = node_port_after(*node, 0);
        if (!port)
            continue;
        float link_gbps = (float)(cable_capacity(port) * 8 / 1e9);
        bool limits = is_alone || pcie_gbps(&pcie) < link_gbps;
        enum severity severity = limits ? SEVERITY_WARNING : SEVERITY_INFO;
        PUT_EVIDENCE(diagnosis_add(diagnosis, FINDING_PCIE_DEGRADED, severity, port),
                     (struct pcie_evidence){pcie, link_gbps});
    }
}

const struct rule pcie_rule = {.find = find_slow_pcie};

void explain_pcie_degraded(const struct fabric *fabric, const struct finding *finding,
                           struct explanation *out)
{
    struct pcie_evidence evidence = EVIDENCE(finding, struct pcie_evidence);
    const struct pcie *pcie = &evidence.link;
    bool limits = finding->severity > SEVERITY_INFO;
    text_add(&out->what, "%s: PCIe runs at %s and carries %.0f Gb/s",
             node_label(finding->port->node).s, pcie_text(pcie).s, pcie_gbps(pcie));
    if (evidence.link_gbps > 0)
        text_add(&out->what, ", %s its InfiniBand link's %.0f Gb/s",
                 limits ? "less than" : "enough for", evidence.link_gbps);
    text_add(&out->what, ".");
    out->brief = text_of("PCIe %s", pcie_text(pcie).s);
    out->impact = text_of("%.0f Gb/s at most", pcie_gbps(pcie));
    if (limits)
        advise_drain(finding, finding->port, PCIE_STEP, out);
    else
        text_add(&out->next, "No action is needed, unless the slot should be faster.");
}
