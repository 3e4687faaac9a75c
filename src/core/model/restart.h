/* What a fabric remembers across a gap in watching, and what an operator may make it forget. */
#pragma once

#include "core/model/fabric.h"

/* Handles READING_RESTART. */
void restart_watching(struct fabric *fabric, const struct reading *reading);
/* A new walk begins, after a restart or when our adapter is back. Its first sweep ends it. */
void begin_rediscovery(struct fabric *fabric);
void end_rediscovery(struct fabric *fabric);
/* A new prober never tells that an agent answers again, since it did not see it fail. */
void end_pma_timeouts(struct fabric *fabric, const port_list *candidates);
/*
 * Takes a port's first sample since a restart. Its errors count, but it gives no rate: an average
 * over the gap says nothing of the present, and the gap's length may rest on a wrong clock.
 */
void update_counters_after_gap(struct fabric *fabric, struct port *port,
                               const struct reading *reading);

/* Its link is missing, or has been down. */
bool port_can_be_forgotten(const struct port *port);
/* Handles READING_FORGET. */
void forget_link(struct fabric *fabric, const struct reading *reading);
