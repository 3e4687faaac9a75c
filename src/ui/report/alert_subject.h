/*
 * The link, host, switch or fabric that an alert is about. It is the same whatever finding leads
 * the incident, whichever end shows it, and whichever host the fabric is watched from.
 */
#pragma once

#include "core/findings/findings.h"

enum alert_scope { ALERT_LINK, ALERT_HOST, ALERT_SWITCH, ALERT_OWN_PORT, ALERT_FABRIC };

struct alert_subject {
    enum alert_scope scope;
    uint64_t key;
    const struct port *port; /* of a link, its switch's end or else its lower; NULL for a fabric */
    const struct port *peer; /* NULL unless it is a link whose other end is known */
    const struct host *host; /* or NULL */
};

/* `id` is made of GUIDs where there are any, and the others are for people. Some may be empty. */
struct alert_names {
    struct text id, host, place, peer;
};

struct alert_subject alert_subject_of(const struct fabric *fabric, const struct finding *incident);
struct alert_names alert_subject_names(const struct fabric *fabric, const struct finding *incident);
