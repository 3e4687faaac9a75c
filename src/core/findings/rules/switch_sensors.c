/* Finds switches whose temperature or fans are outside the switch's own limits. */
#include "core/findings/rules/rules.h"
#include "core/model/sensors.h"

struct sensor_evidence {
    struct temperature temperatures[THERMOMETER_COUNT];
    struct fans fans;
    uint16_t slow_fans, fast_fans;
    bool is_hot[THERMOMETER_COUNT];
};

static bool was_hot(const struct fabric *fabric, const struct port *port, enum thermometer which)
{
    FOR_EACH (before, &fabric->findings)
        if (before->kind == FINDING_SWITCH_ALARM && before->port == port && !before->ended)
            return EVIDENCE(before, struct sensor_evidence).is_hot[which];
    return false;
}

/* The last readings of a switch that has gone, or no longer gives any, say nothing of it now. */
static bool is_being_read(const struct node *node)
{
    if (strcmp(attributes_text(&node->attributes, HEALTH).s, "ok") != 0)
        return false;
    FOR_EACH_PORT (port, node)
        if (port_is_up(port))
            return true;
    return false;
}

static void check_switch(struct diagnosis *diagnosis, const struct port *port)
{
    struct sensors sensors = node_sensors(port->node);
    struct sensor_evidence evidence = {
        .fans = sensors.fans, .slow_fans = sensors.slow_fans, .fast_fans = sensors.fast_fans};
    bool alarms = sensors.slow_fans || sensors.fast_fans;
    for (enum thermometer which = 0; which < THERMOMETER_COUNT; which++) {
        const struct temperature *temperature = &sensors.temperatures[which];
        evidence.temperatures[which] = *temperature;
        evidence.is_hot[which] =
            temperature_is_over(temperature) ||
            (temperature->now > temperature->normal && was_hot(diagnosis->fabric, port, which));
        alarms |= evidence.is_hot[which];
    }
    if (alarms && is_being_read(port->node))
        PUT_EVIDENCE(diagnosis_add(diagnosis, FINDING_SWITCH_ALARM, SEVERITY_WARNING, port),
                     evidence);
}

static void find_switch_alarms(struct diagnosis *diagnosis)
{
    FOR_EACH (node, &diagnosis->fabric->nodes)
        if (node_is_switch(*node) && node_port(*node, 0))
            check_switch(diagnosis, node_port(*node, 0));
}

const struct rule switch_sensor_rule = {.find = find_switch_alarms};

static struct text heat_text(const struct temperature *temperature, const char *part)
{
    if (temperature_is_over(temperature))
        return text_of("%s temperature %.1f C (limit %g)", part, temperature->now,
                       temperature->limit);
    return text_of("%s temperature %.1f C (passed its limit of %g, and clears at %g)", part,
                   temperature->now, temperature->limit, temperature->normal);
}

void explain_switch_alarm(const struct fabric *fabric, const struct finding *finding,
                          struct explanation *out)
{
    static const char *const parts[THERMOMETER_COUNT] = {"chip", "board"};
    struct sensor_evidence evidence = EVIDENCE(finding, struct sensor_evidence);
    struct text name = node_label(finding->port->node);
    struct text faults = fan_fault_text(&evidence.fans, evidence.slow_fans, evidence.fast_fans);
    int bad_fans = __builtin_popcount(evidence.slow_fans | evidence.fast_fans);
    if (bad_fans)
        out->brief = text_of("%s too %s", text_count(bad_fans, "fan").s,
                             evidence.slow_fans ? "slow" : "fast");
    for (enum thermometer which = 0; which < THERMOMETER_COUNT; which++) {
        const struct temperature *temperature = &evidence.temperatures[which];
        if (!evidence.is_hot[which])
            continue;
        text_join(&faults, "; ", heat_text(temperature, parts[which]).s);
        text_join(&out->brief, ", ", text_of("%s at %.0f C", parts[which], temperature->now).s);
    }
    text_add(&out->what, "%s: %s.", name.s, faults.s);
    out->impact = text_of("%s", bad_fans ? "may overheat" : "may shut down");
    if (bad_fans)
        text_add(&out->next, "Reseat the fan module of %s whose LED shows a fault, or replace it.",
                 name.s);
    else
        text_add(&out->next, "Check the airflow through %s, and its intake temperature.", name.s);
}
