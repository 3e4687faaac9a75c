/* Runs every rule over the fabric. docs/findings.md states the rules in words. */
#pragma once

#include "core/model/rates.h"

/* Replaces the fabric's findings. The rules on traffic judge the growth in that scope. */
void fabric_diagnose(struct fabric *fabric, enum scope scope);

/* Ends the index's sweep, in which it selects the ports that each rule must visit. */
void fabric_select_ports(struct fabric *fabric);
/* Notices counter queries failing in bulk, as they do until the SM has routed round a dead link. */
void detect_rerouting(struct fabric *fabric);
/* Joins, silences and orders these in place of the fabric's own, and frees the list. */
void fabric_replace_findings(struct fabric *fabric, finding_list *found);
void fabric_forget_ended(struct fabric *fabric);
/* Call it when the policy's rules for ignoring have changed. */
void fabric_apply_ignored(struct fabric *fabric);
/* Call it when the forwarding tables have been read. Its findings join those of later sweeps. */
void fabric_check_routes(struct fabric *fabric);
/*
 * Call it at the end of a key frame. Most findings follow from the state, and take only their age,
 * impact and peak from `restored`. Those of congestion and bit errors are restored whole.
 */
void fabric_restore_findings(struct fabric *fabric);
