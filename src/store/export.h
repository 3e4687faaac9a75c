/* The fabric in other tools' text forms. */
#pragma once

#include "core/model/fabric.h"

#include <stdio.h>

/* As ibnetdiscover prints it. */
void export_topology(const struct fabric *fabric, FILE *out);
/* As dump_fts -n prints them. */
void export_forwarding(const struct fabric *fabric, FILE *out);
