/* What the core has concluded, as lists of numbers. */
#pragma once

#include "core/model/fabric.h"

void saved_state_emit(const struct fabric *fabric, const struct sink *sink);
/* Any numbers are safe: one that is out of range counts as 0. */
void saved_state_apply(struct fabric *fabric, const struct reading *reading);
