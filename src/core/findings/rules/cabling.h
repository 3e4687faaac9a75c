/* The fabric against a cabling plan. What the plan does not mention is no fault. */
#pragma once

#include "core/findings/rules/rules.h"

void find_plan_changes(struct diagnosis *diagnosis);
explainer explain_against_plan;
/* Says, by port index, whether the plan names that port. The caller frees the result. */
bool *plan_marks_ports(const struct fabric *fabric);

/* The port whose cable belongs in the finding's port, and the other way round; else NULL. */
const struct port *finding_swapped_with(const struct fabric *fabric, const struct finding *finding);
/* It returns false, and writes nothing, if the finding is no swap. */
bool explain_swap(const struct fabric *fabric, const struct finding *finding,
                  struct explanation *out);
