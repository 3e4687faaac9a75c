/*
 * What a gap in watching means for this host's own ports. They have no peer that could tell a
 * reboot from a drop, and no device that gives a reason later.
 */
#pragma once

#include "core/model/fabric.h"

/* A link may drop a few times while it is brought up, but not as often as this. */
enum { TOO_MANY_FOR_TRAINING = 10 };

/* From the restart on, each port counts as gone until the source announces it again. */
void own_gap_begin(struct fabric *fabric);
/* Takes a READING_NODE, before it replaces what was known of the node. */
void own_gap_note_announcement(struct fabric *fabric, struct node *node,
                               const struct reading *reading);
/* These two go before and after the taking of a port's first sample since the gap. */
void own_gap_excuse_training(struct fabric *fabric, struct port *port,
                             const struct counter_sample *sample);
void own_gap_judge_drops(struct port *port, bool are_scattered);
/* The first sweep since the restart has ended. */
void own_gap_end(struct fabric *fabric);
