#include "probe/poll/switch_sensors.h"

#include "probe/poll/vendor_capabilities.h"

#include <math.h>
#include <stdlib.h>

/* A round has at most this many MADs, and the next begins a minute after its end. */
enum { MADS_A_ROUND = 12 };
/* A round ends at its second miss. A register is passed over after so many in a row. */
enum { MISSES_A_ROUND = 2, MOST_MISSES = 6 };
#define PASS_OVER_PERIOD (10 * MINUTE)

/* These are in the order of a round. The last two are repeated for as many fans as fit. */
enum step { CHIP, FAN_FAULTS, FAN_LIST, WARNINGS, BOARD, SUPPLIES, FAN_LIMITS, FAN_SPEED, DONE };

static_assert(+DONE <= +SENSOR_REGISTERS, "each step has its count of misses");

struct sensor_round {
    struct probe_context *probe;
    struct endpoint *endpoint;
    enum step step;
    int mads, misses;
    unsigned fans_left; /* a bit for each fan that this round has not read */
    int fan;
    bool has_fan_faults; /* the switch itself has said which fans are outside their limits */
    unsigned least_rpm, most_rpm; /* of `fan`, if it has not */
};

static struct sensor_agent *sensors_of(const struct sensor_round *round)
{
    return agent_of(round->endpoint)->vendor.sensors;
}

static void emit(const struct sensor_round *round, struct attribute_value value)
{
    probe_emit(round->probe,
               &(struct reading){READING_ATTRIBUTE, 0, topo_key(round->endpoint->base_port),
                                 .attribute = value});
}

/* A limit of 0 has not been set. */
static void emit_temperature(const struct sensor_round *round, enum attribute id,
                             const uint8_t *data)
{
    const struct place places[] = {MTMP_TEMPERATURE, MTMP_LIMIT, MTMP_NORMAL};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        double degrees = data ? (int16_t)place_get(data, places[i]) / 8.0 : NAN;
        if (i > 0 && degrees <= 0)
            degrees = NAN;
        emit(round, (struct attribute_value){id + i, .real = degrees});
    }
}

static void take_fan_faults(struct sensor_round *round, const uint8_t *data)
{
    struct sensor_agent *sensors = sensors_of(round);
    round->has_fan_faults = data != NULL;
    if (!data)
        return;
    unsigned before = sensors->slow_fans | sensors->fast_fans;
    sensors->slow_fans = place_get(data, FORE_TOO_SLOW);
    sensors->fast_fans = place_get(data, FORE_TOO_FAST);
    /* The speed of a fan that has just failed or recovered is out of date. */
    sensors->fans.known &= ~(before ^ (sensors->slow_fans | sensors->fast_fans));
}

static void take_fan_list(struct sensor_round *round, const uint8_t *data)
{
    struct fans *fans = &sensors_of(round)->fans;
    fans->present = data ? place_get(data, MFCR_TACHOMETERS) : 0;
    fans->known &= fans->present;
    round->fans_left = fans->present;
}

/* A sensor that has warned is read on until it has cooled to its lower limit. */
static void take_warnings(struct sensor_round *round, const uint8_t *data)
{
    uint64_t hot = data ? place_get(data, MTWE_BOARD_SENSORS) : 0;
    struct sensor_agent *sensors = sensors_of(round);
    if (hot)
        sensors->hot_sensor = 1 + __builtin_ctzll(hot);
    else if (!sensors->has_read_warnings) /* A resumed state may hold a former run's reading. */
        emit_temperature(round, BOARD_TEMPERATURE, NULL);
    sensors->has_read_warnings = true;
}

static void take_board(struct sensor_round *round, const uint8_t *data)
{
    if (data && (int16_t)place_get(data, MTMP_TEMPERATURE) <= (int16_t)place_get(data, MTMP_NORMAL))
        data = NULL;
    emit_temperature(round, BOARD_TEMPERATURE, data);
    if (!data)
        sensors_of(round)->hot_sensor = 0;
}

static void take_supplies(const struct sensor_round *round, const uint8_t *data)
{
    struct attribute_value value = {POWER_SUPPLIES, .text = ""};
    if (data)
        text_copy(value.text, sizeof value.text, power_supplies_text(data).s);
    emit(round, value);
}

static void take_fan_speed(struct sensor_round *round, const uint8_t *data)
{
    struct sensor_agent *sensors = sensors_of(round);
    unsigned bit = 1U << round->fan, rpm = data ? place_get(data, MFSM_RPM) : 0;
    round->fans_left &= ~bit;
    sensors->last_fan = round->fan;
    sensors->fans.rpm[round->fan] = rpm;
    sensors->fans.known &= ~bit;
    if (data)
        sensors->fans.known |= bit;
    if (round->has_fan_faults)
        return;
    sensors->slow_fans &= ~bit;
    sensors->fast_fans &= ~bit;
    if (data && rpm < round->least_rpm)
        sensors->slow_fans |= bit;
    if (data && round->most_rpm && rpm > round->most_rpm)
        sensors->fast_fans |= bit;
}

/* `data` is NULL if the switch does not give this register. */
static void take(struct sensor_round *round, const uint8_t *data)
{
    switch (round->step) {
    case CHIP:
        emit_temperature(round, CHIP_TEMPERATURE, data);
        break;
    case FAN_FAULTS:
        take_fan_faults(round, data);
        break;
    case FAN_LIST:
        take_fan_list(round, data);
        break;
    case WARNINGS:
        take_warnings(round, data);
        break;
    case BOARD:
        take_board(round, data);
        break;
    case SUPPLIES:
        take_supplies(round, data);
        break;
    case FAN_LIMITS:
        round->least_rpm = data ? place_get(data, MFSL_LEAST_RPM) : 0;
        round->most_rpm = data ? place_get(data, MFSL_MOST_RPM) : 0;
        break;
    case FAN_SPEED:
        take_fan_speed(round, data);
        break;
    case DONE:
        break;
    }
}

/* A failed fan of unknown speed comes first. The rest take turns, from one round to the next. */
static int next_fan(const struct sensor_round *round)
{
    const struct sensor_agent *sensors = sensors_of(round);
    unsigned failed =
        round->fans_left & ~sensors->fans.known & (sensors->slow_fans | sensors->fast_fans);
    unsigned candidates = failed ? failed : round->fans_left;
    unsigned later = candidates & ~((2U << sensors->last_fan) - 1);
    assert(candidates);
    return __builtin_ctz(later ? later : candidates);
}

static void advance(struct sensor_round *round)
{
    if (round->step == WARNINGS && !sensors_of(round)->hot_sensor) {
        round->step = SUPPLIES;
    } else if (round->step != SUPPLIES && round->step != FAN_SPEED) {
        round->step++;
    } else if (!round->fans_left) {
        round->step = DONE;
    } else {
        round->fan = next_fan(round);
        round->step = round->has_fan_faults ? FAN_SPEED : FAN_LIMITS;
    }
}

static void end_round(struct sensor_round *round)
{
    struct sensor_agent *sensors = sensors_of(round);
    if (!round->has_fan_faults && round->step > FAN_LIST) {
        sensors->slow_fans &= sensors->fans.known;
        sensors->fast_fans &= sensors->fans.known;
    }
    if (round->step > FAN_LIST) {
        emit(round, fans_pack(&sensors->fans));
        emit(round, (struct attribute_value){SLOW_FANS, .whole = sensors->slow_fans});
        emit(round, (struct attribute_value){FAST_FANS, .whole = sensors->fast_fans});
    }
    sensors->is_reading = false;
    if (round->mads || round->step == DONE)
        sensors->due = probe_now(round->probe) + MINUTE;
    free(round);
}

static struct register_request request_of(const struct sensor_round *round)
{
    static const uint16_t registers[] = {
        [CHIP] = MTMP,  [FAN_FAULTS] = FORE, [FAN_LIST] = MFCR,   [WARNINGS] = MTWE,
        [BOARD] = MTMP, [SUPPLIES] = MSPS,   [FAN_LIMITS] = MFSL, [FAN_SPEED] = MFSM};
    struct register_request request = {registers[round->step]};
    if (round->step == BOARD)
        request.part = sensors_of(round)->hot_sensor;
    if (round->step >= FAN_LIMITS)
        request.part = round->fan;
    return request;
}

static void on_answer(void *context, void *subject, const struct answer *answer);

static void ask_next(struct sensor_round *round)
{
    while (round->step != DONE && sensors_of(round)->passed_over >> round->step & 1) {
        take(round, NULL);
        advance(round);
    }
    if (round->step == DONE || round->mads == MADS_A_ROUND || round->misses == MISSES_A_ROUND ||
        agent_of(round->endpoint)->vendor.state != VENDOR_READY) {
        end_round(round);
        return;
    }
    struct register_request request = request_of(round);
    capabilities_ask(round->probe, round->endpoint, &request, on_answer, round);
}

static void pass_over(struct sensor_round *round)
{
    struct sensor_agent *sensors = sensors_of(round);
    if (!sensors->passed_over)
        sensors->passed_over_until = probe_now(round->probe) + PASS_OVER_PERIOD;
    sensors->passed_over |= 1U << round->step;
}

static void on_answer(void *context, void *subject, const struct answer *answer)
{
    struct sensor_round *round = subject;
    uint8_t *misses = &sensors_of(round)->misses[round->step];
    if (answer->outcome == CANCELLED) {
        end_round(round);
        return;
    }
    round->mads++;
    if (answer->outcome == TIMED_OUT) {
        round->misses++;
        *misses = MIN(*misses + 1, MOST_MISSES);
        if (*misses == MOST_MISSES)
            pass_over(round);
    } else {
        /* A refusal of one fan says nothing of the others. */
        if (answer->outcome == REFUSED && round->step < FAN_LIMITS)
            pass_over(round);
        *misses = 0;
        take(round, answer->outcome == ANSWERED ? answer->data : NULL);
        advance(round);
    }
    ask_next(round);
}

/* A check of a few hosts may run on each of them at once, so it leaves the switches alone. */
static bool is_due(const struct probe_context *probe, const struct topo_port *port)
{
    if (!topo_is_switch(port->node) || probe->config.only.includes)
        return false;
    const struct vendor_agent *vendor = &agent_of(port->endpoint)->vendor;
    return vendor->state == VENDOR_READY && !vendor->sensors->is_reading &&
           probe_now(probe) >= vendor->sensors->due && agent_is_readable(probe, port->endpoint);
}

static void begin_round(struct probe_context *probe, struct topo_port *port)
{
    struct sensor_round *round =
        duplicate(&(struct sensor_round){probe, port->endpoint, CHIP}, sizeof *round);
    struct sensor_agent *sensors = sensors_of(round);
    sensors->is_reading = true;
    if (probe_now(probe) >= sensors->passed_over_until)
        sensors->passed_over = 0;
    ask_next(round);
}

const struct attribute_query switch_sensors = {is_due, .run = begin_round};

bool sensors_are_awaited(const struct probe_context *probe, const struct topo_port *port)
{
    const struct sensor_agent *sensors = agent_of(port->endpoint)->vendor.sensors;
    return sensors && (sensors->is_reading || is_due(probe, port));
}
