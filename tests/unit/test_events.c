/* Events carry their facts as data, and every one reaches the sinks however many come at once. */
#include "app/event_file.h"
#include "core/model/event_queue.h"
#include "store/recording/segment_index.h"
#include "store/recording/segment_reader.h"
#include "support/rig.h"
#include "support/unit.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#define MIDNIGHT (1798070400 * SECOND)

enum { FIRST_SWITCH = 0x100000, PORTS_A_SWITCH = 50 };

/* Hosts 1, 2, ... are cabled to switches, and the events go to a log and a recording. */
struct site {
    struct policy policy;
    struct fabric *fabric;
    struct archive_writer *writer;
    struct event_file log;
    struct event_queue all;
    struct text folder, log_path, recording, messages;
    int links;
    micros now;
};

static bool link_id_equal(struct link_id a, struct link_id b)
{
    return key_equal(a.ends[0], b.ends[0]) && key_equal(a.ends[1], b.ends[1]);
}

static void accept_event(void *context, const struct event *event, const struct finding *finding)
{
    struct site *site = context;
    struct event_sink sinks[] = {event_queue_sink(&site->all), event_file_sink(&site->log),
                                 archive_writer_event_sink(site->writer)};
    assert_int_equal(event->finding_key, finding ? finding->key : 0);
    for (size_t i = 0; i < COUNT_OF(sinks); i++)
        sinks[i].accept(sinks[i].context, event, finding);
}

static void take(struct site *site, struct reading *reading)
{
    struct text message;
    reading->time = site->now;
    if (archive_writer_add(site->writer, reading, &message))
        text_join(&site->messages, " ", message.s);
    fabric_apply(site->fabric, reading);
    if (archive_writer_follow_up(site->writer, reading, site->fabric, &message))
        text_join(&site->messages, " ", message.s);
}

static void end_sweep(struct site *site)
{
    struct text message;
    take(site, &(struct reading){READING_SWEEP, .sweep = {MIDNIGHT + site->now, .delay = SECOND}});
    if (!event_file_flush(&site->log, site->fabric, "", &message))
        text_join(&site->messages, " ", message.s);
    site->now += 20 * SECOND;
}

static struct port_key host_port(int link)
{
    return (struct port_key){link + 1, 1};
}

static struct port_key switch_port(int link)
{
    return (struct port_key){FIRST_SWITCH + link / PORTS_A_SWITCH, link % PORTS_A_SWITCH + 1};
}

static void set_port(struct site *site, struct port_key key, enum port_state state, uint16_t width)
{
    struct port_info info = {.state = state, .lanes = {{.active = width}, {.active = SPEED_HDR}}};
    take(site, &(struct reading){READING_PORT, 0, key, .port = info});
}

static void set_links(struct site *site, enum port_state state, uint16_t width)
{
    for (int link = 0; link < site->links; link++) {
        set_port(site, switch_port(link), state, width);
        set_port(site, host_port(link), state, width);
        if (state == STATE_ACTIVE)
            take(site,
                 &(struct reading){READING_LINK, 0, switch_port(link), .peer = host_port(link)});
    }
    end_sweep(site);
}

static void name_host(struct site *site, int link, const char *name)
{
    struct reading reading = {READING_DESCRIPTION, 0, host_port(link), .description = ""};
    text_copy(reading.description, sizeof reading.description, name);
    take(site, &reading);
}

static struct site *site_open(int links)
{
    struct site *site = NEW(struct site);
    struct text error;
    *site = (struct site){policy_default(), .folder = scratch_folder(), .links = links, HOUR};
    site->log_path = text_of("%s/log", site->folder.s);
    site->recording = text_of("%s/recording", site->folder.s);
    site->fabric = fabric_new(&site->policy);
    site->fabric->event_sink = (struct event_sink){accept_event, site};
    site->writer = archive_writer_open(&(struct archive_writer_request){.file = site->recording.s},
                                       MIDNIGHT, &error);
    assert_true(site->writer && event_file_open(&site->log, site->log_path.s, false, &error));
    take(site, &(struct reading){.kind = READING_ORIGIN});
    for (int link = 0; link < links; link++) {
        take(site, &(struct reading){READING_NODE, 0, host_port(link),
                                     .node = {.type = NODE_CA, .port_count = 1}});
        take(site, &(struct reading){READING_NODE, 0, switch_port(link),
                                     .node = {.type = NODE_SWITCH, .port_count = PORTS_A_SWITCH}});
        name_host(site, link, text_of("h%d mlx5_0", link + 1).s);
    }
    set_links(site, STATE_ACTIVE, WIDTH_4X);
    return site;
}

static void site_close(struct site *site)
{
    archive_writer_close(site->writer);
    event_file_close(&site->log);
    event_queue_clear(&site->all);
    fabric_free(site->fabric);
    scratch_folder_remove(site->folder.s);
    free(site);
}

static void collect(void *queue, const struct event *event)
{
    event_queue_add(queue, event);
}

static struct event_queue recorded_events(const char *path)
{
    struct event_queue recorded = {0};
    struct segment_reader reader;
    assert_true(segment_reader_open(&reader, fopen(path, "re"), path, &(struct text){0}));
    reader.on_event = collect;
    reader.context = &recorded;
    for (struct reading reading; segment_reader_next(&reader, &reading);)
        continue;
    segment_reader_close(&reader);
    return recorded;
}

static void assert_same_event(const struct event *read, const struct event *event)
{
    assert_string_equal(event_sentence(read).s, event_sentence(event).s);
    assert_string_equal(read->cable.serial, event->cable.serial);
    assert_true(read->kind == event->kind && read->severity == event->severity &&
                read->wall == event->wall && key_equal(read->key, event->key) &&
                link_id_equal(read->link, event->link) && read->finding_key == event->finding_key &&
                read->finding_kind == event->finding_kind && read->cause == event->cause &&
                read->count == event->count && read->duration == event->duration &&
                read->old_rate.width == event->old_rate.width &&
                read->new_rate.width == event->new_rate.width &&
                read->new_rate.speed == event->new_rate.speed);
}

static void assert_all_are_stored(struct site *site, int drops)
{
    struct event_queue recorded = recorded_events(site->recording.s);
    FILE *log = fopen(site->log_path.s, "re");
    char line[1024];
    assert_int_equal(recorded.events.count, site->all.events.count);
    for (size_t i = 0; i < site->all.events.count; i++) {
        const struct event *event = &site->all.events.items[i];
        drops -= event->kind == EVENT_LINK_DOWN;
        assert_same_event(&recorded.events.items[i], event);
        assert_non_null(fgets(line, sizeof line, log));
        assert_contains(line, event_sentence(event).s);
    }
    assert_null(fgets(line, sizeof line, log));
    assert_int_equal(drops, 0);
    fclose(log);
    event_queue_clear(&recorded);
}

static const struct event *first_of(const struct site *site, enum event_kind kind)
{
    FOR_EACH (event, &site->all.events)
        if (event->kind == kind)
            return event;
    fail_msg("no %s event", event_types[kind].name);
    abort();
}

TEST(a_flood_reaches_the_log_and_the_recording_whole_and_the_screen_folded)
{
    for (int links = 500; links <= 5000; links *= 10) {
        struct site *site = site_open(links);
        set_links(site, STATE_DOWN, 0);
        assert_all_are_stored(site, links);

        struct text folded = text_of("%d more of this kind in the same sweep.", links - 25);
        assert_int_equal(count_events(site->fabric, EVENT_LINK_DOWN), 26);
        assert_string_equal(last_event(site->fabric, EVENT_LINK_DOWN), folded.s);
        struct segment_index index = {0};
        size_t folded_lines = 0;
        segment_index_scan(&index, site->recording.s);
        FOR_EACH (event, &index.events)
            folded_lines += event->kind == EVENT_LINK_DOWN && !strcmp(event->text, folded.s);
        assert_int_equal(folded_lines, 1);
        assert_int_equal(index.events.count, site->fabric->events->count);
        segment_index_release(&index);
        site_close(site);
    }
}

TEST(floods_during_a_full_disk_are_written_after_it)
{
    struct site *site = site_open(5000);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, usual.rlim_max});
    set_links(site, STATE_DOWN, 0);
    set_links(site, STATE_ACTIVE, WIDTH_4X);
    set_links(site, STATE_DOWN, 0);
    setrlimit(RLIMIT_FSIZE, &usual);
    end_sweep(site);
    assert_contains(site->messages.s, "Recording has paused");
    assert_contains(site->messages.s, "Events wait until");
    assert_contains(site->messages.s, "Recording goes on");
    assert_all_are_stored(site, 10000);
    site_close(site);
}

TEST(an_event_holds_its_link_its_cable_and_its_amounts_as_they_were)
{
    struct site *site = site_open(1);
    take(site, &(struct reading){READING_ATTRIBUTE, 0, switch_port(0),
                                 .attribute = {CABLE_SERIAL, .text = "SN1"}});
    set_links(site, STATE_DOWN, 0);
    set_links(site, STATE_ACTIVE, WIDTH_1X);
    name_host(site, 0, "renamed");
    site->now += DAY;
    end_sweep(site);

    const struct event *down = first_of(site, EVENT_LINK_DOWN), *up = first_of(site, EVENT_LINK_UP);
    const struct port *host = fabric_port(site->fabric, host_port(0));
    assert_true(link_id_equal(down->link, (struct link_id){{host_port(0), switch_port(0)}}));
    assert_true(link_id_equal(down->link, link_id_of(host, host->peer)));
    assert_string_equal(down->cable.serial, "SN1");
    assert_string_equal(cable_id_of(host, host->peer).serial, "SN1");
    assert_string_equal(event_sentence(down).s, "0x0000000000100000/1 <-> h1 mlx5_0 went down.");
    assert_true(down->count == 1 && down->severity == SEVERITY_WARNING);
    assert_true(up->duration == 20 * SECOND && up->new_rate.width == WIDTH_1X);
    assert_int_equal(first_of(site, EVENT_RETRAINED)->old_rate.width, WIDTH_4X);

    const struct event *began = first_of(site, EVENT_FINDING_BEGAN),
                       *ended = first_of(site, EVENT_FINDING_ENDED);
    assert_true(began->finding_kind == FINDING_LINK_DOWN && link_id_equal(began->link, down->link));
    assert_true(ended->finding_key == began->finding_key &&
                ended->duration == ended->time - began->time);
    assert_all_are_stored(site, 1);
    site_close(site);
}

TEST(a_released_recording_keeps_its_events)
{
    /* The release wrote these bytes. */
    static const char block[] = "[*M\x18M\0\0\0\x03\x80T\xff\x45\xed\x63\x06\0"
                                "P\x06\0\0\x02\x30\xde\x02\n"
                                "link_up\0leaf05/10 <-> gpu058 mlx5_0 came up at 4X HDR.\0"
                                "L\x99\x06`";
    struct index_block read;
    assert_true(index_block_read((const uint8_t *)block, sizeof block - 1, &read));
    assert_true(read.kind == INDEX_EVENT && read.event.kind == EVENT_LINK_UP);
    assert_true(key_equal(read.event.key, (struct port_key){0x02de300200000650, 10}));
    assert_int_equal(read.event.wall, 0x0663ed45ff5480);
    assert_string_equal(event_sentence(&read.event).s,
                        "leaf05/10 <-> gpu058 mlx5_0 came up at 4X HDR.");
    assert_true(!read.event.finding_key && !read.event.link.ends[0].guid);
}

TEST(a_queue_that_is_never_emptied_stops_growing_and_says_so)
{
    struct event_queue queue = {0};
    for (int i = 0; i < MOST_QUEUED_EVENTS + 7; i++)
        event_queue_add(&queue, &(struct event){EVENT_LINK_DOWN});
    assert_int_equal(queue.events.count, MOST_QUEUED_EVENTS + 1);
    assert_string_equal(event_sentence(&queue.events.items[MOST_QUEUED_EVENTS]).s,
                        "There was no room for 7 later events.");
    event_queue_clear(&queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flood_reaches_the_log_and_the_recording_whole_and_the_screen_folded),
        cmocka_unit_test(floods_during_a_full_disk_are_written_after_it),
        cmocka_unit_test(an_event_holds_its_link_its_cable_and_its_amounts_as_they_were),
        cmocka_unit_test(a_released_recording_keeps_its_events),
        cmocka_unit_test(a_queue_that_is_never_emptied_stops_growing_and_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
