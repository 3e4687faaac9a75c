/* The way of one reading: into the recording, into the fabric, and on to what follows from it. */
#pragma once

#include "core/model/fabric.h"
#include "store/recording/archive_writer.h"

/* `writer` may be NULL. What goes wrong with it is put to `warnings` as a notice. */
void pipeline_take(struct fabric *fabric, struct archive_writer *writer,
                   const struct reading *reading, struct sink warnings);
