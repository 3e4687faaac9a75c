#include "app/history/made_up_week.h"

#include "base/path_name.h"
#include "core/history/collect/collector.h"
#include "probe/demo/demo_transport.h"
#include "probe/demo/scenarios.h"
#include "probe/live/prober.h"
#include "store/history/reader.h"
#include "store/history/writer.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* Sweeps are far apart, so that the week passes in about a second. */
#define SWEEP_DELAY (10 * MINUTE)

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

/* The prober's time of day takes no argument, so this is not in `struct week`. */
static micros fake_clock;

static micros fake_wall(void)
{
    return fake_clock;
}

struct week {
    struct fabric *fabric;
    struct collector *collector;
};

static void accept_reading(void *context, const struct reading *reading)
{
    const struct week *week = context;
    collector_before_reading(week->collector, reading);
    fabric_apply(week->fabric, reading);
    collector_after_reading(week->collector, reading);
}

static void slow_down(struct attribute_spec specs[ATTRIBUTE_COUNT])
{
    for (int id = 0; id < ATTRIBUTE_COUNT; id++) {
        specs[id] = attribute_specs[id];
        micros period = specs[id].period;
        if (period != UNPOLLED && period != ONCE && period != BY_SWEEP)
            specs[id].period = MAX(period, DAY);
    }
}

static bool is_asked_to_stop(void)
{
    sigset_t pending;
    bool is_asked = false;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        is_asked |= sigismember(&pending, stop_signals[i]) == 1;
    return is_asked;
}

/* The clock leaps to whatever is due next. */
static bool probe_week(micros end, struct sink sink)
{
    struct attribute_spec specs[ATTRIBUTE_COUNT];
    slow_down(specs);
    struct probe_config config = {.engine = ENGINE_DEFAULTS,
                                  .delay = SWEEP_DELAY,
                                  .health = HEALTH_LINKS,
                                  .reads_modules_hourly = true,
                                  .attributes = specs,
                                  .wall = fake_wall};
    fake_clock = end - DEMO_WEEK - 10 * SECOND;
    struct model *model = model_new(fake_clock);
    build_week_at_its_start(model);
    struct transport *transport = demo_transport_new(model, &fake_clock);
    struct prober *prober = prober_new(transport, &config, sink);
    sink_put(&sink, &(struct reading){READING_ORIGIN, .origin = {ORIGIN_DEMO}});
    for (micros looked = 0; fake_clock < end && prober_run(prober);) {
        micros next = MIN(prober_next_deadline(prober), demo_transport_next_reply(transport));
        fake_clock = CLAMP(next, fake_clock, end);
        if (fake_clock - looked < HOUR)
            continue;
        looked = fake_clock;
        if (is_asked_to_stop())
            break;
    }
    prober_free(prober);
    transport->close(transport);
    return fake_clock == end;
}

static bool record_week(const char *folder, const struct policy *policy, micros end,
                        struct text *error)
{
    struct history_writer writer = {0};
    bool is_whole = false;
    if (history_writer_open(&writer, folder)) {
        struct policy own = *policy;
        own.subnets = NULL;
        struct week week = {fabric_new(&own)};
        week.collector = collector_new(week.fabric, history_writer_sink(&writer), false);
        week.fabric->event_sink = collector_event_sink(week.collector);
        is_whole = probe_week(end, (struct sink){accept_reading, &week});
        collector_close(week.collector);
        fabric_free(week.fabric);
    }
    bool is_kept = is_whole && history_writer_commit(&writer);
    if (writer.database.error.length)
        *error = writer.database.error;
    else if (!is_kept)
        fail_with(error, "the made-up week was cut short");
    history_writer_close(&writer);
    return is_kept;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path);
}

bool made_up_week_read(const struct policy *policy, const struct history_query *query,
                       struct history_records *records, struct text *error)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent)
        parent = P_tmpdir;
    struct path_name folder = path_name_of("%s/ibfabtop-week-XXXXXX", parent);
    /* A signal waits until the folder has been removed. */
    sigset_t blocked, before;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        sigaddset(&blocked, stop_signals[i]);
    sigprocmask(SIG_BLOCK, &blocked, &before);
    bool is_read = false;
    if (mkdtemp(folder.s)) {
        is_read = record_week(folder.s, policy, query->until, error) &&
                  history_read(folder.s, query->since, query->until, records, error);
        nftw(folder.s, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    } else {
        fail_with(error, "the made-up week needs a folder in %s: %s", parent, strerror(errno));
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    records->is_made_up = true;
    return is_read;
}
