/*
 * What a gap in watching means for this host's own ports. They have no peer that could tell a
 * reboot from a drop, and no device that gives a reason later.
 */
#pragma once

#include "core/model/fabric.h"

/* The node's driver has been loaded anew in the gap, as it is at a boot. */
void own_gap_note_reload(struct node *node);
/* These two go before and after the taking of a port's first sample since the gap. */
void own_gap_excuse_training(struct fabric *fabric, struct port *port,
                             const struct counter_sample *sample);
void own_gap_judge_drops(struct port *port, bool are_scattered);
/* Dates the outage of a port that was up before the gap, and has been found down after it. */
void own_gap_date_outage(const struct fabric *fabric, struct port *port);
