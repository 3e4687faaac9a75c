/*
 * What the readers of other tools' files share. A reader turns a file into snapshots of readings
 * and judges nothing; load.c puts the snapshots in order.
 */
#pragma once

#include "base/text_file.h"
#include "core/base/u64_map.h"
#include "core/reading.h"
#include "probe/import/counters/error_run.h"
#include "probe/import/paste/prompt.h"

/* The fabric at one moment, as one file has it. */
struct snapshot {
    const char *path;
    long first_node_line;
    micros wall; /* 0 if not known */
    uint64_t counters_digest;
    bool has_counters;
    bool is_judgeable; /* it has more than names and links; a reader sets it for a clean, empty run
                        */
    bool is_low_priority; /* another file's word on names and links is to be preferred */
    bool needs_topology;  /* it tells of ports, and not of their links */
    bool is_excerpt;      /* It lists only some of the links. */
    bool needs_no_link;   /* It can be judged although none of its ports is up. */
    bool is_stand_in;     /* Its counters serve only if no other kind of file has any. */
    struct error_run error_run;
    bool is_of_hosts; /* hosts tell of their own adapters, and may have been given made-up names */
    VECTOR(uint64_t) packed;
    struct u64_map nodes; /* a set */
};

struct port_dump {
    struct port_info info;
    uint16_t lid; /* of its node; 0 if it was asked by a direct path */
    uint8_t port;
    const char *path;
    long line;
};

struct import {
    struct text_file file; /* the one being read, or one host's lines of it */
    const char *host;      /* whose output that is; empty if it is not known */
    struct damage skipped_lines, unreadable_values;
    bool has_counter_columns;
    bool may_be_cut;            /* the file being read ends in a counter, with no line ending */
    struct text not_understood; /* columns of the file being read */
    VECTOR(struct snapshot *) snapshots;
    struct u64_map synthetic_guids; /* from a name's digest */
    struct u64_map guid_owners;     /* host_readings.c: the pasted adapter that has each GUID */
    size_t nameless_hosts;
    VECTOR(struct port_dump) dumps; /* smpquery's, which belong together across files */
    size_t unmatched_dumps;
    bool is_unresponsive_exit[UINT8_MAX +
                              1]; /* by the number of a port whose peer does not answer */
    const struct file_kind *first_kind;
    bool has_several_kinds;
    VECTOR(struct text) notices;
    VECTOR(struct unjudged) unjudged;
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
    bool has_free_text; /* Its rows have no shape, and it joins those that were broken at blanks. */
    const char *const *rows; /* the shapes of those that may be wrapped (row_pattern.h), and NULL */
};

struct snapshot *import_snapshot(struct import *import);
/* Fails, with the error set, past the limit on nodes. */
bool import_add(struct import *import, struct snapshot *snapshot, const struct reading *reading);
/* An empty description is none. */
bool import_add_node(struct import *import, struct snapshot *snapshot, uint64_t guid,
                     const struct node_info *info, const char *description);
bool import_add_text(struct import *import, struct snapshot *snapshot, struct port_key key,
                     enum attribute id, const char *text);
/* `*at` starts at 0. False after the last. */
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
/* The name of a node that has only a LID. */
struct text import_lid_name(unsigned lid);

/* These find a state's name in text such as "Initializing" or "Active/  LinkUp", or return 0. */
uint8_t parse_port_state(const char *text);
uint8_t parse_physical_state(const char *text);
/* NVIDIA's switch chips have higher device IDs than its adapters. */
enum node_type node_type_by_device(unsigned device);
/* "2025-06-02 10:00:00", perhaps with a fraction and an offset from UTC; otherwise 0. */
micros import_timestamp(const char *text);

/* portinfo_dump.c: once every file has been read. */
bool import_join_dumps(struct import *import);
