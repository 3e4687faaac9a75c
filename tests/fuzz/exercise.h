/* What the fuzz targets share. */
#pragma once

#include "core/model/fabric.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The path of a file that holds these bytes until the slot (0 or 1) is used again. */
struct text input_file(int slot, const uint8_t *bytes, size_t size);
/* Puts whatever a reader made of its input through every report. */
void exercise(const struct fabric *fabric);
