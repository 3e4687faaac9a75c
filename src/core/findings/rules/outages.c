/* Links that went down, once or again and again. */
#include "core/findings/rules/rules.h"

#define FLAP_WINDOW (10 * MINUTE)

static bool is_recent(const struct diagnosis *diagnosis, micros time)
{
    const struct fabric *fabric = diagnosis->fabric;
    return time && (diagnosis->scope == SCOPE_MARK ? time >= fabric->marked
                                                   : fabric->now - time < FLAP_WINDOW);
}

static void add_outage(struct diagnosis *diagnosis, enum finding_kind kind, const struct port *port,
                       micros since)
{
    struct finding *finding = diagnosis_add(diagnosis, kind, SEVERITY_WARNING, port);
    finding->since = since;
    finding->evidence.outage =
        (struct outage_evidence){port->outages.last, port->outages.since_mark, port_has_link(port)};
}

void find_outages(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    FOR_EACH_PORT_IN (port, &fabric->listed) {
        const struct outages *outages = &port->outages;
        if (!outages->last || !port->leads_link)
            continue;
        /* A host that was moved to another port has left nothing to repair. */
        bool still_down = port_life(port) == LIFE_DOWN && port->peer;
        if (is_recent(diagnosis, outages->before) && outages->last - outages->before < FLAP_WINDOW)
            add_outage(diagnosis, FINDING_LINK_FLAP, port, outages->before);
        else if (still_down || is_recent(diagnosis, outages->last))
            add_outage(diagnosis, FINDING_LINK_DOWN, port, outages->last);
    }
    if (fabric->local && !fabric->local->was_up && fabric->local->info.state == STATE_DOWN)
        diagnosis_add(diagnosis, FINDING_LINK_DOWN, SEVERITY_WARNING, fabric->local);
}

static struct text when(const struct fabric *fabric, micros time)
{
    if (fabric->origin.kind == ORIGIN_FILES)
        return text_of("between the readings");
    return text_of("%s ago", text_duration(GREATER(fabric->now - time, SECOND)).s);
}

void explain_link_down(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out)
{
    const struct port *port = finding->port;
    const struct outage_evidence *outage = &finding->evidence.outage;
    if (!outage->last) {
        text_add(&out->what,
                 "This host's own port, %s, is down, so nothing of the fabric can be seen.",
                 port_label(port).s);
        text_add(&out->next, "Check its cable, or choose another port with -C and -P.");
        return;
    }
    text_add(&out->what, "%s went down %s, and is %s.", finding_link(finding).s,
             when(fabric, outage->last).s, outage->is_up ? "up again" : "still down");
    text_add(&out->next,
             "If nothing was rebooted or recabled, check the cable and the power at both ends.");
}

void explain_link_flap(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out)
{
    const struct outage_evidence *outage = &finding->evidence.outage;
    text_add(&out->what, "%s keeps going down: %s, the last %s.", finding_link(finding).s,
             text_count(GREATER(outage->count, 2), "time").s, when(fabric, outage->last).s);
    text_add(&out->next, "Replace the cable, and disable the port until then: each flap makes the "
                         "subnet manager reroute.");
}
