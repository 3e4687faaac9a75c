/* Slurm's host lists: "gpu[001-064,070],rack[1-2]n[1-8],login1". */
#pragma once

#include "core/base/text.h"

enum { MAX_LISTED_HOSTS = 200000 };

/* The names, sorted without regard to letter case, each once. */
typedef VECTOR(char *) hostlist;

bool hostlist_parse(hostlist *hosts, const char *text, struct text *problem);
/* The index of the name made of `name`'s first `length` bytes, or -1. */
long hostlist_find(const hostlist *hosts, const char *name, size_t length);
void hostlist_release(hostlist *hosts);

void hostlist_add(hostlist *hosts, const char *name);
/* Sorts what was added, and drops repeats. */
void hostlist_settle(hostlist *hosts);
/* "gpu[001-004,007],login1", ending in ",..." if that would pass `most` bytes. */
struct text hostlist_text(const hostlist *hosts, size_t most);
