#include "ui/report/subject.h"

#include <time.h>

#include "core/model/health.h"

static struct text utc(micros wall)
{
    struct text text = {0};
    struct tm parts;
    time_t seconds = wall / SECOND;
    if (wall > 0 && gmtime_r(&seconds, &parts)) {
        text.length = strftime(text.s, sizeof text.s, "%FT%T", &parts);
        text_add(&text, ".%03dZ", (int)(wall % SECOND / MILLISECOND));
    }
    return text;
}

struct subject subject_of(const struct report *report)
{
    return (struct subject){report, utc(report->viewing->fabric->sweep.wall)};
}

void subject_turn_to(struct subject *subject, const struct port *port)
{
    static const struct meter unread;
    const struct viewing *viewing = subject->report->viewing;
    subject->port = port;
    subject->meter = port->activity ? &port->activity->meter : &unread;
    subject->tally = report_tally(subject->report, port);
    subject->figures = viewing_figures(viewing, port);
    subject->phy = port_phy(port);
    subject->stale = port_is_stale(viewing->fabric, port);
}

bool subject_turn_in_pass(struct subject *subject, const ranking *ports, size_t at)
{
    if (at >= ports->count)
        return false;
    /* Ranked ports lie all over memory. Each step asks for what the one before has made known. */
    if (at + PORTS_AHEAD < ports->count) {
        const struct port *far = ports->items[at + PORTS_AHEAD].item,
                          *near = ports->items[at + PORTS_AHEAD / 2].item,
                          *next = ports->items[at + 1].item;
        prefetch(far, sizeof *far);
        prefetch(near->activity, offsetof(struct activity, history));
        prefetch(near->node, sizeof *near->node);
        prefetch(near->peer, offsetof(struct port, outages));
        prefetch(next->peer ? next->peer->node : NULL, offsetof(struct node, description));
    }
    subject_turn_to(subject, ports->items[at].item);
    return true;
}
