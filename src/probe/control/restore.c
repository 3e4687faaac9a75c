#include "probe/control/restore.h"

#include "core/model/names.h"
#include "core/model/negotiation.h"
#include "probe/control/guards.h"

enum { SETTINGS = 2 * LINK_PROPERTY_COUNT };

#define LOOK_PERIOD (SECOND / 2)
/* A port may take a moment to go down after it has accepted the Set. */
#define LEAST_WAIT (2 * SECOND)
#define LONGEST_WAIT MINUTE

static void finish(struct restore *restore, const char *text)
{
    probe_note(restore->writes->probe, restore->ends[0], true, text);
    *restore = (struct restore){restore->writes};
}

static void run_next_step(void *context, bool last_may_have_worked, const char *text)
{
    struct restore *restore = context;
    if (!last_may_have_worked) {
        finish(restore, text_of("not fixed, since a step failed: %s", text).s);
        return;
    }
    while (restore->steps_done < SETTINGS) {
        struct topo_port *end = restore->ends[restore->steps_done / LINK_PROPERTY_COUNT];
        enum link_property property = restore->steps_done++ % LINK_PROPERTY_COUNT;
        const struct lanes *lanes = &end->info.lanes[property];
        unsigned all = action_complete_mask(property, lanes->supported, lanes);
        if (all & ~lanes->enabled) {
            writes_begin(restore->writes,
                         &(struct action){ACTION_SET_ENABLED, topo_key(end), property, all}, end,
                         run_next_step, restore);
            return;
        }
    }
    if (restore->steps_done++ == SETTINGS)
        writes_begin(restore->writes, &(struct action){ACTION_RETRAIN, topo_key(restore->ends[0])},
                     restore->ends[0], run_next_step, restore);
    else
        restore->retrained = probe_now(restore->writes->probe);
}

bool restore_begin(struct restore *restore, const struct action *action, struct text *refusal)
{
    struct probe_context *probe = restore->writes->probe;
    if (restore->ends[0])
        return fail_with(refusal, "Another link is still being restored.");
    if (!guards_allow(probe, action, refusal))
        return false;
    restore->ends[0] = guards_end_to_retrain(probe, topology_find(&probe->topology, action->port));
    restore->ends[1] = restore->ends[0]->peer;
    run_next_step(restore, true, "");
    return true;
}

static struct text outcome(const struct restore *restore)
{
    unsigned active[LINK_PROPERTY_COUNT], aim[LINK_PROPERTY_COUNT];
    bool is_short = false, is_held = false;
    for (int property = 0; property < LINK_PROPERTY_COUNT; property++) {
        const struct lanes *near = &restore->ends[0]->info.lanes[property],
                           *far = &restore->ends[1]->info.lanes[property];
        active[property] = near->active;
        aim[property] = negotiation_aim(
            &(struct negotiation){property, .supported = {near->supported, far->supported}});
        is_short |= active[property] < aim[property];
        is_held |=
            active[property] < aim[property] && !(near->enabled & far->enabled & aim[property]);
    }
    struct text rate = rate_text((struct rate){active[WIDTH], active[SPEED]});
    if (!is_short)
        return text_of("back at %s, but not yet proven. To prove it: ibfabtop --verify %s/%u",
                       rate.s, text_guid(restore->ends[0]->node->guid).s, restore->ends[0]->number);
    return text_of(
        "not fixed: the link came back at %s, not %s. %s", rate.s,
        rate_text((struct rate){aim[WIDTH], aim[SPEED]}).s,
        is_held
            ? "Enabled did not keep its new value: see the subnet manager's force_link_ options."
            : "Both ends enable that, so reseat or replace the cable.");
}

void restore_step(struct restore *restore, micros now)
{
    if (!restore->retrained || now < restore->next_look)
        return;
    struct topo_port *port = restore->ends[0];
    micros waited = now - restore->retrained;
    if (waited >= LEAST_WAIT && port->info.state == STATE_ACTIVE) {
        finish(restore, outcome(restore).s);
    } else if (waited >= LONGEST_WAIT) {
        finish(
            restore,
            topo_is_up(port)
                ? "not fixed: the link is up, but no subnet manager has made it Active in a minute."
                : "not fixed: the link has not come back in a minute. Check its cable.");
    } else {
        restore->next_look = now + LOOK_PERIOD;
        ports_read_link(restore->writes->ports, port);
    }
}

micros restore_next_deadline(const struct restore *restore)
{
    return restore->retrained ? restore->next_look : NEVER;
}
