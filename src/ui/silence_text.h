/* Silences in words, for the screen and the reports. */
#pragma once

#include "core/query/unmatched_rules.h"
#include "ui/page.h"
#include "ui/view_state.h"

/* "until 2027-01-07 17:20", or "with no end". */
struct text silence_until_text(micros end);
/* What it names, with a node's name in place of a GUID that the fabric knows. */
struct text silence_label(const struct fabric *fabric, const struct silence *silence);

/* The rules of the whole run. Only its first subnet has them, so that they are told once. */
const rule_match_list *view_state_rule_matches(const struct view_state *view_state);
/* Prints a line for each rule that matches nothing. */
void unmatched_rules_print(const struct view_state *view_state, struct page *page);
