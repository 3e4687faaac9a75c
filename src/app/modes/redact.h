/*
 * Copies of OpenSM's files that may be given to a stranger. A key can stand anywhere, under any
 * name, so these keep only what is known to be harmless, and never a comment.
 */
#pragma once

#include "core/model/fabric.h"

#include <stdio.h>

typedef bool redactor(const char *path, const struct fabric *fabric, FILE *out, struct text *error);

redactor redact_opensm_conf;
/* Each rule stays on its line, since findings give line numbers. */
redactor redact_partitions;
