/* MADs through libibumad: to the kernel, or to ibsim under ibsim-run. */
#pragma once

#include "probe/mad/adapter.h"

/*
 * Opens the best port that fits `port` and can be opened, and narrows `port` to that one, so that
 * opening it again can lead to no other. On failure, the error says what to do about it.
 */
struct transport *umad_transport_open(struct adapter_port *port, struct text *error);
