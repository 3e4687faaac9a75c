/* The topology that the fabric should have, in the form of `ibnetdiscover --cache`. */
#pragma once

#include "core/model/fabric.h"

/* Takes ibnetdiscover's text, or an ibdiagnet database, as well. NULL on failure. */
struct fabric *read_reference(const char *path, const struct policy *policy, struct text *error);
/* This reads a reference a little at a time, since a large one takes seconds. */
struct reference_reader;
struct reference_reader *reference_begin(const char *path, const struct policy *policy,
                                         struct text *error);
int reference_descriptor(const struct reference_reader *reader);
/* Call it when that is readable. False once there is no more. */
bool reference_continue(struct reference_reader *reader);
/* Frees the reader, whether or not it has got to the end. */
struct fabric *reference_end(struct reference_reader *reader, struct text *error);

/* On failure, whatever was at `path` is still there. */
bool write_reference(const char *path, const struct fabric *fabric, struct text *error);
