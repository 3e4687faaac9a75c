#include "core/findings/rules/cabling.h"

#include "core/findings/rules/plan_check.h"
#include "core/model/host.h"
#include "core/model/names.h"
#include "core/model/planes.h"

#include <stdlib.h>

static void add_fault(struct diagnosis *diagnosis, const struct checked_cable *cable, size_t index)
{
    bool is_linked = cable->port && link_is_up(cable->port);
    if (!is_linked && !shows_loss_of_link(diagnosis->fabric, cable->port))
        return;
    const struct node *a = cable->ends[0].owner, *b = cable->ends[1].owner;
    struct finding *finding =
        is_linked ? diagnosis_add(diagnosis, FINDING_CHANGED_LINK, SEVERITY_WARNING, cable->port)
                  : diagnosis_add(diagnosis, FINDING_MISSING_LINK, SEVERITY_ERROR, cable->port);
    finding->instance = finding->port ? 0 : index + 1;
    finding->evidence.planned.cable = cable->planned;
    finding->evidence.planned.far_end = !cable->near;
    finding->evidence.planned.lower_node = a && b ? node_host_key(lower_node(a, b)) : 0;
    finding->evidence.planned.inferred_switch = cable->is_inferred && b ? b->guid : 0;
}

static const struct planned_end *wanted_by(const struct finding *finding)
{
    return &finding->evidence.planned.cable->ends[finding->evidence.planned.far_end];
}

static bool wants(const struct plan_check *check, const struct finding *finding,
                  const struct port *port)
{
    size_t index = finding->evidence.planned.cable - check->fabric->policy->cabling.items;
    const struct found_end *ends = check->cables.items[index].ends;
    return plan_end_has_port(&check->index, &ends[finding->evidence.planned.far_end], port);
}

static bool is_unpaired(const struct finding *finding)
{
    return finding->kind == FINDING_CHANGED_LINK && !finding->evidence.planned.swapped_with.guid;
}

static void pair_swaps(const struct plan_check *check, struct finding *first, struct finding *end)
{
    enum { MOST_COMPARED = 2000 }; /* The time grows with the square of their number. */
    for (struct finding *a = first; a < end && end - first < MOST_COMPARED; a++) {
        for (struct finding *b = first; is_unpaired(a) && b < a; b++) {
            if (!is_unpaired(b) || a->port == b->port || !wants(check, b, a->peer) ||
                !wants(check, a, b->peer))
                continue;
            a->evidence.planned.swapped_with = port_key(b->port);
            b->evidence.planned.swapped_with = port_key(a->port);
        }
    }
}

void find_plan_changes(struct diagnosis *diagnosis)
{
    if (!diagnosis->fabric->policy->cabling.count)
        return;
    struct plan_check check = plan_check_of(diagnosis->fabric);
    outcome_set listed = find_plan_mismatches(diagnosis, &check);
    size_t before = diagnosis->found.count;
    FOR_EACH (cable, &check.cables)
        if (listed & 1U << cable->outcome)
            add_fault(diagnosis, cable, cable - check.cables.items);
    if (diagnosis->found.count > before)
        pair_swaps(&check, diagnosis->found.items + before,
                   diagnosis->found.items + diagnosis->found.count);
    plan_check_release(&check);
}

bool *plan_marks_ports(const struct fabric *fabric)
{
    if (!fabric->policy->cabling.count)
        return allocate(fabric->ports.count, sizeof(bool));
    struct plan_check check = plan_check_of(fabric);
    bool *marks = duplicate(check.is_confirmed, fabric->ports.count * sizeof *marks);
    FOR_EACH (cable, &check.cables)
        if (cable->port && cable->outcome == CABLE_WRONG)
            marks[cable->port->index] = true;
    plan_check_release(&check);
    return marks;
}

const struct port *finding_swapped_with(const struct fabric *fabric, const struct finding *finding)
{
    if (finding->kind == FINDING_LINK_DOWN)
        return fabric_port(fabric, finding->evidence.outage.swapped_with);
    if (finding->kind == FINDING_WRONG_RAIL)
        return fabric_port(fabric, EVIDENCE(finding, struct port_key));
    if (finding->kind != FINDING_CHANGED_LINK)
        return NULL;
    return fabric_port(fabric, finding->reference_port ? finding->evidence.changed.swapped_with
                                                       : finding->evidence.planned.swapped_with);
}

bool explain_swap(const struct fabric *fabric, const struct finding *finding,
                  struct explanation *out)
{
    const struct port *other = finding_swapped_with(fabric, finding);
    if (!other)
        return false;
    out->brief = text_of("cables swapped");
    text_add(&out->next, "Two cables are swapped: exchange the plugs in %s and %s.",
             port_label(finding->port).s, port_label(other).s);
    return true;
}

void explain_against_plan(const struct fabric *fabric, const struct finding *finding,
                          struct explanation *out)
{
    const struct planned_cable *cable = finding->evidence.planned.cable;
    const struct node *inferred = fabric_node(fabric, finding->evidence.planned.inferred_switch);
    struct text wanted = planned_end_text(wanted_by(finding));
    if (finding->kind == FINDING_MISSING_LINK) {
        out->where = planned_end_text(&cable->ends[0]);
        text_add(&out->what, "%s <-> %s is in the plan but not in the fabric.", out->where.s,
                 planned_end_text(&cable->ends[1]).s);
        text_add(&out->next, "Check %s, and the names in the plan.",
                 is_ruled_out(finding, USUAL_CAUSE_POWER_LOSS)
                     ? "the cable"
                     : "the cable and the power at both ends");
        return;
    }
    out->brief = text_of("not as planned");
    text_add(&out->what, "%s leads to %s, where the plan has %s.", port_label(finding->port).s,
             port_label(finding->peer).s, wanted.s);
    if (inferred) {
        text_add(&out->what, " Most hosts of %s are on %s.", wanted.s, chassis_label(inferred).s);
        wanted = chassis_label(inferred);
    }
    if (!explain_swap(fabric, finding, out))
        text_add(&out->next, "Move the cable to %s, or correct the plan.", wanted.s);
}
