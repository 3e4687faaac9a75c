/* Turns the difference between two diagnoses into events. */
#pragma once

#include "core/model/fabric.h"

/* Emits an event for each incident that has ended or begun since the findings were `before`. */
void emit_incident_events(struct fabric *fabric, const finding_list *before);
