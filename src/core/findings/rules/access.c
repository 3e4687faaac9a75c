#include "core/findings/rules/access.h"

#include "core/findings/rules/rules.h"
#include "core/ib/ipoib.h"

struct keys_evidence {
    size_t links;
    bool sees_nothing; /* beyond our own port */
};

struct membership_evidence {
    size_t nodes;
    bool is_member;
};

void add_keys_needed(struct diagnosis *diagnosis, const struct port *first, size_t links)
{
    const struct port *local = diagnosis->fabric->local;
    struct finding *finding = diagnosis_add(diagnosis, FINDING_KEYS_NEEDED, SEVERITY_ERROR, local);
    finding->since = first->unresponsive->since;
    finding->peer = NULL;
    finding->related_port = first;
    PUT_EVIDENCE(finding, (struct keys_evidence){links, first == local});
}

bool lacks_keys(const struct fabric *fabric)
{
    FOR_EACH_PORT_IN (port, &fabric->linked_ports)
        if (port_needs_key(port))
            return true;
    return false;
}

static bool rests_on_unseen(const struct finding *finding)
{
    if (finding->kind == FINDING_SWITCH_LOST || finding->kind == FINDING_MISSING_LINK)
        return !finding->port || port_needs_key(finding->port);
    return finding->kind == FINDING_UNEVEN_LINKS || finding->kind == FINDING_PLAN_MISMATCH;
}

void drop_findings_of_unseen(finding_list *found)
{
    bool needs_keys = false;
    FOR_EACH (finding, found)
        needs_keys |= finding->kind == FINDING_KEYS_NEEDED && !finding->ended;
    if (!needs_keys)
        return;
    size_t kept = 0;
    FOR_EACH (finding, found)
        if (finding->ended || !rests_on_unseen(finding))
            found->items[kept++] = *finding;
    found->count = kept;
}

static bool has_membership(const struct fabric *fabric, enum membership membership)
{
    return fabric->local &&
           !strcmp(attributes_text(&fabric->local->attributes, DEFAULT_MEMBERSHIP).s,
                   membership_name(membership));
}

bool lacks_full_membership(const struct fabric *fabric)
{
    return has_membership(fabric, MEMBER_LIMITED) || has_membership(fabric, MEMBER_NONE);
}

void add_limited_member(struct diagnosis *diagnosis, const struct port *first, size_t nodes)
{
    const struct fabric *fabric = diagnosis->fabric;
    struct finding *finding =
        diagnosis_add(diagnosis, FINDING_LIMITED_MEMBER, SEVERITY_WARNING, fabric->local);
    finding->peer = NULL;
    finding->related_port = first;
    PUT_EVIDENCE(finding,
                 (struct membership_evidence){nodes, has_membership(fabric, MEMBER_LIMITED)});
}

void explain_keys_needed(const struct fabric *fabric, const struct finding *finding,
                         struct explanation *out)
{
    struct keys_evidence evidence = EVIDENCE(finding, struct keys_evidence);
    text_add(&out->what, "The fabric is protected by M_Keys, and ");
    if (evidence.sees_nothing || !finding->related_port) {
        out->brief = text_of("M_Keys needed");
        text_add(&out->what,
                 "the node behind %s does not accept ours, so the fabric cannot be read.",
                 port_label(finding->port).s);
    } else {
        out->brief = text_of("M_Keys needed: %s", text_count(evidence.links, "link").s);
        text_add(&out->what,
                 "we have none for the nodes behind %s, such as %s, so they cannot be read.",
                 text_count(evidence.links, "link").s, port_label(finding->related_port).s);
    }
    text_add(&out->next, "Run ibfabtop on the subnet manager's host, or give --sm-cache a fresh "
                         "copy of its guid2mkey and neighbors.");
    if (evidence.sees_nothing)
        text_add(&out->next, " If the key is right, that node has hung.");
}

void explain_limited_member(const struct fabric *fabric, const struct finding *finding,
                            struct explanation *out)
{
    struct membership_evidence evidence = EVIDENCE(finding, struct membership_evidence);
    const char *member = evidence.is_member ? "only a limited member" : "not a member";
    out->brief = text_of("limited member");
    out->impact = text_of("%s unread", text_count(evidence.nodes, "node").s);
    text_add(&out->what, "%s is %s of the default partition, and gets no counters from %s",
             port_label(finding->port).s, member, text_count(evidence.nodes, "node").s);
    if (finding->related_port)
        text_add(&out->what, ", such as %s", node_label(finding->related_port->node).s);
    text_add(&out->what, ".");
    text_add(&out->next,
             "Make it a full member: add %s=full to the Default rule of partitions.conf, and send "
             "the subnet manager SIGHUP. Or run ibfabtop on the manager's host.",
             text_guid(finding->port->info.guid).s);
}
