/* The HTML page and the screen's sheet, from records that are made here. */
#include "core/history/wording.h"
#include "support/unit.h"
#include "ui/history/html.h"
#include "ui/history/sheet.h"

#define NOW ((micros)1798718400 * SECOND)
#define HOSTILE "\"'><script>x</script>&lt;"
#define ESCAPED "&#34;&#39;&#62;&#60;script&#62;x&#60;/script&#62;&#38;lt;"

static const struct history_query week = {.since = NOW - 7 * DAY, .until = NOW};

static struct link_end end_of(uint64_t guid, const char *name, bool is_host)
{
    struct link_end end = {.key = {guid, 1}};
    text_copy(end.name, sizeof end.name, name);
    text_copy(end.label, sizeof end.label, text_of("%s/1", name).s);
    text_copy(end.host, sizeof end.host, is_host ? name : "");
    return end;
}

/* The link drops every day, and its light sinks by half a decibel a day. */
static struct link_records *add_failing_link(struct history_records *records, const char *host)
{
    uint64_t guid = 2 * records->links.count + 1;
    struct link_records link = {{end_of(guid, host, true), end_of(guid + 1, "leaf", false)}};
    struct gauge_series light = {.gauge = GAUGE_RX_POWER, .low = -6, .high = 4, .last_read = NOW};
    for (micros time = week.since + HOUR; time < NOW; time += DAY)
        VECTOR_ADD(&link.outages, (struct outage_record){time, time + MINUTE, 1, OUTAGE_DROP});
    for (int hour = 0; hour < 7 * 24; hour++)
        VECTOR_ADD(&light.samples,
                   (struct gauge_sample){week.since + hour * HOUR, (float)hour / -48});
    VECTOR_ADD(&link.series, light);
    VECTOR_ADD(&records->links, link);
    if (!records->watched.count)
        VECTOR_ADD(&records->watched, (struct stretch){NOW - 400 * DAY, NOW});
    return &records->links.items[records->links.count - 1];
}

/* This releases the records. The caller frees the page. */
static char *page_of(struct history_records *records, const struct history_query *query)
{
    struct assessment assessment;
    char *page;
    size_t size;
    FILE *out = open_memstream(&page, &size);
    history_assess(&assessment, records, 1, query);
    history_html(&assessment, out);
    fclose(out);
    assessment_release(&assessment);
    history_records_release(records);
    return page;
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

TEST(the_page_answers_each_question)
{
    struct history_records records = {0};
    add_failing_link(&records, "gpu1");
    char *page = page_of(&records, &week);
    assert_contains(page, "<h1>1 link to repair; 1 host to drain</h1>");
    assert_contains(page, "title=\"drops\">7<");
    assert_contains(page, "At its limit in about 5 days");
    assert_contains(page, "extrapolation");
    assert_contains(page, "scontrol update nodename=gpu1 state=drain");
    assert_int_equal(count_of(page, "<svg"), 3);
    assert_int_equal(count_of(page, "class=\"dropped\""), 7);
    free(page);
}

TEST(what_a_host_can_set_stays_text)
{
    struct history_records records = {.subnet = "subnet" HOSTILE};
    struct link_records *link = add_failing_link(&records, "name" HOSTILE);
    text_copy(link->ends[0].rack, sizeof link->ends[0].rack, "B07" HOSTILE);
    text_copy(link->ends[1].panel, sizeof link->ends[1].panel, "<script>");
    VECTOR_ADD(&link->cables, (struct cable_record){NOW - 9 * DAY, 0, "old" HOSTILE});
    VECTOR_ADD(&link->cables, (struct cable_record){NOW - 6 * DAY, 0, "new" HOSTILE});
    char *page = page_of(&records, &week);
    assert_int_equal(count_of(page, "<script") + count_of(page, "&lt;"), 0);
    static const char *const fields[] = {"subnet", "name", "B07", "old", "new"};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        assert_contains(page, text_of("%s" ESCAPED, fields[i]).s);
    free(page);
}

TEST(a_year_of_very_many_faults_can_still_be_sent)
{
    struct history_records records = {0};
    for (int i = 0; i < 700; i++)
        add_failing_link(&records, text_of("gpu%d", i).s);
    char *page = page_of(&records, &(struct history_query){.since = NOW - 365 * DAY, .until = NOW});
    assert_contains(page, "<b>700</b> links to repair");
    assert_contains(page, "These are the first 300 of 700.");
    assert_contains(page, "These are the first 12 of 700.");
    assert_in_range(strlen(page), 1, 600000);
    free(page);
}

TEST(a_period_that_nobody_watched_is_not_called_sound)
{
    char *page = page_of(&(struct history_records){0}, &week);
    assert_contains(page, "Nothing is known");
    assert_int_equal(count_of(page, "links to repair") + count_of(page, "calls for a repair"), 0);
    free(page);
}

static struct history_sheet sheet_at(struct history_records *records, micros until)
{
    struct history_query query = {.since = until - SHEET_PERIOD, .until = until};
    struct assessment assessment;
    history_assess(&assessment, records, 1, &query);
    struct history_sheet sheet = history_sheet_of(&assessment, &query);
    assessment_release(&assessment);
    return sheet;
}

TEST(a_sheet_of_an_earlier_moment_has_nothing_later)
{
    struct history_records records = {0};
    struct link_records *link = add_failing_link(&records, "gpu1");
    micros moment = week.since + DAY + 2 * HOUR;
    VECTOR_ADD(&link->cables, (struct cable_record){NOW - 9 * DAY, 0, "OLD"});
    VECTOR_ADD(&link->cables, (struct cable_record){moment + 2 * DAY, 0, "NEW"});
    VECTOR_ADD(&link->errors, (struct error_record){moment + HOUR, moment + HOUR, 500});
    VECTOR_ADD(&link->passes, moment + 3 * DAY);

    struct history_sheet sheet = sheet_at(&records, NOW);
    assert_string_equal(sheet.entries.items->serial, "NEW");
    assert_string_equal(sheet.hosts.s, "Drain gpu1");
    free(sheet.entries.items);

    sheet = sheet_at(&records, moment);
    const struct history_entry *entry = history_sheet_find(&sheet, link->ends[1].key);
    assert_non_null(entry);
    assert_int_equal(entry->drops, 2);
    assert_int_equal(entry->errors, 0);
    assert_string_equal(entry->serial, "OLD");
    assert_contains(entry->record.s, "second time this month");
    assert_null(strstr(entry->record.s, "replaced"));
    assert_null(strstr(entry->record.s, "verify"));
    free(sheet.entries.items);
    history_records_release(&records);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_page_answers_each_question),
        cmocka_unit_test(what_a_host_can_set_stays_text),
        cmocka_unit_test(a_year_of_very_many_faults_can_still_be_sent),
        cmocka_unit_test(a_period_that_nobody_watched_is_not_called_sound),
        cmocka_unit_test(a_sheet_of_an_earlier_moment_has_nothing_later),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
