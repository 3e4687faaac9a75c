/* Other tools' files, as a source of readings. docs/files.md lists the kinds. */
#pragma once

#include "core/source.h"

struct file_kind;

struct load_request {
    const char *const *paths;
    size_t count;
    bool reset_every_poll;        /* UFM's policy, which its files do not tell */
    const struct file_kind *kind; /* NULL, to tell each file's from its content */
};

/* Emits everything before it returns; on failure, nothing. */
bool load_files(const struct load_request *request, struct sink sink, struct text *error);
