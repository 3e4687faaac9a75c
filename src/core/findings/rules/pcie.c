/* An adapter whose own link to its host runs below its best. */
#include "core/findings/rules/rules.h"

/* After its encoding: 8b/10b below 8 GT/s, and 128b/130b from there. */
static double gbps_of(const struct pcie *pcie)
{
    return pcie->speed * pcie->width * (pcie->speed < 8 ? 0.8 : 128.0 / 130);
}

void find_slow_pcie(struct diagnosis *diagnosis)
{
    const struct port *port = diagnosis->fabric->local;
    if (!port)
        return;
    struct pcie pcie = {port_attribute(port, PCIE_SPEED), port_attribute(port, PCIE_MAX_SPEED),
                        port_attribute(port, PCIE_WIDTH), port_attribute(port, PCIE_MAX_WIDTH),
                        link_capacity(port) * 8 / 1e9};
    if (pcie.speed < pcie.max_speed || pcie.width < pcie.max_width)
        diagnosis_add(diagnosis, FINDING_PCIE_DEGRADED,
                      gbps_of(&pcie) < pcie.link_gbps ? SEVERITY_WARNING : SEVERITY_INFO, port)
            ->evidence.pcie = pcie;
}

void explain_pcie_degraded(const struct fabric *fabric, const struct finding *finding,
                           struct explanation *out)
{
    const struct pcie *pcie = &finding->evidence.pcie;
    text_add(
        &out->what,
        "The PCIe link of this host's adapter, %s, runs at %g GT/s x%g of a possible %g GT/s x%g.",
        finding->port->node->name, pcie->speed, pcie->width, pcie->max_speed, pcie->max_width);
    text_add(&out->next, "Check that the slot offers as much (lspci -vv), and reseat the card; "
                         "this can make the host a slow receiver.");
}
