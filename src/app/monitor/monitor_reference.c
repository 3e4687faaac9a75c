#include "app/monitor/monitor_reference.h"

void monitor_record_site(struct monitor *monitor)
{
    if (!monitor->writer)
        return;
    byte_list block =
        judgement_pack(monitor->context->config, monitor->plan.label.s, monitor->reference);
    monitor->site_digest = digest_of(block.items, block.count);
    archive_writer_set_site(monitor->writer, block);
}

/* A live screen does not wait for the reference. Anything else gives a verdict or records it. */
bool monitor_open_reference(struct monitor *monitor, struct text *error)
{
    const struct config *config = monitor->context->config;
    if (!monitor->context->on_screen || config->record.folder || config->record.file ||
        config->replay || config->follow || config->loads.count) {
        monitor->fabric->reference = monitor->reference =
            read_reference(monitor->plan.reference.s, monitor->context->policy, error);
        monitor_record_site(monitor);
        return monitor->reference;
    }
    if (!(monitor->reference_reader =
              reference_begin(monitor->plan.reference.s, monitor->context->policy, error)))
        return false;
    ev_io_set(&monitor->reference_ready, reference_descriptor(monitor->reference_reader), EV_READ);
    ev_io_start(monitor->view.display->loop, &monitor->reference_ready);
    return true;
}

void monitor_end_reference(struct monitor *monitor)
{
    ev_io_stop(monitor->view.display->loop, &monitor->reference_ready);
    monitor->fabric->reference = monitor->reference =
        reference_end(monitor->reference_reader, &monitor->error);
    monitor->reference_reader = NULL;
}
