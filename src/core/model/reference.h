/* The fabric's ports as its reference knows them. */
#pragma once

#include "core/model/fabric.h"

/* The same port in the reference, or NULL. */
const struct port *port_in_reference(const struct fabric *fabric, const struct port *port);
/* The port that is, or was, or should be at the other end: from the reference if need be. */
const struct port *port_expected_peer(const struct fabric *fabric, const struct port *port);
