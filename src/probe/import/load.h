/* Other tools' files, as a source of readings. docs/files.md lists the kinds. */
#pragma once

#include "core/source.h"

struct load_request {
    const char *const *paths;
    size_t count;
    bool reset_every_poll; /* UFM's policy, which its files do not tell */
};

/* Emits everything before it returns; on failure, nothing. */
bool load_files(const struct load_request *request, struct sink sink, struct text *error);
