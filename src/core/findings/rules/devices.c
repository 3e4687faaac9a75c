/* Finds slow PCIe links and odd firmware, from what the devices report. */
#include "core/base/sort_list.h"
#include "core/findings/rules/rules.h"
#include "core/model/planes.h"

#include <stdlib.h>
#include <string.h>

struct pcie_evidence {
    struct pcie link;
    float link_gbps; /* of the InfiniBand link */
};

struct firmware_evidence {
    char own[24], usual[24];
    uint32_t similar; /* nodes of the same board that run the usual version */
};

static void find_slow_pcie(struct diagnosis *diagnosis)
{
    FOR_EACH (node, &diagnosis->fabric->nodes) {
        struct pcie pcie = (*node)->attributes.size ? node_pcie(*node) : (struct pcie){0};
        const struct port *port = pcie_is_degraded(&pcie) ? node_first_link(*node) : NULL;
        if (port)
            port = cable_first_up(port);
        if (!port)
            continue;
        float link_gbps = (float)(cable_capacity(port) * 8 / 1e9);
        enum severity severity = pcie_gbps(&pcie) < link_gbps ? SEVERITY_WARNING : SEVERITY_INFO;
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
    text_add(
        &out->what,
        "The PCIe link of %s runs at %s, and carries %.0f Gb/s: %s its InfiniBand link's %.0f.",
        node_label(finding->port->node).s, pcie_text(pcie).s, pcie_gbps(pcie),
        limits ? "less than" : "enough for", evidence.link_gbps);
    out->brief = text_of("PCIe %s", pcie_text(pcie).s);
    out->impact = text_of("%.0f Gb/s at most", pcie_gbps(pcie));
    text_add(&out->next, "%s",
             limits ? "Check that the slot offers as much (lspci -vv), and reseat the adapter."
                    : "Nothing, unless the slot should offer more.");
}

/* The key has the board in its high half and the version in its low. It is 0 if one is unknown. */
static uint64_t firmware_key(const struct node *node)
{
    struct attribute_value psid, version;
    if (node->replaced || !attributes_get(&node->attributes, PSID, &psid) ||
        !attributes_get(&node->attributes, FIRMWARE, &version) || !psid.text[0])
        return 0;
    return DIGEST(digest_of(psid.text, strlen(psid.text)), node->info.device) << 32 |
           (uint32_t)digest_of(version.text, strlen(version.text));
}

/* Of two versions that are as common, the newer is taken for the usual one. */
static void check_board(struct diagnosis *diagnosis, const struct sort_item *similar, size_t count)
{
    struct text usual = {0};
    size_t most = 0;
    uint64_t usual_key = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && similar[end].key == similar[first].key)
            end++;
        struct text version =
            attributes_text(&((const struct node *)similar[first].item)->attributes, FIRMWARE);
        if (end - first > most || (end - first == most && strverscmp(version.s, usual.s) > 0)) {
            most = end - first;
            usual = version;
            usual_key = similar[first].key;
        }
    }
    for (size_t i = 0; most < count && i < count; i++) {
        const struct node *node = similar[i].item;
        const struct port *port =
            node_is_switch(node) && node_port(node, 0) ? node_port(node, 0) : node_first_link(node);
        if (similar[i].key == usual_key || !port)
            continue;
        struct firmware_evidence evidence = {.similar = most};
        text_copy(evidence.own, sizeof evidence.own,
                  attributes_text(&node->attributes, FIRMWARE).s);
        text_copy(evidence.usual, sizeof evidence.usual, usual.s);
        PUT_EVIDENCE(diagnosis_add(diagnosis, FINDING_FIRMWARE_MISMATCH, SEVERITY_INFO, port),
                     evidence);
    }
}

static void find_odd_firmware(struct diagnosis *diagnosis)
{
    sort_list order = {0};
    FOR_EACH (node, &diagnosis->fabric->nodes) {
        uint64_t key = firmware_key(*node);
        if (key)
            VECTOR_ADD(&order, (struct sort_item){key, *node});
    }
    sort_list_sort(&order);
    for (size_t first = 0, end = 0; first < order.count; first = end) {
        while (end < order.count && order.items[end].key >> 32 == order.items[first].key >> 32)
            end++;
        check_board(diagnosis, order.items + first, end - first);
    }
    free(order.items);
}

const struct rule firmware_rule = {.find = find_odd_firmware};

void explain_firmware_mismatch(const struct fabric *fabric, const struct finding *finding,
                               struct explanation *out)
{
    struct firmware_evidence evidence = EVIDENCE(finding, struct firmware_evidence);
    text_add(&out->what, "%s runs firmware %s, and %u of the same board %s %s.",
             node_label(finding->port->node).s, evidence.own, evidence.similar,
             evidence.similar == 1 ? "runs" : "run", evidence.usual);
    out->brief = text_of("firmware %s", evidence.own);
    text_add(&out->next, "Bring it into line when that is convenient. Mixed versions often work.");
}
