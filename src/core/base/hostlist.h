/* Slurm's host lists: "gpu[001-064,070],rack[1-2]n[1-8],login1". */
#pragma once

#include "core/base/text.h"

enum { MAX_LISTED_HOSTS = 200000 };

struct hostlist_size {
    size_t hosts; /* a host that is named twice counts twice */
    size_t terms; /* the plain names and the ranges that it is written with */
};

/* Checks a list and counts its hosts, in a time that depends only on the length of the text. */
bool hostlist_measure(const char *text, struct hostlist_size *size, struct text *error);

typedef void host_visitor(void *context, const char *name);
/* Visits each name of a list that `hostlist_measure` has accepted, in the order written. */
void hostlist_expand(const char *text, host_visitor *visit, void *context);

/* The names, sorted without regard to letter case, each once. */
typedef VECTOR(char *) hostlist;

bool hostlist_parse(hostlist *hosts, const char *text, struct text *error);
/* The index of the name made of `name`'s first `length` bytes, or -1. */
long hostlist_find(const hostlist *hosts, const char *name, size_t length);
void hostlist_release(hostlist *hosts);

void hostlist_add(hostlist *hosts, const char *name);
/* Sorts what was added, and drops repeats. */
void hostlist_sort_unique(hostlist *hosts);
/* "gpu[001-004,007],login1", ending in ",..." if that would pass `most` bytes. */
struct text hostlist_text(const hostlist *hosts, size_t most);

/* A list that is only matched against, so that its ranges need not be expanded. */
struct host_matcher {
    hostlist names;
    VECTOR(char *) ranged; /* the items that have brackets */
    size_t terms;
};

bool host_matcher_parse(struct host_matcher *matcher, const char *text, struct text *error);
/* Whether it has the name made of `name`'s first `length` bytes, in any letter case. */
bool host_matcher_has(const struct host_matcher *matcher, const char *name, size_t length);
/* Gives a list that makes the same matcher. The caller frees it. */
char *host_matcher_text(const struct host_matcher *matcher);
struct host_matcher host_matcher_copy(const struct host_matcher *matcher);
void host_matcher_release(struct host_matcher *matcher);
