/* Tells the recorder of a folder that a link has passed --verify. */
#pragma once

#include "core/model/fabric.h"

/* Notes each plane of the port's cable, in every subnet of the folder that has recorded it. */
bool note_pass(const char *folder, const struct fabric *fabric, const struct port *port,
               micros duration, struct text *error);
