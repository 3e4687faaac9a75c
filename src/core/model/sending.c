#include "core/model/sending.h"

#include "core/model/host.h"

#include <math.h>

/* Bytes a second. The keep-alives of a file system and of monitoring stay well below this. */
#define LEAST_RATE 1e6

/* Jobs are unknown for a moment after a restart, or while squeue fails, which forgets nothing. */
void sending_note_jobs(struct node *adapter, const char *jobs)
{
    uint32_t digest = (uint32_t)name_digest(jobs);
    if (*jobs && digest != adapter->sending.jobs_digest)
        adapter->sending = (struct sending){.jobs_digest = digest};
}

/* A host that has hung may give no counters, but its switch tells what it sent. */
static double link_sent(const struct fabric *fabric, const struct port *port)
{
    if (!port_has_link(port))
        return 0;
    if (port->sampled >= fabric->sweeps && !isnan(port->latest.tx))
        return port->latest.tx;
    return port->peer->sampled >= fabric->sweeps ? port->peer->latest.rx : NAN;
}

static void add_interval(const struct fabric *fabric, const struct host *host, float seconds)
{
    struct sending *sending = &host->adapters->sending;
    bool is_known = true;
    FOR_EACH_HOST_LINK (link, host) {
        double sent = link_sent(fabric, link);
        is_known &= !isnan(sent);
        if (sent >= LEAST_RATE) {
            sending->longest_pause = fmaxf(sending->longest_pause, sending->quiet);
            sending->quiet = 0;
            sending->busy += seconds;
            return;
        }
    }
    if (is_known && sending->busy > 0)
        sending->quiet += seconds;
}

void sending_end_sweep(struct fabric *fabric)
{
    if (!fabric->has_jobs || fabric->sweeps < 2)
        return;
    float seconds = (float)to_seconds(fabric->now - fabric->previous_sweep);
    FOR_EACH (host, &fabric->hosts)
        if (host->adapters->sending.jobs_digest)
            add_interval(fabric, host, seconds);
}
