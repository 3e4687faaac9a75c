/* Finds a port from what people type. */
#pragma once

#include "core/findings/findings.h"
#include "core/model/fabric.h"
#include "core/source.h"

/* NAME/PORT, GUID/PORT or LID/PORT; "/PORT" may be left out where a node has one link. */
const struct port *fabric_find_port(const struct fabric *fabric, const char *wanted,
                                    struct text *error);
/* How many ports fit such a name equally well. */
size_t fabric_count_ports(const struct fabric *fabric, const char *wanted);
/* Two ports, or every pair of like adapters of two hosts. */
bool fabric_find_routes(const struct fabric *fabric, const char *from, const char *to,
                        struct route_ends *ends, struct text *error);
/* The gravest finding about the port or its link, of the `preferred` kinds if any; or NULL. */
const struct finding *port_finding(const struct fabric *fabric, const struct port *port,
                                   finding_set preferred);
