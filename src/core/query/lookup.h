/* Finds a port from what people type. */
#pragma once

#include "core/model/fabric.h"

/* NAME/PORT, GUID/PORT or LID/PORT; "/PORT" may be left out where a node has one link. */
const struct port *fabric_find_port(const struct fabric *fabric, const char *wanted,
                                    struct text *problem);
