/* All the state that lasts from one reading to the next, declared once. */
#pragma once

#include "core/base/anatomy.h"
#include "core/model/fabric.h"

extern const struct anatomy fabric_anatomy;

/* Forgets all that was read. */
void fabric_clear(struct fabric *fabric);
