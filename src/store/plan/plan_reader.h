/* What the readers of cabling plans share. */
#pragma once

#include "base/csv_table.h"
#include "core/model/policy.h"

struct plan_reader {
    struct text_file file;
    struct policy *policy;
    struct damage unread_rows;
    struct u64_map cables; /* a set, so that a cable that is listed from both ends counts once */
};

/* It fails, with the error set, past the limit on cables. */
bool plan_add_cable(struct plan_reader *reader, const struct planned_cable *cable);

/* plan_slurm.c reads topology.conf, from its first line. */
bool plan_is_slurm_line(char *line);
bool plan_read_slurm(struct plan_reader *reader);

/* plan_columns.c. Each is NO_COLUMN if the table lacks it. */
struct plan_columns {
    struct end_columns {
        int device, adapter, port;
    } ends[2];
};

enum plan_headings { HEADINGS_NONE, HEADINGS_LACK_PORTS, HEADINGS_FOUND };
enum plan_headings plan_find_columns(const struct csv_table *table, struct plan_columns *columns);

/* plan_cells.c. The adapter and the port may be empty. It fails if a cell is not understood. */
bool plan_parse_end(const char *device, const char *adapter, const char *port,
                    struct planned_end *end);
