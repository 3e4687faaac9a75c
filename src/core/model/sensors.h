/* What a switch's own sensors say: its temperatures, its fans and its power supplies. */
#pragma once

#include "core/ib/fans.h"
#include "core/model/fabric.h"

/* The chip's sensor is always read, and one on the board only while the switch says it is hot. */
enum thermometer { THERMOMETER_CHIP, THERMOMETER_BOARD, THERMOMETER_COUNT };

/* What has not been read is NaN. */
struct temperature {
    float now;
    float limit;  /* above which the switch warns */
    float normal; /* below which it stops warning */
};

struct sensors {
    struct temperature temperatures[THERMOMETER_COUNT];
    struct fans fans;
    uint16_t slow_fans, fast_fans; /* a bit for each tachometer that is outside its limits */
    char supplies[ATTRIBUTE_TEXT_SIZE];
};

struct sensors node_sensors(const struct node *node);
bool sensors_are_known(const struct sensors *sensors);

static inline bool temperature_is_over(const struct temperature *temperature)
{
    return temperature->now > temperature->limit;
}

/* Gives the range of the speeds that are known, as in "5900-6200", or nothing. */
struct text fans_range_text(const struct fans *fans);
/* Gives "fan 3 turns too slowly (0 rpm)", or nothing if all are within their limits. */
struct text fan_fault_text(const struct fans *fans, unsigned slow, unsigned fast);

/* Logs a change of the power supplies. `now` is not yet among the node's attributes. */
void note_power_supplies(struct fabric *fabric, const struct port *port, const char *now);
/* Drops the limits and the readings, for a run that will not renew them. */
void forget_sensors(struct node *node);
