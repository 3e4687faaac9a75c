/* What a rule declares about itself. Each is defined in its file in rules/, and kinds.h lists it.
 */
#pragma once

#include "core/findings/findings.h"
#include "core/model/rates.h"

struct diagnosis {
    const struct fabric *fabric;
    enum scope scope;
    finding_list found;
    const port_list *ports; /* those that the running rule's trigger has selected */
};

/* How bad a finding is, in a unit of its kind's own. The end of an incident reports the peak. */
struct measure {
    float value;
    const char *unit; /* NULL if the kind has no measure */
    bool is_ratio;
};

struct rule {
    void (*find)(struct diagnosis *diagnosis);
    /*
     * The trigger must hold for every port at which `find` could raise something. It only saves
     * time, so `find` must also be right when it is given every port. A rule may have none.
     */
    struct port_trigger trigger;
    /* The rule reads no counter, attribute or time, so it runs only when the layout has changed. */
    bool rests_on_layout;
    struct measure (*measure)(const struct finding *finding); /* may be NULL */
};

static inline const port_list *rule_ports(const struct fabric *fabric, const struct rule *rule)
{
    return &fabric->index.selected[first_kind_of(rule)];
}
