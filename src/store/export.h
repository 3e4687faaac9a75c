/* The fabric in other tools' text forms. */
#pragma once

#include "core/model/fabric.h"

#include <stdio.h>

/* Writes the topology as ibnetdiscover prints it. */
void export_topology(const struct fabric *fabric, FILE *out);
/* Writes the forwarding tables as dump_fts -n prints them. */
void export_forwarding(const struct fabric *fabric, FILE *out);
