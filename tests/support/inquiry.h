/* Questions that tests ask of a fabric. */
#pragma once

#include "core/findings/findings.h"
#include "core/model/names.h"
#include "core/model/rates.h"
#include "core/query/lookup.h"

/* Fails the test if there is no such port. */
const struct port *port_called(const struct fabric *fabric, const char *name);
/* Those that hold now. */
size_t count_findings(const struct fabric *fabric, enum finding_kind kind);
/* Fails the test unless exactly one holds. */
const struct finding *only_finding(const struct fabric *fabric, enum finding_kind kind);
/* That finding's sentence, and its advice. */
struct text wording(const struct fabric *fabric, enum finding_kind kind);
/* The kinds above info that hold, each once, as in "unresponsive link_down". */
struct text alarm_names(const struct fabric *fabric);
size_t count_events(const struct fabric *fabric, enum event_kind kind);
/* The kind of each incident that holds, in their order, as in "switch_lost host_down". */
struct text incident_names(const struct fabric *fabric);
/* The sentence of the newest event of that kind, or "". It lasts until the next call. */
const char *last_event(const struct fabric *fabric, enum event_kind kind);
/* All that a report says of the moment. The caller frees it. */
char *json_of(const struct fabric *fabric);
