#include "core/query/job_traffic.h"

/* A rail that the job does not use would only dilute its waiting. */
#define LEAST_USE 0.005

static void note_load(struct job_traffic *traffic, const struct port *link, double load)
{
    if (!(load > traffic->fullest_load))
        return;
    traffic->fullest = link;
    traffic->fullest_load = fmin(load, 1);
}

static double first_known(double first, double second)
{
    return isnan(first) ? second : first;
}

void job_traffic_add(struct job_traffic *traffic, const struct fabric *fabric,
                     const struct port *link, enum scope scope)
{
    struct rates own = port_rates(fabric, link, scope);
    struct rates far = link->peer ? port_rates(fabric, link->peer, scope) : UNKNOWN_RATES;
    double tx = first_known(own.tx, far.rx), rx = first_known(own.rx, far.tx);
    traffic->links++;
    traffic->tx_bytes += fmax(first_known(own.tx_bytes, far.rx_bytes), 0);
    if (isnan(tx)) {
        traffic->unread += port_has_link(link);
        return;
    }
    traffic->tx += tx;
    traffic->rx += fmax(rx, 0);
    note_load(traffic, link, fmax(tx, rx) / link_capacity(link));
    if (isnan(own.waiting)) {
        traffic->blind += port_has_link(link);
        return;
    }
    struct time_shares shares = rates_time_shares(&own, link);
    if (shares.load + shares.stall >= LEAST_USE) {
        traffic->sending++;
        traffic->stalls += shares.stall;
    }
}

double job_traffic_stall(const struct job_traffic *traffic)
{
    if (traffic->sending)
        return traffic->stalls / (double)traffic->sending;
    return traffic->unread + traffic->blind < traffic->links ? 0 : NAN;
}

double job_traffic_sent(const struct job_traffic *traffic)
{
    return traffic->unread < traffic->links ? traffic->tx : NAN;
}
