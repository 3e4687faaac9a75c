/*
 * The lines that wait for the --on-incident command, and when it is called. There is one call at a
 * time, with all the lines that wait. They go on waiting until a call succeeds.
 */
#pragma once

#include "app/incidents/call.h"
#include "base/path_name.h"

struct incident_timing {
    micros gather; /* before a call, so that the other subnets' sweeps can add their lines */
    micros limit, limit_at_exit;       /* of a call */
    micros first_pause, longest_pause; /* after a success; it doubles while lines keep coming */
    micros first_retry, longest_retry; /* after a failure; it doubles too */
};

extern const struct incident_timing usual_incident_timing;

struct incident_command_request {
    const char *command;
    const char *folder; /* where the lines outlast this run; may be NULL */
    const struct incident_timing *timing;
    struct ev_loop *loop;
    void (*log)(void *context, const char *message);
    void *context;
};

struct incident_command *incident_command_open(const struct incident_command_request *request);
/* Whether it can take more. Those who get false keep their news until it can. */
bool incident_command_has_room(const struct incident_command *command);
/* The bytes are whole lines. */
void incident_command_add(struct incident_command *command, const char *lines, size_t size);
/* Runs the loop until the running call and one more have ended, if lines wait. */
void incident_command_close(struct incident_command *command);
