/* Opens a link, a node or a host. The views call this, so it finds them by number. */
#include "ui/ui_state.h"
#include "ui/views/views.h"

void open_node(struct ui_state *ui, const struct port *port)
{
    ui->view_state->opened_node = port->node->guid;
    ui_show(ui, ui->tables.items[VIEW_node_ports].view);
    table_go_to(ui->table, port_identity(port));
    ui->table->anchored = port->number != 0;
}

void open_port(struct ui_state *ui, int unused)
{
    const struct row *row = ui_take_row(ui);
    if (row && !row->port)
        ui->message = text_of("This row has no link to open.");
    else if (row && row->port->number)
        ui_open_link(ui, row->port);
    else if (row)
        open_node(ui, row->port);
}

void open_host(struct ui_state *ui, const struct host *host)
{
    ui->view_state->opened_node = host->adapters->guid;
    ui_show(ui, ui->tables.items[VIEW_adapters].view);
    ui->table->anchored = false;
}
