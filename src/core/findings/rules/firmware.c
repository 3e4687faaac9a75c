/* Finds firmware that is not what the operator expects, or else not what similar nodes run. */
#include "core/base/sort_list.h"
#include "core/findings/rules/rules.h"
#include "core/model/planes.h"

#include <stdlib.h>
#include <string.h>

struct firmware_evidence {
    char own[24], usual[24];
    uint32_t similar; /* nodes of the same board that run the usual version */
};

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
        const struct port *port = node_finding_port(node);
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

/* The engines inside a switch run the switch's firmware, and are not judged again. */
static void find_unexpected_firmware(struct diagnosis *diagnosis)
{
    const struct firmware_list *expected = &diagnosis->fabric->policy->expected_firmware;
    FOR_EACH (each, &diagnosis->fabric->nodes) {
        const struct node *node = *each;
        if (node->replaced || !(node_is_switch(node) || node_is_host(node)))
            continue;
        struct text version = node_firmware(node);
        if (!version.length || firmware_list_has(expected, version.s) || !node_finding_port(node))
            continue;
        struct firmware_evidence evidence = {.similar = 0};
        text_copy(evidence.own, sizeof evidence.own, version.s);
        PUT_EVIDENCE(diagnosis_add(diagnosis, FINDING_FIRMWARE_MISMATCH, SEVERITY_ERROR,
                                   node_finding_port(node)),
                     evidence);
    }
}

static void find_firmware_faults(struct diagnosis *diagnosis)
{
    if (diagnosis->fabric->policy->expected_firmware.count)
        find_unexpected_firmware(diagnosis);
    else
        find_odd_firmware(diagnosis);
}

const struct rule firmware_rule = {.find = find_firmware_faults};

uint64_t firmware_digest(const struct finding *finding)
{
    struct firmware_evidence evidence = EVIDENCE(finding, struct firmware_evidence);
    return digest_of(evidence.own, strlen(evidence.own));
}

static void explain_unexpected(const struct fabric *fabric, const struct finding *finding,
                               const char *version, struct explanation *out)
{
    const struct node *node = finding->port->node;
    const char *noun = node_is_switch(node) ? "switch" : "adapter";
    struct text wanted = firmware_list_family_text(&fabric->policy->expected_firmware, version);
    out->where = chassis_label(node);
    if (finding->same_kind_count) {
        struct text nodes = text_count(finding->same_kind_count + 1, noun);
        text_add(&out->what, "%s and %s run", out->where.s,
                 text_count(finding->same_kind_count, text_of("more %s", noun).s).s);
        out->impact = nodes;
    } else {
        text_add(&out->what, "%s runs", out->where.s);
    }
    if (wanted.length) {
        text_add(&out->what, " firmware %s, not the expected %s.", version, wanted.s);
        text_add(&out->next,
                 "Update to that version. It takes effect at the next reset or reboot.");
    } else {
        text_add(&out->what, " firmware %s, and --expect-firmware lists no version for that model.",
                 version);
        text_add(&out->next, "List a version for each model of switch and adapter in "
                             "--expect-firmware.");
    }
}

void explain_firmware_mismatch(const struct fabric *fabric, const struct finding *finding,
                               struct explanation *out)
{
    struct firmware_evidence evidence = EVIDENCE(finding, struct firmware_evidence);
    out->brief = text_of("firmware %s", evidence.own);
    if (finding->severity > SEVERITY_INFO) {
        explain_unexpected(fabric, finding, evidence.own, out);
        return;
    }
    text_add(&out->what, "%s runs firmware %s, while %s with the same PSID %s %s.",
             node_label(finding->port->node).s, evidence.own,
             text_count(evidence.similar, "other").s, evidence.similar == 1 ? "runs" : "run",
             evidence.usual);
    text_add(&out->next,
             "Align the versions at the next maintenance. Mixed versions usually work.");
}
