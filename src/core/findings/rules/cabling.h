/* The fabric against a cabling plan. What the plan does not mention is no fault. */
#pragma once

#include "core/findings/rules/rules.h"

finder find_plan_changes;
explainer explain_against_plan;
