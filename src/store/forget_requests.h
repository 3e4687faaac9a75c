/*
 * The links that --forget has named wait in a file of the folder until its recorder takes them. So
 * the command works alike whether or not one is running.
 */
#pragma once

#include "core/base/text.h"
#include "core/reading.h"

bool forget_requests_add(const char *folder, const port_key_list *ports, struct text *error);
/*
 * Adds the waiting requests to `ports`, and returns a descriptor that holds them, or -1 if there
 * are none. Pass it to `forget_requests_finish` once they are in the recording.
 */
int forget_requests_take(const char *folder, port_key_list *ports);
void forget_requests_finish(const char *folder, int descriptor);
