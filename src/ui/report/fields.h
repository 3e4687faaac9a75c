/* What reports say of a port. JSON, CSV and metrics are all written from the one table here. */
#pragma once

#include "ui/report/port_row.h"

enum metric_type { METRIC_GAUGE, METRIC_COUNTER };

/* Whether --metrics lean has it. */
enum lean { LEAN_NEVER, LEAN_UNLESS_ZERO, LEAN_ALWAYS };

/* Which of a gauge's values stands for several sweeps. */
enum worse { WORSE_NEITHER, WORSE_HIGHER, WORSE_LOWER };

/* A format in which the field has no name leaves it out. */
struct field {
    /*
     * Dots lead into objects: "peer.guid". An object is null while none of its members is known,
     * unless it has a row of its own. It is then written if that row's value is known, and is null
     * or absent like the value if not.
     */
    const char *json;
    struct value (*get)(struct port_row *row, int which);
    int which; /* for a getter that serves several rows: a counter, an attribute, a link property */
    struct {
        int number; /* from 1. Scripts count columns, so a new one takes the next number. */
        const char *heading;
        bool is_tiny; /* six decimals would make 0 of it */
    } column;
    struct {
        enum metric_type type;
        const char *name; /* after "ibfabtop_". The value must be one number. */
        const char *help;
    } metric;
    enum lean lean;
    enum worse worse;
    const char *info_label; /* of the metric port_info */
};

/* In the order of JSON's keys, of the metrics, and of port_info's labels. */
extern const struct field_table {
    const struct field *items;
    size_t count;
} port_fields;

/* The value holds until the row's next field is read. */
static inline struct value field_value(const struct field *field, struct port_row *row)
{
    return field->get(row, field->which);
}

/* By its JSON path, which must be in the table. */
const struct field *field_named(const char *path);
