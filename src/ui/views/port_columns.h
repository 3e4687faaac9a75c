/* The columns that any table of ports may use. */
#pragma once

#include "ui/table.h"

extern const struct column from_column, to_column, ratio_column, peak_ratio_column, stall_column,
    tx_column, peak_tx_column, rx_column, sent_column, received_column, load_column,
    ratio_history_column, load_history_column, rate_column, alarm_column;

#define RATE_SCOPES (IN_SCOPE(SCOPE_INTERVAL) | IN_SCOPE(SCOPE_MARK))

/* For other files' columns. */
double port_rank(const struct view_state *view_state, const struct row *row);
double peer_rank(const struct view_state *view_state, const struct row *row);
void print_port(const struct view_state *view_state, const struct row *row, struct cell *cell);
void print_peer(const struct view_state *view_state, const struct row *row, struct cell *cell);
void print_load_bar(double share, struct cell *cell);
/* The root that a port waits for, if that is known and is another; else NULL. */
const struct port *port_cause(const struct fabric *fabric, const struct port *port);
/* This is for a table whose rows are single planes. */
extern const struct column plane_column;
/* Names the planes before a cell's note on this port, unless it holds for the whole cable. */
void note_plane(const struct port *port, struct cell *cell);
