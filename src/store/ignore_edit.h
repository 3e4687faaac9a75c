/*
 * Changes the --ignore file. A writer locks it and changes it in place, so that two writers lose
 * nothing, and its owner, its mode and the links to it stay as they are.
 */
#pragma once

#include "core/model/policy.h"

struct ignore_edit {
    const char *path;
    micros now;
    micros patience; /* how long to wait for another writer */
};

/* Adds whole lines, each ending in \n, to the end. It makes the file if there is none. */
bool ignore_edit_add(const struct ignore_edit *edit, const char *lines, struct text *error);

typedef bool silence_test(const void *context, const struct silence *silence);

/* Takes out the lines of the rules that pass the test, and adds those rules to `removed`. */
bool ignore_edit_remove(const struct ignore_edit *edit, silence_test *test, const void *context,
                        silence_list *removed, struct text *error);
