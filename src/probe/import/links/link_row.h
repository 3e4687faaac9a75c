/* One row of iblinkinfo. ibqueryerrors -r prints the same under a port's counters. */
#pragma once

#include "core/reading.h"

/* An adapter has no more ports than this, counting an XDR one's planes. */
enum { MOST_ADAPTER_PORTS = 4 };

/* A row gives only some of these, and the rest are 0. */
struct link_end {
    uint64_t guid; /* An adapter's is its port's. */
    uint16_t lid;
    uint8_t port;
    uint8_t type; /* enum node_type */
    bool is_named;
    char name[DESCRIPTION_SIZE];
    char label[24]; /* ibdiagnet prints this in place of the port's number. */
};

struct link_row {
    struct link_end own, far; /* The far port is 0 if the tool found no peer. */
    struct port_info info;    /* Its state is unknown if the port did not answer. */
    bool lacks_value;         /* The rate or the remark could not be read. */
    long line;
};

typedef VECTOR(struct link_row) link_row_list;

/* This holds of a damaged row too, and of either half of one. */
bool looks_like_link_row(const char *line);
bool link_row_scan(char *line, struct link_row *row);
/* Reads up to the last quote before `end`, since a description may hold quotes. */
bool link_end_scan_name(char **at, const char *end, struct link_end *node);
