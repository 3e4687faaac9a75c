/* Writes a year's history of a large fabric, with noisy readings on every port, for the benchmark.
 */
#include "base/clock.h"
#include "store/history/schema.h"
#include "store/history/writer.h"
#include "support/unit.h"

enum { DAYS = 365, PORTS_A_SWITCH = 64 };
/* One link in so many has errors in every hour, drops once a week, or fades. */
enum { ERRING = 100, DROPPING = 50, FADING = 200 };

struct year {
    struct history_writer writer;
    int links;
    micros end;
    uint64_t seed;
};

static void put(struct year *year, const struct entry *entry)
{
    history_writer_sink(&year->writer).accept(&year->writer, entry);
}

/* It is from -1 to 1. */
static float noise(struct year *year)
{
    return (float)random_below(&year->seed, 2001) / 1000 - 1;
}

static struct link_id id_of(int link)
{
    uint8_t port = 1 + link % PORTS_A_SWITCH;
    return (struct link_id){
        {{0x2c90100000000 + link, 1}, {0x2c90200000000 + link / PORTS_A_SWITCH, port}}};
}

static void put_link(struct year *year, int link, micros time)
{
    struct entry entry = {ENTRY_LINK, id_of(link), .description = {time}};
    struct link_end *host = entry.description.ends, *leaf = host + 1;
    snprintf(host->host, sizeof host->host, "gpu%04d", link / 8);
    snprintf(host->name, sizeof host->name, "gpu%04d mlx5_%d", link / 8, link % 8);
    text_copy(host->label, sizeof host->label, host->name);
    snprintf(leaf->name, sizeof leaf->name, "leaf%03d", link / PORTS_A_SWITCH);
    snprintf(leaf->label, sizeof leaf->label, "%s/%d", leaf->name, entry.link.ends[1].port);
    put(year, &entry);
    for (int end = 0; end < 2; end++) {
        struct entry cable = {ENTRY_CABLE, entry.link, .cable = {time, end}};
        snprintf(cable.cable.serial, sizeof cable.cable.serial, "MT2400FT%05d", link);
        put(year, &cable);
    }
}

static void put_faults(struct year *year, int link, micros time)
{
    struct link_id id = id_of(link);
    if (link % ERRING == 1) {
        put(year, &(struct entry){ENTRY_ERRORS, id, .errors = {time, time + MINUTE, 500}});
        put(year, &(struct entry){ENTRY_EPISODE, id,
                                  .episode = {time, time + 2 * MINUTE, FINDING_PHYSICAL_ERRORS,
                                              SEVERITY_ERROR}});
    }
    if (link % DROPPING == 2 && (time / HOUR + link) % (7 * DAY / HOUR) == 0) {
        put(year, &(struct entry){ENTRY_OUTAGE, id, .outage = {time, time + MINUTE, 1}});
        put(year, &(struct entry){ENTRY_EPISODE, id,
                                  .episode = {time, time + 10 * MINUTE, FINDING_LINK_DOWN,
                                              SEVERITY_WARNING, EITHER_END}});
    }
}

static void put_gauges(struct year *year, int link, int end, micros time)
{
    struct gauges gauges = gauges_unread(time, end);
    float swing = (float)sin((double)(time % DAY) / DAY * 2 * M_PI);
    /* Effective ratios lie between 1e-17 and 1e-13, as they may where links retransmit. */
    gauges.value[gauge_slot(GAUGE_RAW_RATIO, 0)] = 1e-8f * powf(2, noise(year));
    gauges.value[gauge_slot(GAUGE_EFFECTIVE_RATIO, 0)] =
        powf(10, (float)(link % 41) / 10 - 17 + noise(year) / 2);
    gauges.value[gauge_slot(GAUGE_SYMBOL_RATIO, 0)] = 0;
    for (int slot = SLOT_RX_POWER; slot < SLOT_TEMPERATURE; slot++)
        gauges.value[slot] = 1.5f + swing / 5 + noise(year) * 0.3f;
    if (link % FADING == 3 && end)
        gauges.value[SLOT_RX_POWER] -= (float)MAX(time - (year->end - 10 * DAY), 0) / (2 * DAY);
    gauges.value[SLOT_TEMPERATURE] = 55 + 3 * swing + noise(year);
    gauges.high[GAUGE_EFFECTIVE_RATIO] = 1e-11f;
    gauges.high[GAUGE_SYMBOL_RATIO] = 1e-14f;
    gauges.low[GAUGE_RX_POWER] = gauges.low[GAUGE_TX_POWER] = gauges.low[GAUGE_TEMPERATURE] = -6;
    gauges.high[GAUGE_RX_POWER] = gauges.high[GAUGE_TX_POWER] = 5;
    gauges.high[GAUGE_TEMPERATURE] = 75;
    put(year, &(struct entry){ENTRY_GAUGES, id_of(link), .gauges = gauges});
}

#define NOISY(column) ", " #column " + random() % 8"

/* An old day has only its means, and copying them with noise saves writing and deleting its hours.
 */
static void copy_means(struct year *year, int64_t day)
{
    // clang-format off
    database_run(&year->writer.database,
                 "INSERT INTO daily SELECT ?1, link, side, raw * (1 + random() % 100 / 1e3),"
                 " effective * (1 + random() % 100 / 1e3), symbol"
                 NOISY(rx1) NOISY(rx2) NOISY(rx3) NOISY(rx4) NOISY(tx1) NOISY(tx2) NOISY(tx3)
                 NOISY(tx4) NOISY(temperature) " FROM daily WHERE day = (SELECT min(day) FROM daily)",
                 SQL_VALUES(SQL_INTEGER(day)));
    // clang-format on
}

static bool write_day(struct year *year, micros first, micros day)
{
    bool has_hours = day == first || day + HOURS_KEPT_FOR + DAY > year->end;
    micros until = MIN(day + DAY, year->end);
    for (micros time = day; time < until; time += HOUR) {
        for (int link = 0; link < year->links; link++) {
            put_faults(year, link, time);
            for (int end = 0; has_hours && end < 2; end++)
                put_gauges(year, link, end, time);
        }
    }
    put(year, &(struct entry){ENTRY_WATCHED, .watched = {first, until}});
    if (!has_hours)
        copy_means(year, day / DAY);
    return history_writer_commit(&year->writer) && history_writer_prune(&year->writer);
}

int main(int count, char **arguments)
{
    if (count != 3) {
        fprintf(stderr, "Usage: history_year FOLDER PORTS\n");
        return EXIT_FAILURE;
    }
    struct year year = {.links = (int)strtol(arguments[2], NULL, 10) / 2, clock_wall(), 1};
    micros first = (year.end / DAY - DAYS) * DAY;
    bool is_written = history_writer_open(&year.writer, arguments[1]);
    for (int link = 0; is_written && link < year.links; link++)
        put_link(&year, link, first);
    for (micros day = first; is_written && day < year.end; day += DAY)
        is_written = write_day(&year, first, day);
    history_writer_close(&year.writer);
    if (!is_written)
        fprintf(stderr, "%s\n", year.writer.database.error.s);
    return is_written ? EXIT_SUCCESS : EXIT_FAILURE;
}
