#include "core/model/sensors.h"

#include "core/model/names.h"
#include "core/model/update.h"

#include <math.h>
#include <string.h>

/* A temperature's attribute is followed by those of its two limits. */
static struct temperature temperature_of(const struct attributes *attributes, enum attribute id)
{
    return (struct temperature){(float)attributes_number(attributes, id),
                                (float)attributes_number(attributes, id + 1),
                                (float)attributes_number(attributes, id + 2)};
}

static uint16_t mask_of(const struct attributes *attributes, enum attribute id)
{
    struct attribute_value value;
    return attributes_get(attributes, id, &value) ? (uint16_t)value.whole : 0;
}

struct sensors node_sensors(const struct node *node)
{
    const struct attributes *attributes = &node->attributes;
    struct sensors sensors = {{temperature_of(attributes, CHIP_TEMPERATURE),
                               temperature_of(attributes, BOARD_TEMPERATURE)},
                              fans_unpack(attributes_text(attributes, FAN_SPEEDS).s),
                              mask_of(attributes, SLOW_FANS),
                              mask_of(attributes, FAST_FANS)};
    text_copy(sensors.supplies, sizeof sensors.supplies,
              attributes_text(attributes, POWER_SUPPLIES).s);
    return sensors;
}

bool sensors_are_known(const struct sensors *sensors)
{
    return !isnan(sensors->temperatures[THERMOMETER_CHIP].now) || sensors->fans.present ||
           sensors->supplies[0];
}

struct text fans_range_text(const struct fans *fans)
{
    unsigned least = UINT16_MAX, most = 0;
    for (int fan = 0; fan < MAX_FANS; fan++) {
        if (fans->known >> fan & 1) {
            least = MIN(least, fans->rpm[fan]);
            most = MAX(most, fans->rpm[fan]);
        }
    }
    if (!fans->known)
        return (struct text){0};
    return least == most ? text_of("%u", most) : text_of("%u-%u", least, most);
}

static void add_fans(struct text *text, const struct fans *fans, unsigned which, const char *how)
{
    struct text numbers = {0};
    struct fans named = *fans;
    named.known &= which;
    for (int fan = 0; fan < MAX_FANS; fan++)
        if (which >> fan & 1)
            text_join(&numbers, ", ", text_of("%d", fan).s);
    if (__builtin_popcount(which) == 1)
        text_join(text, "; ", text_of("fan %s turns %s", numbers.s, how).s);
    else if (which)
        text_join(text, "; ", text_of("fans %s turn %s", numbers.s, how).s);
    if (named.known)
        text_add(text, " (%s rpm)", fans_range_text(&named).s);
}

struct text fan_fault_text(const struct fans *fans, unsigned slow, unsigned fast)
{
    struct text text = {0};
    add_fans(&text, fans, slow, "too slowly");
    add_fans(&text, fans, fast, "too fast");
    return text;
}

void note_power_supplies(struct fabric *fabric, const struct port *port, const char *now)
{
    char clean[ATTRIBUTE_TEXT_SIZE];
    text_clean(clean, sizeof clean, now);
    struct text before = attributes_text(&port->node->attributes, POWER_SUPPLIES);
    if (before.length && clean[0] && strcmp(before.s, clean) != 0)
        fabric_note(fabric, EVENT_NOTICE, port, "%s: its power supplies went from (%s) to (%s).",
                    node_label(port->node).s, before.s, clean);
}

void forget_sensors(struct node *node)
{
    for (enum attribute id = CHIP_TEMPERATURE; id <= POWER_SUPPLIES; id++)
        attributes_remove(&node->attributes, id);
}
