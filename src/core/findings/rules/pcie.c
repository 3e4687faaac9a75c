/* An adapter whose own link to its host runs below its best. */
#include "core/findings/rules/rules.h"

void find_slow_pcie(struct diagnosis *diagnosis)
{
    const struct port *port = diagnosis->fabric->local;
    if (!port)
        return;
    struct pcie pcie = {port_attribute(port, PCIE_SPEED), port_attribute(port, PCIE_MAX_SPEED),
                        port_attribute(port, PCIE_WIDTH), port_attribute(port, PCIE_MAX_WIDTH)};
    if (pcie.speed < pcie.max_speed || pcie.width < pcie.max_width)
        diagnosis_add(diagnosis, FINDING_PCIE_DEGRADED, SEVERITY_WARNING, port)->evidence.pcie =
            pcie;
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
