/*
 * The only file that sends a Set. Each is tried once, since a lost reply does not mean that it
 * failed, and what came of it is read back.
 */
#pragma once

#include "core/source.h"
#include "probe/poll/sweep.h"

struct writes {
    struct probe_context *probe;
    struct ports *ports;
    struct sweeper *sweeper;
};

/* False if the guards refuse. How it went comes back as a note. */
bool writes_act(struct writes *writes, const struct action *action, struct text *refusal);
/* One step of something that the guards have allowed as a whole. */
typedef void write_listener(void *context, bool may_have_worked, const char *text);
void writes_begin(struct writes *writes, const struct action *action, struct topo_port *port,
                  write_listener *done, void *context);
/* For --clear-saturated. If it returns true, it calls `sweep_finish_port` at its end. */
bool writes_clear_saturated(struct writes *writes, struct topo_port *port,
                            const struct counter_sample *sample);
