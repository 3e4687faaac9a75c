#include "ui/report/plugin.h"

#include "ui/report/json_writer.h"

static const struct {
    const char *word, *name;
} states[] = {
    {"OK", "ok"}, {"WARNING", "warning"}, {"CRITICAL", "critical"}, {"UNKNOWN", "unknown"}};

const char *plugin_word(int status)
{
    assert((size_t)status < COUNT_OF(states));
    return states[status].word;
}

/* CRITICAL outranks UNKNOWN, so that a subnet which cannot be seen hides no error. */
int plugin_worse(int a, int b)
{
    return a == EXIT_CRITICAL || b == EXIT_CRITICAL ? EXIT_CRITICAL : MAX(a, b);
}

static void replace_bars(char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (bytes[i] == '|')
            bytes[i] = '?';
}

/* Each item is label=value;warning;critical;minimum, and a threshold of 0 means "above 0". */
static void print_performance(const struct check_summary *summary, FILE *out)
{
    fprintf(out,
            " | errors=%zu;;0;0 warnings=%zu;0;;0 ports=%zu;;;0 unread=%zu;0;;0 silenced=%zu;;;0",
            summary->errors, summary->warnings, summary->ports, summary->unread, summary->silenced);
}

void plugin_print(struct page *page, const struct check_summary *summary, FILE *out)
{
    assert(page->lines.count);
    FOR_EACH (line, &page->lines)
        replace_bars(line->bytes.items, line->bytes.count);
    /* The figures are not put on the page, since a line that is too long would lose them. */
    const struct line *first = page->lines.items;
    fwrite(first->bytes.items, 1, first->bytes.count, out);
    if (summary)
        print_performance(summary, out);
    fputc('\n', out);
    page_print(&(struct page){.lines = {page->lines.items + 1, page->lines.count - 1}}, out);
}

void plugin_put_verdict(struct json *json, int status, const char *error)
{
    assert((size_t)status < COUNT_OF(states));
    json_put(json, "verdict", value_word(states[status].name));
    if (*error)
        json_put(json, "error", value_text(error));
}

void plugin_print_unknown(const char *error, bool as_json, FILE *out)
{
    if (!as_json) {
        struct text line = text_of("%s", error);
        replace_bars(line.s, line.length);
        fprintf(out, "FABRIC %s: %s\n", plugin_word(EXIT_CANNOT_RUN), line.s);
        return;
    }
    struct json json = json_start();
    json_begin_object(&json, NULL);
    json_put(&json, "schema", value_whole(REPORT_SCHEMA));
    plugin_put_verdict(&json, EXIT_CANNOT_RUN, error);
    json_end_object(&json);
    json_finish(&json, out);
}
