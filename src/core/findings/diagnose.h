/* Runs every rule over the fabric. docs/troubleshooting.md states the rules in words. */
#pragma once

#include "core/model/rates.h"

/*
 * Replaces the fabric's findings. Every sweep does this for its interval; SCOPE_MARK judges a whole
 * run instead.
 */
void fabric_diagnose(struct fabric *fabric, enum scope scope);

/* Notices counter queries failing in bulk, as they do until the SM has routed round a dead link. */
void watch_for_rerouting(struct fabric *fabric);
void fabric_forget_ended(struct fabric *fabric);
/* Call it when the policy's rules for ignoring have changed. */
void fabric_apply_ignored(struct fabric *fabric);
/* Once the forwarding tables have been read. Its findings join those of the sweeps from then on. */
void fabric_check_routes(struct fabric *fabric);
/*
 * At the end of a key frame. Most findings follow from the state, and take only their age, harm and
 * peak from `recalled`. Those of congestion rest on an interval, and so are recalled whole.
 */
void fabric_restore_findings(struct fabric *fabric);
