/* A silence keeps the findings that it matches from raising an alarm. */
#pragma once

#include "core/base/hostlist.h"

/* A matcher names either one finding by its key, or places and a kind, as the --ignore file does.
 */
struct silence_matcher {
    bool is_by_key;
    uint64_t key;
    char what[256];            /* a name, a GUID, or "*" */
    struct host_matcher hosts; /* `what` as a host list */
    uint64_t guid;             /* `what` as a GUID; else 0 */
    int port;                  /* 0 for any */
    char kind[32];             /* empty for any */
};

struct silence {
    struct silence_matcher matcher;
    micros end;       /* by the wall clock; NEVER if it has none */
    char reason[256]; /* empty if none was given */
    char author[64];  /* empty if it is not known */
};

/* Whoever owns a list takes out the silences that have ended, since the core has no clock. */
typedef VECTOR(struct silence) silence_list;

void silence_release(struct silence *silence);
void silence_list_release(silence_list *silences);
