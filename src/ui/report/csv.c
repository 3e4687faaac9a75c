/* One row a port, for spreadsheets. An empty cell is a figure that is not known. */
#include "ui/report/csv_cell.h"
#include "ui/report/fields.h"

#include <stdlib.h>

typedef VECTOR(const struct field *) column_list;

/* Their numbers run from 1 with no gap and none twice, so a new column can only go at the end. */
static column_list columns_in_order(void)
{
    column_list columns = {allocate(port_fields.count, sizeof *columns.items)};
    FOR_EACH (field, &port_fields)
        columns.count += field->column.heading != NULL;
    FOR_EACH (field, &port_fields) {
        if (!field->column.heading)
            continue;
        size_t at = field->column.number - 1;
        assert(at < columns.count && !columns.items[at]);
        columns.items[at] = field;
    }
    return columns;
}

static void add_cell(struct buffer *buffer, struct value value, bool is_tiny)
{
    switch (value.type) {
    case VALUE_ABSENT:
    case VALUE_NULL:
        break;
    case VALUE_BOOL:
    case VALUE_WHOLE:
        buffer_add_whole(buffer, value.whole);
        break;
    case VALUE_REAL:
    case VALUE_SECONDS:
        if (value.real > 0 && value.real < 1e-3 && is_tiny)
            buffer_add_significant(buffer, value.real, 3);
        else
            buffer_add_fixed(buffer, value.real, value.real >= 1e6 ? 0 : 6);
        break;
    case VALUE_WORD:
        buffer_add(buffer, value.text);
        break;
    case VALUE_TEXT:
        csv_add_text(buffer, value.text);
        break;
    case VALUE_LIST:
        for (uint32_t i = 0; i < value.count; i++) {
            assert(value.items[i].type != VALUE_TEXT); /* quotes go round a whole cell */
            if (i)
                buffer_add_char(buffer, ' ');
            add_cell(buffer, value.items[i], is_tiny);
        }
        break;
    }
}

static void add_headings(struct buffer *buffer, const column_list *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        buffer_add(buffer, columns->items[i]->column.heading);
        buffer_add_char(buffer, i + 1 < columns->count ? ',' : '\n');
    }
}

static void add_row(struct buffer *buffer, const column_list *columns, struct port_row *row)
{
    for (size_t i = 0; i < columns->count; i++) {
        add_cell(buffer, field_value(columns->items[i], row), columns->items[i]->column.is_tiny);
        buffer_add_char(buffer, i + 1 < columns->count ? ',' : '\n');
    }
}

void report_csv(const struct report *report, FILE *out)
{
    column_list columns = columns_in_order();
    sort_list ports = report_ports(report);
    struct port_row row = port_row_of(report);
    struct buffer buffer = {0};
    if (report->is_first)
        add_headings(&buffer, &columns);
    for (size_t at = 0; port_row_set_in_pass(&row, &ports, at); at++) {
        add_row(&buffer, &columns, &row);
        buffer_spill(&buffer, out);
    }
    buffer_finish(&buffer, out);
    free(ports.items);
    free(columns.items);
}
