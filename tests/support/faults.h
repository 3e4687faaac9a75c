/* Every scenario of the demo, and faults to add to them. */
#pragma once

#include "support/rig.h"

/* It is empty after the last. A scenario that takes a size is given so many hosts. */
struct text scenario_name(size_t index, int hosts);
/* A secured fabric gets one key for all its ports, and the prober is given that. */
struct rig *rig_with_key(const char *name);

/* The last kind is a failing cable, which only health data shows. */
enum { FAULT_KINDS = 7 };

struct model_port *random_link(struct model *model);
void set_fault(struct model_port *port, int kind, bool is_on);
