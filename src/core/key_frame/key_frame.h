/*
 * A key frame is the fabric's state told as readings: first the facts, as a source would give them,
 * and then memories of what the core had concluded. A fabric that takes them in goes on from the
 * next sweep exactly as the original does. Names and rules are the reader's own, and history and
 * the mark start afresh.
 */
#pragma once

#include "core/model/fabric.h"

/* Between two sweeps. */
void key_frame_emit(const struct fabric *fabric, const struct sink *sink);
