/* The conventions of a Nagios plugin: its four states, and its performance data. */
#pragma once

#include "ui/page.h"

struct json;

/* The other two states are 0 and EXIT_CANNOT_RUN. */
enum { EXIT_WARNING = 1, EXIT_CRITICAL = 2 };

/* What the first line of a check tells. */
struct check_summary {
    size_t errors, warnings, ports, unread, silenced;
    struct text worst; /* the incident, in a few words; empty if there is none */
};

/* These take and give exit statuses. */
const char *plugin_word(int status);
int plugin_worse(int a, int b);

/*
 * Prints the page, with the summary's figures as performance data unless it is NULL. Nagios takes
 * all that follows a '|' on any line for such data, so each '|' of the page becomes '?'.
 */
void plugin_print(struct page *page, const struct check_summary *summary, FILE *out);
/* `error` says what could not be judged, and may be empty. */
void plugin_put_verdict(struct json *json, int status, const char *error);
/* This is all the output of a check that could not run. */
void plugin_print_unknown(const char *error, bool as_json, FILE *out);
