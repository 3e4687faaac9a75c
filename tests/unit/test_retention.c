/* A recorder that is left alone: wrong clocks, full disks and deleted files cost it no history. */
#include "store/recording/archive_reader.h"
#include "store/recording/archive_writer.h"
#include "support/unit.h"

#include <ftw.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define MIDNIGHT (1798070400 * SECOND)
#define YEAR (365 * DAY)
#define PERIOD (30 * SECOND)

/* The disk that the recorder is told of. It holds the test's folder, and another program's files.
 */
static struct {
    struct text root;
    uint64_t size, others, ours;
} disk;

static int add_size(const char *path, const struct stat *status, int type, struct FTW *place)
{
    disk.ours += type == FTW_F ? status->st_size : 0;
    return 0;
}

static uint64_t bytes_recorded(void)
{
    disk.ours = 0;
    nftw(disk.root.s, add_size, 4, FTW_PHYS);
    return disk.ours;
}

/* This takes the place of libc's. */
int statvfs(const char *path, struct statvfs *status)
{
    uint64_t left = disk.size ? disk.size - MIN(disk.others + bytes_recorded(), disk.size) : 0;
    *status = (struct statvfs){.f_frsize = 1, .f_blocks = disk.size};
    status->f_bfree = status->f_bavail = left;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    return remove(path);
}

static int set_up(void **state)
{
    memset(&disk, 0, sizeof disk);
    disk.root = scratch_folder();
    return 0;
}

static int tear_down(void **state)
{
    return nftw(disk.root.s, remove_entry, 4, FTW_PHYS | FTW_DEPTH);
}

struct service {
    struct policy policy;
    struct fabric *fabric;
    struct archive_writer *writer;
    micros smoothed, wall;
    int ports;
    uint64_t seed;
    struct text message; /* all that the recorder has said */
};

static void take(struct service *service, const struct reading *reading)
{
    struct text message;
    if (archive_writer_add(service->writer, reading, &message))
        text_join(&service->message, " ", message.s);
    fabric_apply(service->fabric, reading);
    if (archive_writer_follow_up(service->writer, reading, service->fabric, &message))
        text_join(&service->message, " ", message.s);
}

static struct service *start_with(struct archive_writer_request request, micros wall)
{
    struct service *service = NEW(struct service);
    *service =
        (struct service){policy_default(), .smoothed = HOUR, .wall = wall, .ports = 4, .seed = 1};
    service->fabric = fabric_new(&service->policy);
    service->writer = archive_writer_open(&request, wall, &service->message);
    assert_non_null(service->writer);
    service->fabric->event_sink = archive_writer_event_sink(service->writer);
    take(service, &(struct reading){.kind = READING_ORIGIN});
    return service;
}

static struct service *start(struct retention_limits limits, micros wall)
{
    return start_with((struct archive_writer_request){.folder = disk.root.s, .limits = limits},
                      wall);
}

static void run(struct service *service, micros span)
{
    for (micros end = service->smoothed + span; service->smoothed < end;) {
        service->smoothed += PERIOD;
        service->wall += PERIOD;
        for (int port = 1; port <= service->ports; port++) {
            struct reading sample = {READING_COUNTERS, service->smoothed, {1, port}};
            sample.counters.wide.present = COUNTER_BIT(XMIT_DATA);
            sample.counters.wide.value[XMIT_DATA] =
                service->smoothed * 1000 + random_below(&service->seed, PERIOD * 1000);
            take(service, &sample);
        }
        take(service, &(struct reading){READING_SWEEP, service->smoothed,
                                        .sweep = {service->wall, .delay = PERIOD}});
    }
}

/* It gives the time of day. */
static micros stop(struct service *service)
{
    micros wall = service->wall;
    archive_writer_close(service->writer);
    fabric_free(service->fabric);
    policy_release(&service->policy);
    free(service);
    return wall;
}

static micros record(struct retention_limits limits, micros wall, micros span)
{
    struct service *service = start(limits, wall);
    run(service, span);
    return stop(service);
}

typedef VECTOR(micros) time_list;

/* The time of each sweep, as a replay from the start meets them. The caller frees the list. */
static time_list replay(const char *path)
{
    time_list sweeps = {0};
    struct archive_reader archive;
    assert_true(archive_reader_open(&archive, path, false, &(struct text){0}));
    for (struct reading reading; archive_reader_next(&archive, &reading);)
        if (reading.kind == READING_SWEEP)
            VECTOR_ADD(&sweeps, reading.sweep.wall);
    assert_string_equal(archive.warning.s, "");
    archive_reader_close(&archive);
    return sweeps;
}

static micros time_held(const char *path)
{
    time_list sweeps = replay(path);
    free(sweeps.items);
    return (micros)sweeps.count * PERIOD;
}

static const char *newest_event(const struct service *service)
{
    return events_get(service->fabric->events, 0)->text;
}

TEST(a_clock_that_is_wrong_for_a_while_deletes_nothing_and_is_logged)
{
    struct retention_limits limits = {6 * HOUR};
    struct service *service = start(limits, MIDNIGHT);
    run(service, 3 * HOUR);
    service->wall += YEAR;
    run(service, MINUTE);
    assert_string_equal(newest_event(service), "The host's clock was set forward by 8760 h.");
    service->wall -= YEAR;
    run(service, 2 * HOUR);
    assert_string_equal(newest_event(service), "The host's clock was set back by 8760 h.");
    assert_int_equal(time_held(disk.root.s), 5 * HOUR + MINUTE);
    /* Files go on rotating and expiring. */
    run(service, 9 * HOUR);
    stop(service);
    assert_in_range(time_held(disk.root.s), 6 * HOUR, 7 * HOUR);
}

TEST(a_clock_that_is_wrong_from_the_start_deletes_nothing)
{
    struct retention_limits limits = {8 * HOUR};
    micros wall = record(limits, MIDNIGHT, 4 * HOUR);
    record(limits, wall + YEAR, 90 * MINUTE);
    record(limits, 10 * SECOND, 30 * MINUTE);
    record(limits, wall + 3 * HOUR, 30 * MINUTE);
    assert_int_equal(time_held(disk.root.s), 6 * HOUR + 30 * MINUTE);
    struct archive_reader archive;
    assert_true(archive_reader_open(&archive, disk.root.s, false, &(struct text){0}));
    assert_int_equal(archive_reader_start(&archive), MIDNIGHT + PERIOD);
    assert_int_equal(archive_reader_end(&archive), wall + 3 * HOUR + 30 * MINUTE);
    archive_reader_close(&archive);
}

static void assert_every_sweep_is_found(const char *path, const time_list *live)
{
    time_list replayed = replay(path);
    struct archive_reader archive;
    assert_int_equal(replayed.count, live->count);
    assert_memory_equal(replayed.items, live->items, live->count * sizeof *live->items);
    free(replayed.items);
    assert_true(archive_reader_open(&archive, path, false, &(struct text){0}));
    for (size_t i = 1; i < live->count; i++) {
        assert_int_equal(archive_reader_find(&archive, live->items[i]), live->items[i]);
        assert_in_range(archive_reader_find(&archive, live->items[i] - SECOND) -
                            (live->items[i] - SECOND),
                        0, MINUTE + PERIOD);
        assert_int_equal(archive_reader_step(&archive, live->items[i], -1), live->items[i - 1]);
        assert_int_equal(archive_reader_step(&archive, live->items[i - 1], 1), live->items[i]);
    }
    for (size_t i = live->count - 1; i < live->count; i -= 17) {
        struct reading reading;
        int sweeps = 0;
        archive_reader_seek(&archive, live->items[i]);
        do {
            assert_true(archive_reader_next(&archive, &reading));
            sweeps += reading.kind == READING_SWEEP;
        } while (reading.kind != READING_SWEEP || reading.sweep.wall != live->items[i]);
        assert_in_range(sweeps, 1, 101);
    }
    archive_reader_close(&archive);
}

TEST(whatever_the_clock_does_each_sweep_is_kept_in_order_and_is_found)
{
    static const micros steps[] = {-YEAR, -2 * HOUR, -5 * SECOND, 7 * SECOND, 3 * HOUR, YEAR};
    for (uint64_t round = 1; round <= 6; round++) {
        struct text path = text_of("%s/%d", disk.root.s, (int)round);
        struct archive_writer_request request = {.file = path.s};
        if (round % 3)
            request = (struct archive_writer_request){.folder = path.s};
        struct service *service = start_with(request, MIDNIGHT);
        time_list live = {0};
        uint64_t seed = round;
        for (int sweep = 0; sweep < 500; sweep++) {
            /* No two readings of a real clock are alike to the microsecond. */
            service->wall += 1;
            if (!random_below(&seed, 70))
                service->wall += steps[random_below(&seed, COUNT_OF(steps))];
            if (request.folder && !random_below(&seed, 100))
                service = start_with(request, stop(service));
            run(service, PERIOD);
            VECTOR_ADD(&live, service->wall);
        }
        stop(service);
        assert_every_sweep_is_found(path.s, &live);
        free(live.items);
    }
}

TEST(the_recorder_leaves_a_twentieth_of_the_disk_free)
{
    disk.size = 100000;
    disk.others = 40000;
    struct service *service = start((struct retention_limits){7 * DAY}, MIDNIGHT);
    for (int hour = 0; hour < 16; hour++) {
        /* The fabric grows too, so that the same room holds far fewer hours. */
        service->ports = hour < 10 ? 4 : 40;
        run(service, HOUR);
        assert_in_range(bytes_recorded(), hour < 8 ? 0 : 45000, 55000);
    }
    assert_contains(service->message.s, "is nearly full");
    assert_null(strstr(service->message.s, "paused"));
    stop(service);
}

TEST(another_program_costs_half_of_the_history_however_often_we_restart)
{
    struct retention_limits limits = {7 * DAY};
    micros wall = record(limits, MIDNIGHT, 14 * HOUR);
    disk.size = 10 * bytes_recorded();
    for (int restart = 0; restart < 24; restart++) {
        disk.others = restart % 5 == 4 ? 0 : disk.size;
        wall = record(limits, wall + 15 * SECOND, MINUTE);
        assert_in_range(time_held(disk.root.s), 7 * HOUR - 10 * MINUTE, 9 * HOUR);
    }
}

TEST(a_former_subnets_folder_keeps_to_the_limits_and_a_watched_one_is_left_alone)
{
    static const struct retention_limits limits[] = {{4 * HOUR}, {0, 60000}};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct text root = text_of("%s/%zu", disk.root.s, i);
        struct text former = text_of("%s/subnet-a-1", root.s),
                    other = text_of("%s/subnet-b-1", root.s);
        struct service *service = start_with(
            (struct archive_writer_request){.folder = former.s, .root = root.s}, MIDNIGHT);
        struct service *neighbour = start_with(
            (struct archive_writer_request){.folder = other.s, .root = root.s}, MIDNIGHT);
        run(service, 2 * HOUR);
        run(neighbour, 2 * HOUR);
        stop(service);
        service = start_with((struct archive_writer_request){.folder = root.s, .limits = limits[i]},
                             MIDNIGHT + 30 * DAY);
        run(service, HOUR);
        assert_int_equal(time_held(former.s), 2 * HOUR);
        run(service, 9 * HOUR);
        assert_int_not_equal(access(former.s, F_OK), 0);
        assert_int_equal(time_held(other.s), 2 * HOUR);
        stop(service);
        stop(neighbour);
    }
}

TEST(a_file_or_folder_that_is_deleted_is_begun_again_at_the_next_sweep)
{
    struct text folder = text_of("%s/kept", disk.root.s), file = text_of("%s/run", disk.root.s);
    const struct archive_writer_request requests[] = {{.folder = folder.s}, {.file = file.s}};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        const char *path = requests[i].folder ? folder.s : file.s;
        struct service *service = start_with(requests[i], MIDNIGHT);
        run(service, 10 * MINUTE);
        assert_int_equal(nftw(path, remove_entry, 4, FTW_PHYS | FTW_DEPTH), 0);
        run(service, 5 * MINUTE);
        assert_contains(service->message.s, "was removed");
        assert_int_equal(time_held(path), 5 * MINUTE - PERIOD);
        assert_null(archive_writer_open(&requests[i], MIDNIGHT, &(struct text){0}));
        stop(service);
    }
}

#define ON_A_DISK(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_DISK(a_clock_that_is_wrong_for_a_while_deletes_nothing_and_is_logged),
        ON_A_DISK(a_clock_that_is_wrong_from_the_start_deletes_nothing),
        ON_A_DISK(whatever_the_clock_does_each_sweep_is_kept_in_order_and_is_found),
        ON_A_DISK(the_recorder_leaves_a_twentieth_of_the_disk_free),
        ON_A_DISK(another_program_costs_half_of_the_history_however_often_we_restart),
        ON_A_DISK(a_former_subnets_folder_keeps_to_the_limits_and_a_watched_one_is_left_alone),
        ON_A_DISK(a_file_or_folder_that_is_deleted_is_begun_again_at_the_next_sweep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
