/* The questions that lead up to a change in the fabric. The last one always names the port. */
#include "ui/screen/commands.h"

#include "core/ib/ipoib.h"
#include "core/model/names.h"
#include "core/model/negotiation.h"

#include <string.h>

static const struct port *target(const struct ui_state *ui)
{
    return fabric_port(ui->subnet->fabric, ui->action.port);
}

static void carry_out(struct ui_state *ui, const char *answer)
{
    struct source *source = ui->subnet->source;
    if (strcmp(answer, "y") != 0 && strcmp(answer, "Y") != 0)
        ui->message = text_of("Nothing was changed.");
    else if (source->act(source, &ui->action, &ui->message))
        ui_unfreeze(ui);
    ui->awaits_notice = !ui->message.length && ui->action.kind == ACTION_RESTORE;
    if (ui->awaits_notice)
        ui->message = text_of("Waiting for the link to come back...");
}

static void confirm(struct ui_state *ui, const char *question, const char *warning)
{
    ui->prompt = (struct prompt){text_of("%s%s%s [y/N]", warning, *warning ? " " : "", question),
                                 .one_key = true, .accepted = carry_out};
}

static struct text full_name(const struct port *port)
{
    return text_of("%s/%u (%s)", port->node->name, port->number, text_guid(port->node->guid).s);
}

static void warn_of_ipoib(const struct fabric *fabric, const struct port *port,
                          const struct action *action, struct text *warning)
{
    const struct group *group = groups_default(&fabric->groups);
    unsigned lanes[LINK_PROPERTY_COUNT] = {link_active(port, WIDTH), link_active(port, SPEED)};
    lanes[action->property] = lanes_best(
        action->enabled & (port->peer ? port->peer->info.lanes[action->property].enabled : ~0U));
    unsigned rate = rate_of_link(lanes[WIDTH], lanes[SPEED]);
    if (group && rate_is_below(rate, group->rate))
        text_join(warning, " ",
                  text_of("At %g Gb/s the link is below the IPoIB group's %g Gb/s, and its host "
                          "could not join.",
                          rate_gbps(rate), rate_gbps(group->rate))
                      .s);
}

static void confirm_lanes(struct ui_state *ui, const char *input)
{
    const struct fabric *fabric = ui->subnet->fabric;
    const struct sm_options *sm = &fabric->policy->sm;
    const struct port *port = target(ui);
    struct action *action = &ui->action;
    enum link_property property = action->property;
    unsigned supported = port->info.lanes[property].supported;
    struct text names = text_of("%s", input), warning = {0};

    action->enabled = 0;
    for (char *rest = names.s, *name; (name = strsep(&rest, " ,"));) {
        unsigned named =
            !strcasecmp(name, "all") ? supported : lanes_parse(property, name) & supported;
        if (*name && !named) {
            ui->message = text_of("%s supports %s, not '%s'.", port_label(port).s,
                                  lanes_list(property, supported).s, name);
            return;
        }
        action->enabled |= named;
    }
    if (!action->enabled)
        return;
    action->enabled = action_complete_mask(property, action->enabled, &port->info.lanes[property]);
    if (!ui->subnet->source->may_act(ui->subnet->source, action, &ui->message))
        return;
    if (sm->known ? sm_enabled_value(sm, port, property, action->enabled) != action->enabled
                  : action->enabled != supported)
        warning = sm_overwrite_text(sm, property);
    warn_of_ipoib(fabric, port, action, &warning);
    confirm(ui,
            text_of("Set Enabled %s of %s to %s, when the link next trains?",
                    link_property_name(property), full_name(port).s,
                    lanes_list(property, action->enabled).s)
                .s,
            warning.s);
}

static void ask_lanes(struct ui_state *ui, enum link_property property)
{
    const struct port *port = target(ui);
    ui->action.kind = ACTION_SET_ENABLED;
    ui->action.property = property;
    ui->prompt =
        (struct prompt){text_of("Enable which of %s, or all?",
                                lanes_list(property, port->info.lanes[property].supported).s),
                        .accepted = confirm_lanes};
}

/* A link's state is changed at its switch end, since a disabled adapter cannot be reached. */
static void confirm_on_link(struct ui_state *ui, enum action_kind kind, const char *verb,
                            const char *warning)
{
    const struct port *port = target(ui);
    if (!node_is_switch(port->node) && port->peer && node_is_switch(port->peer->node))
        port = port->peer;
    ui->action = (struct action){kind, port_key(port)};
    struct source *source = ui->subnet->source;
    if (source->may_act(source, &ui->action, &ui->message))
        confirm(ui,
                text_of("%s %s%s%s?", verb, full_name(port).s,
                        port->peer ? ", which leads to " : "",
                        port->peer ? port_label(port->peer).s : "")
                    .s,
                warning);
}

static void show_menu(struct ui_state *ui);

static void choose(struct ui_state *ui, const char *choice)
{
    const struct port *port = target(ui);
    switch (choice[0]) {
    case 'w':
    case 's':
        ask_lanes(ui, choice[0] == 'w' ? WIDTH : SPEED);
        break;
    case 'f':
        confirm_on_link(ui, ACTION_RESTORE, "Enable all that both ends support, and retrain",
                        "The link goes down for some seconds.");
        break;
    case 'r':
        confirm_on_link(ui, ACTION_RETRAIN, "Retrain", "The link goes down for some seconds.");
        break;
    case 'd':
        confirm_on_link(ui, ACTION_DISABLE, "Disable",
                        "The link stays down until it is enabled again.");
        break;
    case 'e':
        confirm_on_link(ui, ACTION_ENABLE, "Enable", "");
        break;
    case 'c':
        ui->action.kind = ACTION_CLEAR;
        confirm(ui,
                text_of("Clear the counters of %s%s%s?", full_name(port).s,
                        port->peer ? " and " : "", port->peer ? full_name(port->peer).s : "")
                    .s,
                "Every other tool will see them cleared too.");
        break;
    case 'o':
        ui->action.port = port_key(port->peer ? port->peer : port);
        show_menu(ui);
        break;
    default:
        break;
    }
}

static void show_menu(struct ui_state *ui)
{
    ui->prompt = (struct prompt){
        text_of("%s: (f)ix the link; or (w)idth (s)peed (r)etrain (d)isable (e)nable (c)lear "
                "counters (o)ther end",
                plane_label(target(ui)).s),
        .one_key = true,
        .accepted = choose,
    };
}

void offer_actions(struct ui_state *ui, int unused)
{
    ui->action = (struct action){.port = ui->link};
    if (target(ui))
        show_menu(ui);
}
