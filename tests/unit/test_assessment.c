/* The rules of --history, on records that tell one story each. */
#include "core/history/calendar.h"
#include "core/history/wording.h"
#include "support/unit.h"
#include "ui/history/history_report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* It is noon on 21 September 2026, in UTC. */
#define NOW (20717 * DAY + 12 * HOUR)
#define AGO(days) (NOW - (micros)((days)*DAY))
#define ASSERT_SAYS(text, part)                      \
    do {                                             \
        if (!strstr(text, part))                     \
            fail_msg("'%s' lacks '%s'", text, part); \
    } while (0)

enum { MOST_LINKS = 400 };

static struct history_records records[2];
static struct history_query query;
static struct assessment assessment;

static int begin(void **state)
{
    query = (struct history_query){AGO(7), NOW};
    for (size_t i = 0; i < COUNT_OF(records); i++)
        VECTOR_RESERVE(&records[i].links, MOST_LINKS);
    VECTOR_ADD(&records[0].watched, (struct stretch){AGO(30), NOW});
    return 0;
}

static int end(void **state)
{
    assessment_release(&assessment);
    history_records_release(&records[0]);
    history_records_release(&records[1]);
    return 0;
}

static void plug(struct link_records *link, double days_ago, const char *serial)
{
    for (int side = 0; side < 2; side++) {
        struct cable_record cable = {AGO(days_ago) + side * MINUTE, side};
        text_copy(cable.serial, sizeof cable.serial, serial);
        VECTOR_ADD(&link->cables, cable);
    }
}

/* It joins the next port of a leaf to that host, or with NULL to a spine. */
static struct link_records *link_in(struct history_records *subnet, const char *host)
{
    size_t number = subnet->links.count + 1;
    struct link_records link = {
        {{{1 + number / 100, number % 100}, "leaf"}, {{100 + number, 1}, "spine"}},
        .first_seen = AGO(30)};
    struct link_end *far = &link.ends[1];
    text_copy(link.ends[0].label, LABEL_SIZE, text_of("leaf/%zu", number).s);
    text_copy(far->host, sizeof far->host, host ? host : "");
    text_copy(far->label, LABEL_SIZE,
              (host ? text_of("%s mlx5_0", host) : text_of("spine%zu/1", number)).s);
    plug(&link, 30, text_of("SN%zu", number).s);
    assert_true(number <= MOST_LINKS);
    VECTOR_ADD(&subnet->links, link);
    return &subnet->links.items[number - 1];
}

static struct link_records *new_link(const char *host)
{
    return link_in(&records[0], host);
}

static void outage(struct link_records *link, double days_ago, micros length,
                   enum outage_cause cause)
{
    micros since = AGO(days_ago);
    VECTOR_ADD(&link->outages,
               (struct outage_record){since, length == NEVER ? NEVER : since + length, 1, cause});
}

static void drop(struct link_records *link, double days_ago)
{
    outage(link, days_ago, 10 * SECOND, OUTAGE_DROP);
}

static void episode(struct link_records *link, double days_ago, micros length,
                    enum finding_kind kind)
{
    micros since = AGO(days_ago);
    VECTOR_ADD(&link->episodes,
               (struct episode_record){since, length == NEVER ? NEVER : since + length, kind,
                                       SEVERITY_ERROR});
}

static void errors(struct link_records *link, double days_ago, uint64_t count)
{
    VECTOR_ADD(&link->errors, (struct error_record){AGO(days_ago), AGO(days_ago), count});
    if (count > 5)
        episode(link, days_ago, 10 * MINUTE, FINDING_PHYSICAL_ERRORS);
}

/* The new serial is read a while after the link is back. */
static void replace(struct link_records *link, double days_ago, const char *serial)
{
    outage(link, days_ago, 10 * MINUTE, OUTAGE_RECABLED);
    plug(link, days_ago - 0.03, serial);
}

static void gauge(struct link_records *link, enum gauge which, float last, float a_day)
{
    bool is_light = which == GAUGE_RX_POWER;
    struct gauge_series series = {which, 1, 2, is_light ? -6 : NAN, is_light ? 5 : 1e-14, NOW};
    for (int age = 7 * 24; age >= 0; age--)
        VECTOR_ADD(&series.samples,
                   (struct gauge_sample){NOW - age * HOUR, last - a_day * (float)age / 24});
    VECTOR_ADD(&link->series, series);
}

static void assess(void)
{
    assessment_release(&assessment);
    history_assess(&assessment, records, records[1].links.count ? 2 : 1, &query);
}

static const struct link_row *row_of(const struct link_records *link)
{
    assess();
    FOR_EACH (row, &assessment.links)
        if (row->link == link)
            return row;
    return NULL;
}

/* "steady repair", or "no row". */
static const char *verdict(const struct link_records *link)
{
    static struct text text;
    const struct link_row *row = row_of(link);
    text = row ? text_of("%s %s", trend_name(row->trend), link_action_name(row->action))
               : text_of("no row");
    return text.s;
}

static const char *host_action(const char *name)
{
    assess();
    FOR_EACH (row, &assessment.hosts)
        if (!strcmp(row->name, name))
            return host_action_name(row->action);
    return "no row";
}

TEST(the_third_drop_makes_a_repair_until_the_link_is_quiet)
{
    struct link_records *link = new_link("n1"), *old = new_link("n2"), *rare = new_link(NULL);
    assert_string_equal(verdict(link), "no row");
    drop(link, 1.6);
    drop(link, 1.1);
    assert_string_equal(verdict(link), "quiet watch");
    assert_string_equal(host_action("n1"), "return");
    drop(link, 0.6);
    assert_string_equal(verdict(link), "steady repair");
    assert_string_equal(host_action("n1"), "drain");
    assert_string_equal(day_marks_text(&assessment, row_of(link), 1).s, ".....dd.");

    for (int i = 0; i < 3; i++) {
        drop(old, 3 - 0.25 * i);
        drop(rare, 6.5 - 2 * i);
    }
    assert_string_equal(verdict(old), "quiet watch");
    assert_string_equal(host_action("n2"), "return");
    assert_string_equal(verdict(rare), "steady repair");
}

TEST(a_short_period_counts_its_own_faults_and_remembers_the_usual_gap)
{
    struct link_records *link = new_link(NULL), *earlier = new_link("n1");
    for (int days = 26; days > 0; days -= 6)
        drop(link, days);
    errors(earlier, 5, 1000);
    VECTOR_ADD(&link->errors, (struct error_record){AGO(3) - HOUR / 4, AGO(3) + HOUR * 3 / 4, 4});
    query.since = AGO(3);
    assert_string_equal(verdict(link), "steady watch");
    assert_int_equal(row_of(link)->drops, 1);
    assert_int_equal(row_of(link)->errors, 3);
    assert_string_equal(link_record_text(row_of(link), &query).s,
                        "fourth time this month, the last on the 19th");
    assert_string_equal(verdict(earlier), "no row");
    assert_string_equal(host_action("n1"), "no row");
}

TEST(trickles_and_reboots_need_nothing)
{
    struct link_records *trickle = new_link("n1"), *rebooted = new_link("n2"),
                        *gap = new_link("n3");
    for (int days = 6; days > 1; days--)
        errors(trickle, days, 5);
    outage(rebooted, 2, 5 * HOUR, OUTAGE_REBOOT);
    episode(rebooted, 2.0001, MINUTE, FINDING_UNRESPONSIVE);
    errors(rebooted, 2, 40);
    episode(rebooted, 1.8, 25 * MINUTE, FINDING_DEGRADED_WIDTH);
    outage(rebooted, 0.004, 3 * MINUTE, OUTAGE_REBOOT);
    episode(rebooted, 0.004, NEVER, FINDING_LINK_DOWN);
    VECTOR_ADD(&gap->errors, (struct error_record){AGO(4), AGO(3), 60});
    assert_string_equal(verdict(trickle), "quiet none");
    assert_string_equal(verdict(rebooted), "quiet none");
    assert_string_equal(verdict(gap), "quiet none");
    assert_int_equal(row_of(rebooted)->drops, 0);
    assert_int_equal(assessment.hosts.count, 0);
    assert_string_equal(assessment_headline(&assessment).s, "Nothing to repair among 3 links");
}

TEST(an_incident_now_is_a_repair_however_old)
{
    struct link_records *down = new_link("n1"), *narrow = new_link("n2"), *busy = new_link("n3");
    outage(down, 20, NEVER, OUTAGE_DROP);
    episode(narrow, 20, NEVER, FINDING_DEGRADED_WIDTH);
    episode(busy, 1, NEVER, FINDING_DISCARDS);
    assert_string_equal(verdict(down), "steady repair");
    assert_int_equal(row_of(down)->drops, 0);
    assert_int_equal(row_of(down)->downtime, 7 * DAY);
    assert_string_equal(verdict(narrow), "steady repair");
    assert_string_equal(verdict(busy), "no row");
    assert_int_equal(assessment.host_totals[HOST_DRAIN], 2);
}

TEST(one_bad_moment_counts_once)
{
    struct link_records *link = new_link(NULL);
    for (int i = 0; i < 2; i++) {
        errors(link, 0.9 - 0.5 * i, 900);
        episode(link, 0.9 - 0.5 * i, 20 * MINUTE, FINDING_BIT_ERRORS);
        episode(link, 0.9 - 0.5 * i, 20 * MINUTE, FINDING_RETRANSMISSIONS);
    }
    assert_string_equal(verdict(link), "steady watch");
    assert_int_equal(row_of(link)->episodes, 2);
    errors(link, 0.2, 900);
    assert_string_equal(verdict(link), "steady repair");
}

TEST(faults_that_come_more_often_or_heavier_are_worsening)
{
    struct link_records *often = new_link(NULL), *heavier = new_link(NULL), *fewer = new_link(NULL);
    for (int day = 0; day < 7; day++) {
        for (int i = 0; i <= day; i++)
            drop(often, 6.95 - day - i / (day + 1.0));
        errors(heavier, 6.5 - day, 20 << day);
        errors(fewer, 6.5 - day, 2000 >> day);
    }
    assert_string_equal(verdict(often), "worsening repair");
    assert_string_equal(verdict(heavier), "worsening repair");
    assert_string_equal(verdict(fewer), "steady repair");
}

TEST(faults_at_random_are_seldom_worsening)
{
    uint64_t seed = 7;
    for (int i = 0; i < MOST_LINKS; i++) {
        struct link_records *link = new_link(NULL);
        for (int hours = 30 * 24; hours > 0; hours--)
            if (!random_below(&seed, 12))
                errors(link, hours / 24.0, 10 + random_below(&seed, 1000));
    }
    assess();
    int worsening = 0;
    FOR_EACH (row, &assessment.links)
        worsening += row->trend == TREND_WORSENING;
    assert_in_range(worsening, 0, MOST_LINKS / 20);
}

TEST(ratios_and_forecasts_have_their_bands)
{
    static const struct {
        enum gauge gauge;
        float last, a_day;
        const char *verdict;
    } cases[] = {
        {GAUGE_SYMBOL_RATIO, 4e-15, 0, "no row"},
        {GAUGE_SYMBOL_RATIO, 6e-15, 0, "steady watch"},
        {GAUGE_SYMBOL_RATIO, 2e-14, 0, "steady repair"},
        {GAUGE_RX_POWER, -4, -0.3f, "worsening repair"},
        {GAUGE_RX_POWER, -3.5f, -0.3f, "worsening watch"},
        {GAUGE_RX_POWER, 2, -0.2f, "worsening none"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct link_records *link = new_link(NULL);
        gauge(link, cases[i].gauge, cases[i].last, cases[i].a_day);
        assert_string_equal(verdict(link), cases[i].verdict);
    }
    const struct link_row *row = row_of(&records[0].links.items[3]);
    assert_true(fabs(row->forecast.days - 2 / 0.3) < 0.05);
    assert_string_equal(row->near->label, "spine4/1");
    ASSERT_SAYS(row->reason, "RX power of lane 3");
    ASSERT_SAYS(row->reason, "By extrapolation");
}

TEST(a_new_cable_starts_clean_and_trouble_that_stays_is_the_ports)
{
    struct link_records *link = new_link("n1");
    for (int i = 0; i < 5; i++)
        drop(link, 3 - 0.3 * i);
    gauge(link, GAUGE_RX_POWER, -4, -0.5f);
    episode(link, 1.5, 0.3 * DAY + 15 * MINUTE, FINDING_BIT_ERRORS);
    replace(link, 1.2, "NEW");
    assert_string_equal(verdict(link), "quiet none");
    assert_string_equal(host_action("n1"), "return");
    const struct link_row *row = row_of(link);
    assert_string_equal(row->serial, "NEW");
    assert_int_equal(row->earlier_serials.count, 1);
    assert_string_equal(row->earlier_serials.items[0], "SN1");
    assert_int_equal(row->drops, 5);
    ASSERT_SAYS(link_record_text(row, &query).s, "the cable was replaced yesterday at 07:22");

    drop(link, 0.5);
    assert_string_equal(verdict(link), "steady watch");
    assert_string_equal(host_action("n1"), "watch");
    assert_int_equal(row_of(link)->suspect, SUSPECT_PORT);
    ASSERT_SAYS(row_of(link)->reason, "the port is the suspect");
}

TEST(a_fault_of_the_host_blames_neither_the_port_nor_the_cable)
{
    struct link_records *link = new_link("n1"), *other = new_link("n2");
    episode(link, 5, NEVER, FINDING_PCIE_DEGRADED);
    replace(link, 3, "SN2");
    replace(other, 3, "SN1");
    assert_string_equal(verdict(link), "steady repair");
    assert_int_equal(row_of(link)->suspect, SUSPECT_UNKNOWN);
    ASSERT_SAYS(row_of(link)->reason, "Reseat the adapter.");

    /* A cable that a hung host had is none the worse for it. */
    link->episodes.count = 0;
    episode(link, 5, HOUR, FINDING_UNRESPONSIVE);
    errors(other, 0.5, 100);
    assert_int_equal(row_of(other)->suspect, SUSPECT_UNKNOWN);
    errors(link, 0.5, 100);
    assert_int_equal(row_of(link)->suspect, SUSPECT_UNKNOWN);
}

TEST(a_gap_of_half_an_hour_in_a_week_is_told)
{
    const struct link_records *link = new_link(NULL);
    row_of(link);
    assert_string_equal(assessment_coverage(&assessment).s,
                        "The recorder watched the whole period.");
    records[0].watched.items[0].until = AGO(2);
    VECTOR_ADD(&records[0].watched, (struct stretch){AGO(2) + 30 * MINUTE, NOW});
    row_of(link);
    assert_string_equal(assessment_coverage(&assessment).s,
                        "The recorder watched 99% of this period (all but 30 min).");
}

TEST(a_limit_that_has_been_passed_is_not_said_to_lie_ahead)
{
    assert_string_equal(limit_text(0).s, "is past its limit");
    assert_string_equal(limit_text(0.5).s, "reaches its limit within a day");
    assert_string_equal(limit_text(2.6).s, "reaches its limit in about 3 days");
}

TEST(trouble_that_moves_with_a_cable_is_the_cables)
{
    struct link_records *first = new_link(NULL), *second = new_link(NULL);
    errors(first, 5, 100);
    errors(first, 4, 100);
    replace(first, 3, "SN2");
    replace(second, 3, "SN1");
    assert_string_equal(verdict(second), "quiet none");
    ASSERT_SAYS(row_of(second)->reason, "This cable had faults at leaf/1");
    errors(second, 0.5, 100);
    assert_string_equal(verdict(second), "steady repair");
    assert_int_equal(row_of(second)->suspect, SUSPECT_CABLE);
    assert_string_equal(verdict(first), "quiet none");
}

TEST(a_host_that_is_moved_takes_its_ports_record_or_its_cables_along)
{
    struct link_records *old = new_link("n1"), *moved = new_link("n1");
    errors(old, 4, 100);
    outage(old, 3, NEVER, OUTAGE_RECABLED);
    old->retired = moved->first_seen = AGO(2.99);
    moved->ends[1].key = old->ends[1].key;
    assert_string_equal(verdict(old), "quiet none");
    assert_string_equal(host_action("n1"), "return");
    errors(moved, 0.5, 100);
    ASSERT_SAYS(row_of(moved)->reason, "the port is the suspect: n1 mlx5_0.");
    moved->cables.count = 0;
    plug(moved, 2.98, "SN1");
    ASSERT_SAYS(row_of(moved)->reason, "the cable is the suspect");
    ASSERT_SAYS(row_of(moved)->reason, "If that does not help, suspect n1 mlx5_0.");
}

TEST(the_legs_of_a_split_cable_and_a_turned_cable_have_not_moved)
{
    struct link_records *one = new_link(NULL), *other = new_link(NULL), *turned = new_link(NULL);
    other->cables.count = turned->cables.count = 0;
    plug(other, 29, "SN1");
    errors(one, 29.5, 100);
    errors(other, 0.5, 100);
    assert_int_equal(row_of(other)->suspect, SUSPECT_UNKNOWN);

    VECTOR_ADD(&turned->cables, (struct cable_record){AGO(30), 0, "A"});
    VECTOR_ADD(&turned->cables, (struct cable_record){AGO(30), 1, "B"});
    VECTOR_ADD(&turned->cables, (struct cable_record){AGO(2), 0, "B"});
    VECTOR_ADD(&turned->cables, (struct cable_record){AGO(2) + MINUTE, 1, "A"});
    assert_string_equal(verdict(turned), "no row");
}

TEST(time_that_nobody_watched_is_not_clean_time)
{
    struct link_records *link = new_link("n1"), *mended = new_link("n2");
    records[0].watched.items->until = AGO(5);
    assess();
    assert_string_equal(assessment_headline(&assessment).s,
                        "No fault in the 2 days watched; the rest is unknown");
    ASSERT_SAYS(assessment_coverage(&assessment).s, "It stopped 5 days ago");
    for (int i = 0; i < 3; i++)
        drop(link, 5.9 - 0.3 * i);
    drop(mended, 6.5);
    assert_string_equal(verdict(link), "steady repair");
    assert_string_equal(day_marks_text(&assessment, row_of(link), 1).s, ".dd?????");
    assert_string_equal(host_action("n2"), "watch");
    query.since = AGO(1);
    assess();
    assert_int_equal(assessment.covered, 0);
    assert_string_equal(assessment_headline(&assessment).s, "Nothing is known of this period");
}

TEST(what_came_after_the_period_does_not_count)
{
    struct link_records *link = new_link(NULL);
    outage(link, 3, DAY, OUTAGE_DROP);
    replace(link, 1, "NEW");
    query.until = AGO(2.5);
    assert_true(row_of(link)->is_down);
    assert_string_equal(row_of(link)->serial, "SN1");
    query = (struct history_query){AGO(50), AGO(40)};
    assert_string_equal(verdict(link), "no row");
    ASSERT_SAYS(assessment_coverage(&assessment).s, "dated later");
}

TEST(a_host_is_judged_by_its_links_in_all_subnets)
{
    VECTOR_ADD(&records[1].watched, (struct stretch){AGO(4), NOW});
    drop(new_link("n1.example.org"), 3);
    drop(new_link("n2"), 3);
    outage(link_in(&records[1], "n1.example.org"), 1, NEVER, OUTAGE_DROP);
    assert_string_equal(host_action("n1.example.org"), "drain");
    assert_int_equal(assessment.covered, 4 * DAY);

    hostlist hosts = {0};
    hostlist_add(&hosts, "n1");
    hostlist_add(&hosts, "n7");
    query.hosts = &hosts;
    assert_string_equal(host_action("n2"), "no row");
    assert_int_equal(assessment.links.count, 2);
    hostlist unknown = history_unknown_hosts(records, 2, &hosts);
    assert_string_equal(hostlist_text(&unknown, 100).s, "n7");
    hostlist_release(&unknown);
    hostlist_release(&hosts);
}

static void add_line(void *text, const char *line)
{
    text_add(text, "%s\n", line);
}

TEST(commands_list_only_plain_names_and_quote_the_rest)
{
    static const char *const names[] = {
        "gpu01", "gpu02",           "gpu03.example.org",     "a;reboot", "$(id)", "n[1-9]", "a,b",
        "ALL",   "all.example.org", "localhost.localdomain", "-x",       "it's"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        drop(new_link(names[i]), 3);
    struct link_records *down = new_link("gpu09");
    strcpy(down->ends[1].label, "gpu09 '$(id)`!\\");
    outage(down, 3, NEVER, OUTAGE_DROP);
    assess();
    struct text lines = {0};
    assessment_commands(&assessment, HOST_DRAIN, add_line, &lines);
    assessment_commands(&assessment, HOST_RETURN, add_line, &lines);
    assert_string_equal(lines.s, "scontrol update nodename=gpu09 state=drain "
                                 "reason='ibfabtop: ___id____ has been down for 3 days'\n"
                                 "scontrol update nodename='gpu[01-03]' state=resume\n");
    assert_int_equal(assessment.hosts.count, COUNT_OF(names) + 1);
}

static void count_hosts(void *total, const char *line)
{
    struct hostlist_size size;
    const char *list = strchr(line, '=') + 1;
    list += *list == '\'';
    ASSERT_SAYS(line, " state=resume");
    assert_true(hostlist_measure(text_of("%.*s", (int)strcspn(list, "' "), list).s, &size,
                                 &(struct text){0}));
    *(size_t *)total += size.hosts;
}

TEST(a_long_list_of_hosts_is_split_and_loses_none)
{
    for (int i = 0; i < MOST_LINKS; i++)
        drop(new_link(text_of("rack%d-with-a-long-name-n%d", i / 2, i).s), 3);
    assess();
    size_t total = 0;
    assessment_commands(&assessment, HOST_RETURN, count_hosts, &total);
    assert_int_equal(total, MOST_LINKS);
}

TEST(the_text_fits_80_columns_for_any_period)
{
    struct link_records *link =
        new_link("a-host-with-a-name-that-is-longer-than-any-column-of-ours");
    records[0].watched.items->since = AGO(400);
    errors(link, 1, UINT64_MAX / 2);
    outage(link, 0.5, NEVER, OUTAGE_DROP);
    static const double periods[] = {0.01, 1, 7, 15, 16, 31, 32, 400};
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        char *text;
        size_t size;
        FILE *out = open_memstream(&text, &size);
        query.since = AGO(periods[i]);
        assess();
        history_text(&assessment, out);
        fclose(out);
        ASSERT_SAYS(text, "  repair\n");
        ASSERT_SAYS(text, link->ends[1].host);
        for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n"))
            assert_true(strlen(line) <= 80 || !strncmp(line, "scontrol ", strlen("scontrol ")));
        free(text);
    }
}

/* Summer time ends at 03:00 on the 19th, when the clock goes back to 02:00. */
static micros changing_offset(micros wall)
{
    return wall < AGO(2.5) + HOUR ? 2 * HOUR : HOUR;
}

TEST(days_begin_at_local_midnight)
{
    query.utc_offset = changing_offset;
    assess();
    assert_int_equal(assessment.days.count, 8);
    assert_int_equal(assessment.days.items[5].since, AGO(2.5) - 2 * HOUR);
    assert_int_equal(assessment.days.items[5].watched, 25 * HOUR);
    assert_string_equal(when_text(&query, NOW).s, "today at 13:00");
    assert_string_equal(when_text(&query, AGO(20.55)).s, "on the 1st");
    assert_string_equal(when_text(&query, AGO(20.6)).s, "on 31 Aug");
    assert_string_equal(when_text(&query, AGO(10)).s, "on the 11th");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, begin, end)

TEST(one_more_drop_at_a_boot_is_part_of_it_unless_the_link_flaps)
{
    struct link_records *after = new_link("n1"), *before = new_link("n2"), *later = new_link("n3"),
                        *flapping = new_link("n4");
    const double minute = 1.0 / 1440;
    outage(after, 2, 5 * MINUTE, OUTAGE_REBOOT);
    drop(after, 2 - 6 * minute);
    outage(before, 2, 2 * HOUR, OUTAGE_DROP);
    outage(before, 2 - 120.1 * minute, 3 * SECOND, OUTAGE_REBOOT);
    outage(later, 2, 5 * MINUTE, OUTAGE_REBOOT);
    drop(later, 2 - 8 * minute);
    episode(flapping, 2.1, 9 * HOUR, FINDING_LINK_FLAP);
    outage(flapping, 2, 5 * MINUTE, OUTAGE_REBOOT);
    drop(flapping, 2 - 6 * minute);
    assert_string_equal(verdict(after), "quiet none");
    assert_string_equal(verdict(before), "quiet none");
    assert_string_equal(verdict(later), "quiet watch");
    assert_string_equal(verdict(flapping), "quiet watch");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_third_drop_makes_a_repair_until_the_link_is_quiet),
        CASE(a_short_period_counts_its_own_faults_and_remembers_the_usual_gap),
        CASE(trickles_and_reboots_need_nothing),
        CASE(an_incident_now_is_a_repair_however_old),
        CASE(one_bad_moment_counts_once),
        CASE(faults_that_come_more_often_or_heavier_are_worsening),
        CASE(faults_at_random_are_seldom_worsening),
        CASE(ratios_and_forecasts_have_their_bands),
        CASE(a_new_cable_starts_clean_and_trouble_that_stays_is_the_ports),
        CASE(a_fault_of_the_host_blames_neither_the_port_nor_the_cable),
        CASE(a_gap_of_half_an_hour_in_a_week_is_told),
        CASE(a_limit_that_has_been_passed_is_not_said_to_lie_ahead),
        CASE(trouble_that_moves_with_a_cable_is_the_cables),
        CASE(a_host_that_is_moved_takes_its_ports_record_or_its_cables_along),
        CASE(the_legs_of_a_split_cable_and_a_turned_cable_have_not_moved),
        CASE(time_that_nobody_watched_is_not_clean_time),
        CASE(what_came_after_the_period_does_not_count),
        CASE(a_host_is_judged_by_its_links_in_all_subnets),
        CASE(commands_list_only_plain_names_and_quote_the_rest),
        CASE(a_long_list_of_hosts_is_split_and_loses_none),
        CASE(the_text_fits_80_columns_for_any_period),
        CASE(days_begin_at_local_midnight),
        CASE(one_more_drop_at_a_boot_is_part_of_it_unless_the_link_flaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
