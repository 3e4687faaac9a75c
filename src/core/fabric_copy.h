/* fabric.h declares the functions of fabric_copy.c that other layers may call. */
#pragma once

#include "core/model/fabric.h"

/* Forgets all that was read. */
void fabric_clear(struct fabric *fabric);
