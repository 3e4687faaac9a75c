/* MADs through libibumad: to the kernel, or to ibsim under ibsim-run. */
#pragma once

#include "probe/mad/adapter.h"

/* `name` may be NULL and `number` ANY_PORT. On failure, the problem says what to do about it. */
struct transport *umad_transport_open(const char *name, int number, struct text *problem);
