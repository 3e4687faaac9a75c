/* A repaired link starts afresh: a pass of --verify, or a new cable, ends its flap. */
#include "core/model/drops.h"
#include "core/model/names.h"
#include "core/model/update.h"

#include <string.h>

static void forget_drops(struct port *port)
{
    struct port *ends[] = {port, port->peer};
    for (size_t i = 0; i < COUNT_OF(ends) && ends[i]; i++) {
        port_ensure_outages(ends[i])->drops = (struct drops){0};
        port_ensure_outages(ends[i])->is_judged = true;
    }
}

/* The drops of a gap are dated at its end, so only the counter tells whether a pass came after. */
static bool has_held_since_pass(const struct fabric *fabric, const struct port *port,
                                const struct reading *reading)
{
    micros passed = reading->time - reading->verified.age;
    if (port_outages(port)->last < passed)
        return true;
    return passed < fabric->restarted && port_has_link(port) && !port_outages(port)->uncounted &&
           reading->verified.link_downs && port_link_downs(port) == reading->verified.link_downs;
}

void note_verified_link(struct fabric *fabric, const struct reading *reading)
{
    struct port *port = fabric_port(fabric, reading->key);
    if (!port || !port->peer || !key_equal(port_key(port->peer), reading->verified.peer))
        return;
    if (has_held_since_pass(fabric, port, reading))
        forget_drops(port);
    struct event event = event_about(fabric, EVENT_LINK_VERIFIED, port, link_label(port).s);
    event.duration = reading->verified.duration;
    event.age = reading->verified.age;
    fabric_emit(fabric, &event, NULL);
}

/* The digest is 0 only for no serial. */
static uint32_t serial_digest(const char *serial)
{
    char clean[ATTRIBUTE_TEXT_SIZE];
    text_clean(clean, sizeof clean, serial);
    return *clean ? (uint32_t)digest_of(clean, strlen(clean)) | 1 : 0;
}

void note_cable_serial(struct port *port, const char *serial)
{
    uint32_t before = serial_digest(attributes_text(&port->attributes, CABLE_SERIAL).s);
    uint32_t now = serial_digest(serial);
    if (!before)
        before = port_outages(port)->pulled_serial;
    if (port->outages || (before && !now))
        port_ensure_outages(port)->pulled_serial = now ? 0 : before;
    if (before && now && now != before)
        forget_drops(port);
}
