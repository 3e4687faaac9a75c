/*
 * What the operator types to narrow the fabric. It is taken for the first of these that some node
 * matches: part of a name or GUID, a LID, a host list, or a regular expression. "/7" at its end
 * means a port, and "!" at its start everything else.
 */
#pragma once

#include "core/base/hostlist.h"
#include "core/model/fabric.h"

#include <regex.h>

enum filter_sense { BY_TEXT, BY_LID_NUMBER, BY_HOST_LIST, BY_PATTERN, SENSE_COUNT };

/* All zeros matches every node. */
struct filter {
    enum filter_sense sense;
    bool is_negated;
    int port; /* 0 for any */
    char text[NAME_SIZE];
    uint64_t lid;
    struct host_matcher hosts;
    regex_t *pattern;
};

/* False if what was typed passes a limit, so that it would be cut or not be understood. */
bool filter_check(const char *typed, struct text *error);
/* Calls `matched` for each node that matches, before any negation. */
void filter_apply(struct filter *filter, const char *typed, const struct fabric *fabric,
                  void (*matched)(void *context, const struct node *node), void *context);
bool filter_matches(const struct filter *filter, const struct node *node);
void filter_release(struct filter *filter);
