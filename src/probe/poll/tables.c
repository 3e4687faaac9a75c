#include "probe/poll/tables.h"

#include <stdlib.h>
#include <string.h>

/* With --check-routes they are read again, but for no more than a twentieth of the time. */
#define LEAST_PERIOD MINUTE
enum { REST_FACTOR = 20, SPARE_SMPS = 1 };

static void on_block(void *context, void *subject, const struct answer *answer);

static void ask_block(struct tables *tables, struct endpoint *endpoint, unsigned block)
{
    probe_ask(tables->probe, endpoint, &(struct query){SMP_BY_PATH, SMP_FORWARDING_TABLE, block},
              on_block, tables, endpoint);
}

static void emit_progress(struct tables *tables)
{
    struct probe_context *probe = tables->probe;
    probe_emit(probe, &(struct reading){READING_TABLES_READ,
                                        .tables = {tables->finished, tables->switches.count}});
    if (tables->finished < tables->switches.count)
        return;
    micros now = probe_now(probe);
    tables->switches.count = 0;
    tables->due = probe->config.check_routes
                      ? now + MAX(LEAST_PERIOD, REST_FACTOR * (now - tables->began))
                      : NEVER;
}

bool tables_emit_block(struct probe_context *probe, const struct endpoint *endpoint,
                       const struct answer *answer)
{
    struct reading reading = {READING_TABLE, 0, topo_key(endpoint->base_port),
                              .table = {answer->query->modifier}};
    /* A switch refuses a block past its table's top, and so has no route to those LIDs. */
    bool is_past_top = answer->outcome == REFUSED && reading.table.block;
    if (answer->outcome == ANSWERED)
        memcpy(reading.table.exits, answer->data, LIDS_A_BLOCK);
    else if (!is_past_top)
        return false;
    probe_emit(probe, &reading);
    return true;
}

static void on_block(void *context, void *subject, const struct answer *answer)
{
    struct tables *tables = context;
    struct endpoint *endpoint = subject;
    unsigned next = answer->query->modifier + 1;
    if (probe_is_closing(tables->probe))
        return;
    if (tables_emit_block(tables->probe, endpoint, answer) && next < tables->blocks) {
        ask_block(tables, endpoint, next);
        return;
    }
    if (tables->next < tables->switches.count)
        ask_block(tables, tables->switches.items[tables->next++], 0);
    tables->finished++;
    emit_progress(tables);
}

void tables_request(struct tables *tables)
{
    tables->due = 0;
}

micros tables_next_deadline(const struct tables *tables)
{
    return tables->switches.count ? NEVER : tables->due;
}

void tables_step(struct tables *tables, micros now)
{
    if (now < tables_next_deadline(tables))
        return;
    *tables = (struct tables){tables->probe, tables->switches, .began = now};
    FOR_EACH (each, &tables->probe->topology.endpoints) {
        const struct port_info *info = &(*each)->base_port->info;
        tables->blocks =
            MAX(tables->blocks, (info->lid + (1U << info->lmc) - 1) / LIDS_A_BLOCK + 1);
        if (topo_is_switch((*each)->base_port->node) && is_reachable(*each))
            VECTOR_ADD(&tables->switches, *each);
    }
    size_t at_once = MIN(tables->switches.count,
                         (size_t)MAX(tables->probe->config.engine.smp_window - SPARE_SMPS, 1));
    emit_progress(tables);
    while (tables->next < at_once)
        ask_block(tables, tables->switches.items[tables->next++], 0);
}

void tables_release(struct tables *tables)
{
    free(tables->switches.items);
}
