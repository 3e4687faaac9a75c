/* Rows that have a label, and a cell for each end of a link. */
#pragma once

#include "ui/table.h"

enum { PANE_LABEL_WIDTH = 17 };

struct pane {
    const struct view_state *view_state;
    const struct fabric *fabric;
    const struct port *ends[2]; /* the second may be NULL */
    struct page *page;
};

typedef void describer(const struct pane *pane, const struct port *port, struct cell *cell);

int pane_end_width(const struct pane *pane, int label_width);
void pane_begin_row(const struct pane *pane, const char *label, int width);
void pane_put_end(const struct pane *pane, const struct cell *cell);
/* A row that would say nothing of either end is left out. */
void pane_row(const struct pane *pane, const char *label, describer *describe);
void pane_print_names(const struct pane *pane);

/* record.c: what the history has on the link, if anything. */
void pane_print_record(const struct pane *pane);

/* health.c: what the devices say of their signal, their modules and themselves. */
bool pane_has_health(const struct pane *pane);
bool pane_has_failing_cable(const struct pane *pane);
void pane_print_health(const struct pane *pane);
