/*
 * The open incidents of one subnet that the --on-incident command knows of. Its lines are the
 * difference between these and the fabric's, so whatever becomes of an incident, or of the process,
 * a beginning is told once and gets its end.
 */
#pragma once

#include "app/incidents/incident_command.h"
#include "core/model/fabric.h"

/* `folder` is where they outlast this run, and may be NULL. */
struct told_incidents *told_incidents_open(struct incident_command *command, const char *folder);
/* Gives the command a line for each incident that has ended or begun. */
void told_incidents_update(struct told_incidents *told, const struct fabric *fabric,
                           const char *subnet);
/* Ends them all, because the subnet is no longer watched through this port. */
void told_incidents_withdraw(struct told_incidents *told, const char *subnet);
/* This tells nothing, since the incidents have not ended. It takes NULL too. */
void told_incidents_close(struct told_incidents *told);
