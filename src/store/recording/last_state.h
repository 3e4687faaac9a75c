/* Reads the state in which a folder's recording ends, for a recorder to go on from. */
#pragma once

#include "core/model/fabric.h"

/*
 * Puts the readings of the last state to `sink`, which applies them to `fabric`. It returns false
 * if no file holds a sweep that can be read. Where the end is damaged, it is the state before that.
 */
bool last_state_read(const char *folder, const struct fabric *fabric, struct sink sink);
