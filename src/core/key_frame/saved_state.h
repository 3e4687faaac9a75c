/* What the core has concluded, as lists of numbers. */
#pragma once

#include "core/model/fabric.h"

void saved_state_emit(const struct fabric *fabric, const struct sink *sink);
/* Any numbers are safe: one that is out of range counts as 0. */
void saved_state_apply(struct fabric *fabric, const struct reading *reading);
/* Takes a node's or a port's state from a run whose clock was `shift` behind this fabric's. */
void saved_state_apply_shifted(struct fabric *fabric, const struct reading *reading, micros shift);
