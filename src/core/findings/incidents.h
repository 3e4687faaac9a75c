/* One fault is one incident: silences findings, and makes parts of those that another explains. */
#pragma once

#include "core/findings/findings.h"

/* silencing.c: sets `silenced` on those that a rule of the policy covers. */
void silence_findings(const struct fabric *fabric, finding_list *found);
/* Sets `part_of`. Those that have ended keep theirs, as long as their whole is there. */
void join_findings(const struct fabric *fabric, finding_list *found);
/* Whether to silence this part takes a rule of its own, beside that for its whole. */
bool part_needs_own_silence(const struct finding *part);
/* Whether a finding of that kind about this port would be silenced. */
bool port_is_ignored(const struct fabric *fabric, const struct port *port, enum finding_kind kind);
/* ranking.c: gives a new list, with `parts`, `same_kind_count` and the planes set. */
finding_list findings_in_order(const finding_list *found);
/* incident_events.c: emits an event for each incident that has begun or ended since `before`. */
void emit_incident_events(struct fabric *fabric, const finding_list *before);
/* effects.c */
void join_effects(finding_list *found);
/* This is the same for all findings on a cable with planes, or on a chassis; else it is 0. */
uint64_t finding_planes_digest(const struct finding *finding);
