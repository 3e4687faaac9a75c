/*
 * What the readers of other tools' files share. A reader turns a file into snapshots of readings
 * and judges nothing; load.c puts the snapshots in order.
 */
#pragma once

#include "base/text_file.h"
#include "core/base/u64_map.h"
#include "core/reading.h"
#include "probe/import/counters/error_run.h"
#include "probe/import/paste/passages.h"
#include "probe/import/paste/prompt.h"
#include "probe/import/values.h"

/* The fabric at one moment, as one file has it. */
struct snapshot {
    const char *path;
    long first_node_line;
    micros wall;              /* 0 if not known */
    VECTOR(uint64_t) packed;  /* its readings, which `snapshot_next` unpacks */
    struct u64_map nodes;     /* a set */
    uint64_t counters_digest; /* It is the same for two quotations of one output. */
    bool has_counters;
    bool is_judgeable; /* It has more than names and links, or is a run that found no error. */

    /* Its reader sets these. */
    bool is_low_priority; /* Another file's names and links are preferred. */
    bool is_stand_in;     /* Its counters serve only if no other kind of file has any. */
    bool is_excerpt;      /* It lists only some of the links. */
    bool is_of_hosts;     /* Hosts tell of their own adapters, and may have made-up names. */
    bool needs_topology;  /* It tells of ports, and not of their links. */
    bool needs_no_link;   /* It can be judged although none of its ports is up. */
    struct error_run error_run;
};

struct port_dump {
    struct port_info info;
    uint16_t lid; /* of its node; 0 if it was asked by a direct path */
    uint8_t port;
    const char *path;
    long line;
};

struct import {
    /* These are of the file that is being read. */
    struct text_file file; /* all of it, or one host's lines */
    const char *host;      /* whose output that is; empty if it is not known */
    struct damage skipped_lines, unreadable_values;
    struct text unknown_columns;
    struct passages passages; /* for repeats that may be in the lines of another prompt */
    bool has_met_repeat;      /* The reader has passed over what it had read before. */
    long line_past_limit;     /* where a snapshot got too many nodes; 0 if none has */
    bool may_be_cut;          /* It ends in a counter, with no line ending. */

    /* The rest is of all the files. */
    VECTOR(struct snapshot *) snapshots;
    VECTOR(struct text) notices;
    VECTOR(struct unjudged) unjudged;
    const struct file_kind *first_kind;
    bool has_several_kinds, has_counter_columns;
    struct u64_map synthetic_guids; /* from a name's digest */
    struct u64_map guid_owners;     /* the pasted adapter that has each GUID */
    size_t nameless_hosts;
    VECTOR(struct port_dump) dumps; /* smpquery's, which belong together across files */
    size_t unmatched_dumps;
    bool is_unresponsive_exit[UINT8_MAX + 1]; /* by port number: on some node, its peer is so */
    uint64_t walked_from; /* the node that a topology was made on; 0 if none says */
    micros log_time;      /* of the last line of a log, which gives the next log its year */
};

struct file_kind {
    bool (*recognises)(char *line, long number); /* It must leave the line as it is. */
    bool (*read)(struct import *import);         /* It is called once for each host. */
    bool is_printed;      /* on a terminal, and so pasted beside other kinds */
    bool is_streamed;     /* It reads in one pass, so a file of any size takes little memory. */
    bool resembles_prose; /* It may know a line by mistake, so any other kind comes first. */
    bool is_often_aside;  /* Beside another tool's output, its refusal is only a remark. */

    /* These are patterns of row_pattern.h, and each list ends with NULL. */
    const char *const *rows;  /* that may be wrapped */
    const char *const *words; /* of a log, whose rows have no shape: those that must stay whole */
};

struct snapshot *import_snapshot(struct import *import);
/* Past the limit on nodes these add nothing, and the file is refused once it has been read. */
void import_add(struct import *import, struct snapshot *snapshot, const struct reading *reading);
/* A node of unknown type gets no node reading, and an empty description is left out. */
void import_add_node(struct import *import, struct snapshot *snapshot, uint64_t guid,
                     const struct node_info *info, const char *description);
void import_add_text(struct import *import, struct snapshot *snapshot, struct port_key key,
                     enum attribute id, const char *text);
void import_add_whole(struct import *import, struct snapshot *snapshot, struct port_key key,
                      enum attribute id, uint64_t whole);
void import_add_real(struct import *import, struct snapshot *snapshot, struct port_key key,
                     enum attribute id, double real);
/* `*at` starts at 0. It returns false after the last reading. */
bool snapshot_next(const struct snapshot *snapshot, size_t *at, struct reading *reading);
/* Adds the part's readings to the whole, unless the two are of different times or share a node. */
bool snapshot_absorb(struct snapshot *whole, const struct snapshot *part);
void snapshot_free(struct snapshot *snapshot);
void import_release(struct import *import);

/* Each of these three raises a warning, so none is for prose or for another tool's lines. */
void import_skip_line(struct import *import);
void import_lose_value(struct import *import);
void import_unjudged(struct import *import, const char *what, const char *next);
/* A remark that leaves the verdict alone. */
void import_notice(struct import *import, const char *text);

/* "gpu01 mlx5_0", or "mlx5_0" if the host is not known. */
struct text import_adapter_name(const struct import *import, const char *adapter);
/* A GUID for a node that has only a name: 1, 2, 3, and the same again for the same name. */
uint64_t import_synthetic_guid(struct import *import, const char *name);
/* These give the name and the GUID of a node that has only a LID. */
struct text import_lid_name(unsigned lid);
uint64_t import_lid_guid(struct import *import, unsigned lid);

/* portinfo_dump.c: once every file has been read. */
bool import_join_dumps(struct import *import);
