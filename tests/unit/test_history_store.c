/* From what happens on a modelled fabric, through history.db, to the records that are read back. */
#include "app/forget.h"
#include "core/history/assessment.h"
#include "store/history/backlog.h"
#include "store/history/reader.h"
#include "store/history/schema.h"
#include "store/history/writer.h"
#include "store/recording/archive.h"
#include "support/rig.h"
#include "support/unit.h"

#include <sys/stat.h>
#include <unistd.h>

#define MIDNIGHT (1798070400 * SECOND)
#define YEAR (365 * DAY)

static struct text folder;
static struct history_writer writer;
static struct collector *collector;
static struct event_sink recording;
static struct history_records records;
static micros clock_error;
static bool is_killed;

static void write_entry(void *context, const struct entry *entry)
{
    struct entry_sink sink = history_writer_sink(&writer);
    if (is_killed)
        return;
    sink.accept(sink.context, entry);
    if (entry->kind == ENTRY_END)
        assert_true(history_writer_commit(&writer));
}

static void before_reading(void *context, const struct reading *reading)
{
    collector_before_reading(collector, reading);
}

static void after_reading(void *context, const struct reading *reading)
{
    collector_after_reading(collector, reading);
}

static void accept_event(void *context, const struct event *event, const struct finding *finding)
{
    struct event_sink sink = collector_event_sink(collector);
    recording.accept(recording.context, event, finding);
    sink.accept(sink.context, event, finding);
}

static micros (*true_wall)(void);

static micros wrong_wall(void)
{
    return true_wall() + clock_error;
}

static void start(struct rig *rig)
{
    rig->early_tap = rig->tap = (struct sink){0};
    rig_start_recorder(rig, folder.s, MIDNIGHT + rig->clock);
    true_wall = rig->config.wall;
    rig->config.wall = wrong_wall;
    is_killed = false;
    assert_true(history_writer_open(&writer, folder.s));
    collector = collector_new(rig->fabric, (struct entry_sink){write_entry}, false);
    assert_true(history_read_last_state(&writer.database, collector_restoring_sink(collector)));
    recording = rig->fabric->event_sink;
    rig->fabric->event_sink = (struct event_sink){accept_event};
    rig->early_tap = (struct sink){before_reading};
    rig->tap = (struct sink){after_reading};
}

static void stop(struct rig *rig)
{
    rig_stop_recorder(rig);
    collector_close(collector);
    collector = NULL;
    history_writer_close(&writer);
}

static struct rig *begin(struct rig *rig, micros delay)
{
    folder = scratch_folder();
    rig->config.health = HEALTH_LINKS;
    rig->config.reads_modules_hourly = true;
    rig->config.delay = delay;
    start(rig);
    rig_run(rig, to_seconds(3 * delay));
    return rig;
}

static struct rig *begin_tree(micros delay)
{
    clock_error = 0;
    return begin(rig_tree(2, 2, 2), delay);
}

static void read_until(micros until)
{
    struct text error;
    history_records_release(&records);
    if (!history_read(folder.s, 0, until, &records, &error))
        fail_msg("%s", error.s);
}

static void stop_and_read(struct rig *rig)
{
    stop(rig);
    read_until(MIDNIGHT + rig->clock);
}

static void finish(struct rig *rig)
{
    history_records_release(&records);
    if (rig)
        rig_free(rig);
    scratch_folder_remove(folder.s);
}

static void remove_recordings(void)
{
    segment_list segments = {0};
    archive_list(folder.s, &segments);
    FOR_EACH (segment, &segments)
        unlink(segment_path(folder.s, segment).s);
    free(segments.items);
}

static const struct link_records *link_called(const char *label)
{
    FOR_EACH (link, &records.links)
        if (!link->retired &&
            (!strcmp(link->ends[0].label, label) || !strcmp(link->ends[1].label, label)))
            return link;
    fail_msg("no link ends at %s", label);
    abort();
}

static unsigned outages_of(const struct link_records *link, enum outage_cause cause)
{
    unsigned count = 0;
    FOR_EACH (outage, &link->outages)
        count += outage->cause == cause ? outage->count : 0;
    return count;
}

static uint64_t errors_of(const struct link_records *link)
{
    uint64_t count = 0;
    FOR_EACH (errors, &link->errors)
        count += errors->count;
    return count;
}

static double watched_seconds(void)
{
    micros sum = 0;
    FOR_EACH (stretch, &records.watched)
        sum += stretch->until - stretch->since;
    return to_seconds(sum);
}

static void pull_for(struct rig *rig, struct model_port *port, double seconds)
{
    model_plug(port, false);
    rig_run(rig, seconds);
    model_plug(port, true);
}

static void take_in_backlog(struct rig *rig, bool is_cut_short)
{
    assert_true(history_writer_open(&writer, folder.s));
    writer.is_of_past = true;
    struct backlog *backlog =
        backlog_open(folder.s, &rig->policy, NULL, (struct entry_sink){write_entry});
    assert_non_null(backlog);
    while (backlog_continue(backlog))
        continue;
    backlog_close(backlog);
    history_writer_close(&writer);
    if (!is_cut_short)
        backlog_remove(folder.s);
}

TEST(a_drop_that_both_ends_count_is_one_and_has_its_length)
{
    struct rig *rig = begin_tree(SECOND);
    pull_for(rig, rig_port(rig, "leaf2", 21), 20);
    rig_run(rig, 30);
    model_train(rig_port(rig, "leaf2", 21));
    rig_port(rig, "leaf2", 21)->errors[SYMBOL_ERRORS] += 700;
    rig_port(rig, "spine1", 2)->errors[RCV_ERRORS] += 3;
    rig_run(rig, 10);
    stop_and_read(rig);
    const struct link_records *link = link_called("leaf2/21");
    assert_int_equal(records.links.count, 8);
    assert_int_equal(outages_of(link, OUTAGE_DROP), 2);
    assert_near(to_seconds(link->outages.items[0].until - link->outages.items[0].since), 20, 0.15);
    assert_int_equal(errors_of(link), 703);
    finding_set open = 0;
    FOR_EACH (episode, &link->episodes)
        open |= episode->until == NEVER ? FINDING_BIT(episode->kind) : 0;
    assert_int_equal(open, KIND(LINK_FLAP) | KIND(PHYSICAL_ERRORS));
    assert_int_equal(link_called("leaf2/22")->outages.count, 0);
    assert_string_equal(link_called("h3 mlx5_0")->ends[0].host, "h3");
    assert_near(watched_seconds(), 62, 0.03);
    finish(rig);
}

static void restart_somehow(struct rig *rig, uint64_t *seed)
{
    is_killed = random_below(seed, 2);
    stop(rig);
    if (random_below(seed, 2))
        remove_recordings();
}

/* Faults come while it runs and while it does not, and it may be killed or lose its recordings. */
TEST(counts_are_exact_across_any_restarts)
{
    for (uint64_t story = 1; story <= 8; story++) {
        struct rig *rig = begin_tree(SECOND);
        struct model_port *ports[] = {rig_port(rig, "leaf2", 21), rig_port(rig, "h4", 1)};
        uint64_t seed = story, drops[2] = {0}, errors[2] = {0};
        for (int step = 0; step < 40; step++) {
            size_t which = random_below(&seed, 2);
            struct model_port *port = ports[which];
            uint64_t choice = random_below(&seed, 6), count = 1 + random_below(&seed, 500);
            if (choice == 0 && collector) {
                restart_somehow(rig, &seed);
            } else if (choice <= 1 && !collector) {
                start(rig);
            } else if (choice == 2) {
                drops[which] += model_is_up(port);
                model_plug(port, !model_is_up(port));
            } else if (choice == 3 && model_is_up(port)) {
                drops[which]++;
                model_train(port);
            } else if (model_is_up(port)) {
                (count % 2 ? port : port->peer)->errors[SYMBOL_ERRORS] += count;
                errors[which] += count;
            }
            (collector ? rig_run : rig_wait)(rig, 8);
        }
        if (!collector)
            start(rig);
        model_plug(ports[0], true);
        model_plug(ports[1], true);
        rig_run(rig, 10);
        stop_and_read(rig);
        const struct link_records *links[] = {link_called("leaf2/21"), link_called("h4 mlx5_0")};
        for (size_t which = 0; which < 2; which++) {
            if (outages_of(links[which], OUTAGE_DROP) != drops[which] ||
                errors_of(links[which]) != errors[which])
                fail_msg("story %d, link %zu: %u of %d drops, %d of %d errors", (int)story, which,
                         outages_of(links[which], OUTAGE_DROP), (int)drops[which],
                         (int)errors_of(links[which]), (int)errors[which]);
            FOR_EACH (outage, &links[which]->outages)
                assert_true(outage->until != NEVER);
        }
        assert_int_equal(records.links.count, 8);
        finish(rig);
    }
}

TEST(a_cleared_counter_is_no_fault_and_hides_none)
{
    struct rig *rig = begin_tree(SECOND);
    struct model_port *port = rig_port(rig, "leaf2", 21);
    port->errors[SYMBOL_ERRORS] += 100;
    model_train(port);
    rig_run(rig, 10);
    model_clear(port, ALL_COUNTERS, ALL_COUNTERS);
    rig_run(rig, 5);
    stop(rig);
    remove_recordings();
    port->errors[SYMBOL_ERRORS] += 150;
    rig_wait(rig, 100);
    start(rig);
    rig_run(rig, 5);
    stop_and_read(rig);
    assert_int_equal(errors_of(link_called("leaf2/21")), 250);
    assert_int_equal(link_called("leaf2/21")->outages.count, 1);
    assert_int_equal(records.watched.count, 2);
    finish(rig);
}

static void set_host(struct rig *rig, const char *host, bool is_on)
{
    for (int rail = 0; rail < 2; rail++) {
        struct text name = text_of("%s mlx5_%d", host, rail);
        if (is_on)
            model_clear(rig_port(rig, name.s, 1), ALL_COUNTERS, ALL_COUNTERS);
        model_plug(rig_port(rig, name.s, 1), is_on);
    }
}

TEST(a_reboot_is_no_drop_whether_or_not_it_was_watched)
{
    clock_error = 0;
    struct rig *rig = begin(rig_rails(4, 2), 10 * SECOND);
    rig_run(rig, 600);
    set_host(rig, "gpu2", false);
    rig_run(rig, 200);
    set_host(rig, "gpu2", true);
    rig_run(rig, 200);
    stop(rig);
    remove_recordings();
    set_host(rig, "gpu3", false);
    rig_wait(rig, 200);
    set_host(rig, "gpu3", true);
    rig_wait(rig, 2);
    start(rig);
    rig_run(rig, 30);
    stop_and_read(rig);
    assert_int_equal(records.reboots.count, 2);
    assert_string_equal(records.reboots.items[0].host, "gpu2");
    assert_string_equal(records.reboots.items[1].host, "gpu3");
    FOR_EACH (link, &records.links)
        assert_int_equal(outages_of(link, OUTAGE_DROP), 0);
    assert_int_equal(outages_of(link_called("gpu3 mlx5_1"), OUTAGE_REBOOT), 1);
    finish(rig);
}

TEST(a_lost_switch_takes_its_hosts_links_down_and_reboots_no_host)
{
    struct rig *rig = begin_tree(5 * SECOND);
    struct model_node *leaf = rig_node(rig, "leaf2");
    rig_run(rig, 600);
    rig_plug_all(leaf, false);
    rig_run(rig, 300);
    read_until(MIDNIGHT + rig->clock);
    assert_int_equal(link_called("h4 mlx5_0")->outages.count, 1);
    assert_true(link_called("h4 mlx5_0")->outages.items->until == NEVER);
    for (int number = 1; number <= leaf->identity.info.port_count; number++)
        model_clear(&leaf->ports[number], ALL_COUNTERS, ALL_COUNTERS);
    rig_plug_all(leaf, true);
    rig_run(rig, 60);
    stop_and_read(rig);
    const struct link_records *link = link_called("h4 mlx5_0");
    assert_int_equal(link->outages.count, 1);
    assert_int_equal(outages_of(link, OUTAGE_REBOOT), 1);
    assert_near(to_seconds(link->outages.items->until - link->outages.items->since), 300, 0.1);
    assert_int_equal(outages_of(link_called("leaf2/21"), OUTAGE_REBOOT), 1);
    assert_int_equal(records.reboots.count, 0);
    finish(rig);
}

TEST(a_pass_is_noted_and_a_forgotten_link_is_retired)
{
    struct rig *rig = begin_tree(SECOND);
    struct port_key host = port_key(port_called(rig->fabric, "h4 mlx5_0"));
    const struct port *trunk = port_called(rig->fabric, "leaf2/21");
    struct sink sink = resumer_sink(rig->resumer);
    model_plug(rig_port(rig, "h4", 1), false);
    rig_run(rig, 5);
    sink_put(&sink, &(struct reading){READING_FORGET, rig->clock, host});
    sink_put(&sink, &(struct reading){READING_VERIFIED, rig->clock, port_key(trunk),
                                      .verified.peer = port_key(trunk->peer)});
    rig_run(rig, 5);
    stop_and_read(rig);
    assert_int_equal(link_called("leaf2/21")->passes.count, 1);
    size_t retired = 0;
    FOR_EACH (link, &records.links) {
        retired += link->retired != 0;
        FOR_EACH (outage, &link->outages)
            assert_true(outage->until != NEVER);
    }
    assert_int_equal(retired, 1);
    finish(rig);
}

TEST(a_new_cable_is_read_as_its_link_comes_back)
{
    struct rig *rig = begin_tree(5 * SECOND);
    struct model_port *port = rig_port(rig, "leaf2", 21);
    port->serial = port->peer->serial = "OLD";
    rig_run(rig, 100);
    pull_for(rig, port, 60);
    port->serial = port->peer->serial = "NEW";
    rig_run(rig, 30);
    stop_and_read(rig);
    const struct link_records *link = link_called("leaf2/21");
    assert_int_equal(link->cables.count, 4);
    assert_string_equal(link->cables.items[1].serial, "OLD");
    assert_string_equal(link->cables.items[2].serial, "NEW");
    assert_int_equal(outages_of(link, OUTAGE_RECABLED), 1);
    assert_int_equal(outages_of(link, OUTAGE_DROP), 0);
    finish(rig);
}

TEST(a_host_that_moves_leaves_no_link_down)
{
    struct rig *rig = begin_tree(SECOND);
    struct model_port *host = rig_port(rig, "h4", 1);
    model_plug(host, false);
    rig_run(rig, 10);
    host->peer->peer = NULL;
    model_cable(host, rig_port(rig, "leaf2", 9));
    model_plug(host, true);
    rig_run(rig, 20);
    stop_and_read(rig);
    assert_int_equal(records.links.count, 9);
    assert_ptr_equal(link_called("h4 mlx5_0"), link_called("leaf2/9"));
    FOR_EACH (link, &records.links) {
        assert_int_equal(outages_of(link, OUTAGE_DROP), 0);
        FOR_EACH (outage, &link->outages)
            assert_true(outage->until != NEVER);
    }
    finish(rig);
}

static unsigned serials_read;

static void count_serials(void *context, const struct reading *reading)
{
    serials_read += reading->kind == READING_ATTRIBUTE && reading->attribute.id == CABLE_SERIAL;
    after_reading(context, reading);
}

static const struct gauge_series *series_of(const struct link_records *link, enum gauge gauge,
                                            int end, int lane)
{
    FOR_EACH (series, &link->series)
        if (series->gauge == gauge && series->end == end && series->lane == lane)
            return series;
    fail_msg("there is no series of gauge %d", gauge);
    abort();
}

TEST(modules_and_ratios_are_read_once_an_hour_from_the_first_minute_on)
{
    struct rig *rig = begin_tree(10 * SECOND);
    rig->tap.accept = count_serials;
    serials_read = 0;
    rig_run(rig, 25);
    assert_int_equal(serials_read, 0);
    rig_run(rig, 30);
    assert_int_equal(serials_read, 16);
    rig_run(rig, 2 * 3600);
    assert_int_equal(serials_read, 3 * 16);
    rig_port(rig, "leaf2", 21)->cable_fault = (struct cable_fault){
        rig->clock, .effective_ber = 1e-12f, .fading_lane = 2, .lost_decibels = 3};
    rig_run(rig, 2 * 3600);
    stop_and_read(rig);
    const struct link_records *link = link_called("leaf2/21");
    int end = !strcmp(link->ends[1].label, "leaf2/21");
    const struct gauge_series *light = series_of(link, GAUGE_RX_POWER, end, 1);
    assert_int_equal(light->samples.count, 5);
    assert_near(light->samples.items[0].value - light->samples.items[4].value, 3, 0.1);
    assert_true(light->low < light->samples.items[4].value && light->high > 0);
    const struct gauge_series *ratio = series_of(link, GAUGE_EFFECTIVE_RATIO, end, 0);
    assert_true(ratio->samples.items[0].value == 0);
    assert_near(ratio->samples.items[ratio->samples.count - 1].value, 1e-12, 0.05);
    finish(rig);
}

TEST(an_xdr_cable_is_one_link_and_drops_once)
{
    clock_error = 0;
    struct rig *rig = begin(rig_scenario("xdr"), SECOND);
    rig->model->step = NULL;
    struct model_node *host = rig_node(rig, "gpu08");
    for (int pull = 0; pull < 3; pull++) {
        if (pull == 2)
            stop(rig);
        rig_plug_all(host, false);
        (collector ? rig_run : rig_wait)(rig, 10);
        rig_plug_all(host, true);
        (collector ? rig_run : rig_wait)(rig, 10);
    }
    remove_recordings();
    start(rig);
    rig_run(rig, 5);
    model_train(&host->ports[2]);
    host->ports[3].errors[SYMBOL_ERRORS] += 40;
    host->ports[4].errors[SYMBOL_ERRORS] += 2;
    rig_run(rig, 10);
    stop_and_read(rig);
    size_t links = 0;
    FOR_EACH (link, &records.links)
        links += !strcmp(link->ends[0].name, host->description) ||
                 !strcmp(link->ends[1].name, host->description);
    assert_int_equal(links, 1);
    assert_int_equal(outages_of(link_called(host->description), OUTAGE_DROP), 4);
    assert_int_equal(errors_of(link_called(host->description)), 42);
    finish(rig);
}

TEST(a_silenced_finding_leaves_no_episode)
{
    struct rig *rig = begin_tree(SECOND);
    struct silence silence = {{.what = "*"}, NEVER};
    silence_list silences = {&silence, 1};
    rig->policy.silences = &silences;
    rig_port(rig, "leaf2", 21)->errors[SYMBOL_ERRORS] += 700;
    rig_run(rig, 5);
    stop_and_read(rig);
    assert_int_equal(link_called("leaf2/21")->episodes.count, 0);
    assert_int_equal(errors_of(link_called("leaf2/21")), 700);
    finish(rig);
}

TEST(what_a_wrong_clock_has_dated_is_dated_anew)
{
    static const micros errors[] = {YEAR, -YEAR, 2 * HOUR, -50 * YEAR};
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        clock_error = errors[i];
        struct rig *rig = begin(rig_tree(2, 2, 2), SECOND);
        struct model_port *port = rig_port(rig, "leaf2", 21);
        micros pulled = MIDNIGHT + rig->clock;
        port->errors[SYMBOL_ERRORS] += 100;
        model_plug(port, false);
        rig_run(rig, 40);
        clock_error = 0;
        rig_run(rig, 10);
        model_plug(port, true);
        port->errors[SYMBOL_ERRORS] += 100;
        rig_run(rig, 10);
        stop_and_read(rig);
        const struct link_records *link = link_called("leaf2/21");
        assert_int_equal(link->outages.count, 1);
        assert_in_range(link->outages.items->since, pulled, pulled + 2 * SECOND);
        assert_near(to_seconds(link->outages.items->until - link->outages.items->since), 50, 0.1);
        assert_int_equal(errors_of(link), 200);
        assert_int_equal(records.watched.count, 1);
        assert_near(watched_seconds(), 62, 0.03);
        finish(rig);
    }
}

/* Where hard links cannot be made, a backlog has symbolic ones. */
TEST(a_backlog_of_symbolic_links_is_taken_in_and_removed)
{
    struct rig *rig = begin_tree(SECOND);
    struct path_name backlog = path_name_of("%s/.history-backlog", folder.s);
    segment_list segments = {0};
    pull_for(rig, rig_port(rig, "leaf2", 21), 5);
    rig_run(rig, 10);
    stop(rig);
    database_remove(folder.s);
    assert_true(archive_list(folder.s, &segments) && mkdir(backlog.s, 0777) == 0);
    VECTOR_ADD(&segments, (struct segment){MIDNIGHT - DAY}); /* This one has been pruned. */
    FOR_EACH (segment, &segments)
        assert_int_equal(symlink(segment_path("..", segment).s, segment_path(backlog.s, segment).s),
                         0);
    free(segments.items);
    take_in_backlog(rig, false);
    assert_int_equal(access(backlog.s, F_OK), -1);
    assert_int_equal(access(path_name_of("%s.done", backlog.s).s, F_OK), -1);
    assert_true(history_read(folder.s, 0, MIDNIGHT + DAY, &records, &(struct text){0}));
    assert_int_equal(outages_of(link_called("leaf2/21"), OUTAGE_DROP), 1);
    finish(rig);
}

/* The recorder has gone on meanwhile, and the backlog is begun twice, as after a kill. */
TEST(old_recordings_are_counted_once_and_undo_nothing_newer)
{
    struct rig *rig = begin_tree(SECOND);
    struct model_port *port = rig_port(rig, "leaf2", 21);
    for (int run = 0; run < 2; run++) {
        pull_for(rig, port, 5);
        rig_run(rig, 10);
        port->errors[SYMBOL_ERRORS] += 100;
        model_plug(rig_port(rig, "h4", 1), false);
        rig_run(rig, 70);
        stop(rig);
        model_train(port);
        port->errors[SYMBOL_ERRORS] += 10;
        rig_wait(rig, 100);
        database_remove(folder.s);
        start(rig);
        if (run)
            assert_true(backlog_make(folder.s, &(struct text){0}));
        rig_run(rig, 10);
    }
    stop(rig);
    remove_recordings();
    take_in_backlog(rig, true);
    take_in_backlog(rig, false);
    read_until(MIDNIGHT + rig->clock);
    const struct link_records *link = link_called("leaf2/21"), *gone = link_called("h4 mlx5_0");
    assert_int_equal(outages_of(link, OUTAGE_DROP), 4);
    assert_int_equal(errors_of(link), 220);
    assert_int_equal(link->cables.count, 2);
    assert_int_equal(outages_of(gone, OUTAGE_DROP), 1);
    assert_true(gone->outages.items[gone->outages.count - 1].until == NEVER);
    assert_int_equal(gone->episodes.count, 1);
    assert_true(gone->episodes.items->until == NEVER);
    assert_int_equal(records.watched.count, 3);
    finish(rig);
}

/* One link has had an error and a reading on each day that was watched. */
static void write_days(int days)
{
    struct link_id id = {{{1, 1}, {2, 1}}};
    struct entry link = {ENTRY_LINK, id,
                         .description = {1, {{{1, 1}, "a", "a/1"}, {{2, 1}, "b", "b/1"}}}};
    folder = scratch_folder();
    is_killed = false;
    assert_true(history_writer_open(&writer, folder.s));
    write_entry(NULL, &(struct entry){ENTRY_WATCHED, .watched = {MIDNIGHT - days * DAY, MIDNIGHT}});
    write_entry(NULL, &link);
    for (micros time = MIDNIGHT - days * DAY; time < MIDNIGHT; time += DAY) {
        write_entry(NULL, &(struct entry){ENTRY_ERRORS, id, .errors = {time, time, 1}});
        for (int hour = 1; hour <= 2; hour++) {
            struct entry light = {ENTRY_GAUGES, id, .gauges = gauges_unread(time + hour * HOUR, 1)};
            light.gauges.value[gauge_slot(GAUGE_RX_POWER, 2)] = hour == 1 ? 1 : 1.5f;
            light.gauges.low[GAUGE_RX_POWER] = -6;
            light.gauges.high[GAUGE_RX_POWER] = 5;
            write_entry(NULL, &light);
        }
    }
    write_entry(NULL, &(struct entry){ENTRY_END});
    history_writer_close(&writer);
}

static int64_t count_after_pruning(micros now, const char *sql)
{
    assert_true(history_writer_open(&writer, folder.s));
    is_killed = false;
    write_entry(NULL, &(struct entry){ENTRY_WATCHED, .watched = {now, now}});
    write_entry(NULL, &(struct entry){ENTRY_END});
    assert_true(history_writer_prune(&writer));
    int64_t count = database_integer(&writer.database, sql, NULL, 0);
    history_writer_close(&writer);
    return count;
}

TEST(four_hundred_days_are_kept_whatever_the_clock_says)
{
    write_days(450);
    assert_int_equal(count_after_pruning(MIDNIGHT - 10 * YEAR, "SELECT count(*) FROM errors"), 450);
    assert_int_equal(count_after_pruning(MIDNIGHT + 10 * YEAR, "SELECT count(*) FROM errors"), 400);
    assert_int_equal(count_after_pruning(MIDNIGHT, "SELECT count(*) FROM daily"), 400);
    assert_int_equal(count_after_pruning(MIDNIGHT, "SELECT count(*) FROM hourly"), 2 * 14);
    read_until(MIDNIGHT);
    const struct gauge_series *light = series_of(link_called("b/1"), GAUGE_RX_POWER, 1, 2);
    assert_true(light->low == -6 && light->high == 5);
    assert_true(light->samples.items[0].value == 1.25f);
    assert_true(light->samples.items[light->samples.count - 1].value == 1.5f);
    for (size_t i = 1; i < light->samples.count; i++)
        assert_true(light->samples.items[i - 1].time < light->samples.items[i].time);
    finish(NULL);
}

TEST(an_edited_database_gives_clean_records)
{
    write_days(2);
    assert_true(history_writer_open(&writer, folder.s));
    assert_int_equal(
        sqlite3_exec(writer.database.connection,
                     "UPDATE ends SET label = 'a' || char(27) || '[2J', side = side * 7;"
                     "INSERT INTO episodes VALUES (-5, 1, 9, 'no such kind', NULL, 'error'),"
                     " (9e18, 1, -9, 'link_down', 3, ''), (1, 77, 0, 'link_down', NULL, 'error');"
                     "INSERT INTO outages VALUES ('x', 1, NULL, -3, 'why');"
                     "UPDATE daily SET rx3 = 1e300",
                     NULL, NULL, NULL),
        SQLITE_OK);
    history_writer_close(&writer);
    read_until(MIDNIGHT);
    const struct link_records *link = link_called("a?[2J");
    assert_int_equal(link->episodes.count, 1);
    assert_int_equal(link->episodes.items->end, EITHER_END);
    assert_true(link->episodes.items->since <= link->episodes.items->until);
    assert_int_equal(link->outages.items->count, 0);
    assert_int_equal(link->series.count, 0);
    finish(NULL);
}

/* Gives the hosts that have a row, each with the first letter of its action. */
static struct text listed_hosts(struct rig *rig)
{
    struct history_query query = {MIDNIGHT - DAY, MIDNIGHT + rig->clock};
    struct assessment assessment;
    struct text hosts = {0};
    read_until(query.until);
    history_assess(&assessment, &records, 1, &query);
    FOR_EACH (row, &assessment.hosts)
        text_join(&hosts, " ",
                  text_of("%s:%s", row->name, row->action == HOST_DRAIN ? "drain" : "other").s);
    assessment_release(&assessment);
    return hosts;
}

static bool forget(struct rig *rig, const char *what)
{
    struct config config = {.policy = rig->policy, .forget = what, .record.folder = folder.s};
    return forget_in_folder(&config, &(struct text){0});
}

TEST(what_only_the_history_knows_stays_down_until_it_is_forgotten)
{
    for (int was_watched = 0; was_watched < 2; was_watched++) {
        clock_error = 0;
        struct rig *rig = begin(rig_tree(3, 2, 2), 5 * SECOND);
        if (!was_watched)
            stop(rig);
        rig_plug_all(rig_node(rig, "leaf2"), false);
        (was_watched ? rig_run : rig_wait)(rig, 60);
        if (was_watched)
            stop(rig);
        remove_recordings();
        start(rig);
        rig_run(rig, 60);
        assert_string_equal(listed_hosts(rig).s, "h3:drain h4:drain");
        assert_false(forget(rig, "h1"));
        assert_true(forget(rig, "h3"));
        rig_run(rig, 20);
        assert_string_equal(listed_hosts(rig).s, "h4:drain");
        stop(rig);
        remove_recordings();
        assert_true(forget(rig, "leaf2"));
        start(rig);
        rig_run(rig, 20);
        assert_string_equal(listed_hosts(rig).s, "");
        FOR_EACH (link, &records.links)
            FOR_EACH (outage, &link->outages)
                assert_true(link->retired && outage->until != NEVER);
        rig_plug_all(rig_node(rig, "leaf2"), true);
        rig_run(rig, 30);
        stop_and_read(rig);
        assert_int_equal(link_called("h3 mlx5_0")->retired, 0);
        finish(rig);
    }
}

TEST(link_training_after_a_reboot_is_no_fault)
{
    for (int variant = 0; variant < 4; variant++) {
        bool is_watched = variant & 1, drops_again = variant & 2;
        struct rig *rig = begin_tree(10 * SECOND);
        struct model_port *port = rig_port(rig, "h4", 1);
        void (*pass)(struct rig *, double) = is_watched ? rig_run : rig_wait;
        rig_run(rig, 600);
        if (!is_watched)
            stop(rig);
        model_plug(port, false);
        pass(rig, 200);
        model_clear(port, ALL_COUNTERS, ALL_COUNTERS);
        model_plug(port, true);
        port->peer->errors[SYMBOL_ERRORS] += 500;
        pass(rig, 30);
        if (drops_again)
            model_train(port);
        if (!is_watched)
            start(rig);
        rig_run(rig, 30);
        assert_string_equal(listed_hosts(rig).s, "");
        rig_run(rig, 700);
        port->peer->errors[SYMBOL_ERRORS]++;
        rig_run(rig, 40);
        assert_string_equal(listed_hosts(rig).s, "");
        assert_int_equal(errors_of(link_called("h4 mlx5_0")), 501);
        model_train(port);
        rig_run(rig, 40);
        assert_string_equal(listed_hosts(rig).s, "h4:drain");
        stop(rig);
        finish(rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_drop_that_both_ends_count_is_one_and_has_its_length),
        cmocka_unit_test(counts_are_exact_across_any_restarts),
        cmocka_unit_test(a_cleared_counter_is_no_fault_and_hides_none),
        cmocka_unit_test(a_reboot_is_no_drop_whether_or_not_it_was_watched),
        cmocka_unit_test(a_lost_switch_takes_its_hosts_links_down_and_reboots_no_host),
        cmocka_unit_test(a_pass_is_noted_and_a_forgotten_link_is_retired),
        cmocka_unit_test(a_new_cable_is_read_as_its_link_comes_back),
        cmocka_unit_test(a_host_that_moves_leaves_no_link_down),
        cmocka_unit_test(modules_and_ratios_are_read_once_an_hour_from_the_first_minute_on),
        cmocka_unit_test(an_xdr_cable_is_one_link_and_drops_once),
        cmocka_unit_test(a_silenced_finding_leaves_no_episode),
        cmocka_unit_test(what_a_wrong_clock_has_dated_is_dated_anew),
        cmocka_unit_test(a_backlog_of_symbolic_links_is_taken_in_and_removed),
        cmocka_unit_test(old_recordings_are_counted_once_and_undo_nothing_newer),
        cmocka_unit_test(four_hundred_days_are_kept_whatever_the_clock_says),
        cmocka_unit_test(an_edited_database_gives_clean_records),
        cmocka_unit_test(what_only_the_history_knows_stays_down_until_it_is_forgotten),
        cmocka_unit_test(link_training_after_a_reboot_is_no_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
