/* What recordings of version 1 hold that later ones say in other ways. None of it may change. */
#pragma once

#include "store/recording/header.h"

enum { VERSION1_LAST_KIND = 22 };

typedef VECTOR(struct reading) reading_list;

/* Version 1 has no header. This is the one that it would have had. */
void version1_declare(struct header *header);
/*
 * For a reading that has just its kind, time and key: if the kind is one that has since become
 * attributes, reads the rest and adds those. `local` is the port that the fabric is seen through.
 */
void version1_read_attributes(struct streams *streams, const struct reading *reading,
                              struct port_key local, reading_list *out);
