/* Every kind's samples, as mail programs and terminals leave them. */
#include "probe/import/kinds.h"
#include "probe/import/load.h"
#include "probe/import/paste/row_pattern.h"
#include "support/unit.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct result {
    bool is_refused, has_warning, doubts_name;
    uint64_t digest; /* of the readings */
};

/* Padding is left out, since its bytes are not defined. */
static uint64_t digest_of_reading(const struct reading *reading)
{
    const struct port_info *port = &reading->port;
    const struct attribute_value *value = &reading->attribute;
    switch (reading->kind) {
    case READING_NODE:
        return DIGEST(reading->node.type, reading->node.device, reading->node.system_guid);
    case READING_DESCRIPTION:
        return digest_of(reading->description, strlen(reading->description));
    case READING_PORT:
        return DIGEST(port->guid, port->lid, port->state, port->physical, port->mtu,
                      digest_of(port->lanes, sizeof port->lanes));
    case READING_LOGGED:
        return DIGEST(reading->logged.event, reading->logged.code, reading->logged.tally.count,
                      name_digest(reading->logged.name));
    case READING_LINK:
        return key_digest(reading->peer);
    case READING_COUNTERS:
        return DIGEST(digest_of(reading->counters.narrow.value, sizeof(uint64_t) * COUNTER_COUNT),
                      digest_of(reading->counters.wide.value, sizeof(uint64_t) * COUNTER_COUNT));
    case READING_ATTRIBUTE:
        return DIGEST(value->id, attribute_specs[value->id].type == TYPE_TEXT
                                     ? digest_of(value->text, strlen(value->text))
                                     : value->whole);
    default:
        return 0;
    }
}

static void take(void *context, const struct reading *reading)
{
    struct result *result = context;
    result->has_warning |= reading->kind == READING_UNJUDGED;
    if (reading->kind == READING_NOTE)
        result->doubts_name |= strstr(reading->note.text, "wrapped within a name") != NULL;
    else
        result->digest = DIGEST(result->digest, reading->kind, key_digest(reading->key),
                                digest_of_reading(reading));
}

/* How a text is altered. `put` writes one line of it. */
struct form {
    const char *name;
    void (*put)(const struct form *form, const char *line, FILE *out);
    const char *margin;
    size_t width;
};

static void put_whole(const struct form *form, const char *line, FILE *out)
{
    fprintf(out, "%s%s\n", form->margin, line);
}

static void put_coloured(const struct form *form, const char *line, FILE *out)
{
    fprintf(out, "%s\033[1;32m%s\033[0m\r\n", form->margin, line);
}

static void put_by_words(const struct form *form, const char *line, FILE *out)
{
    while (strlen(line) > form->width) {
        size_t end = form->width;
        while (end && !strchr(" \t", line[end]))
            end--;
        if (end <= strspn(line, " \t"))
            end += 1 + strcspn(line + end + 1, " \t");
        size_t next = end + strspn(line + end, " \t");
        while (end && strchr(" \t", line[end - 1]))
            end--;
        if (!line[next])
            break;
        fprintf(out, "%s%.*s\n", form->margin, (int)end, line);
        line += next;
    }
    put_whole(form, line, out);
}

static void put_by_bytes(const struct form *form, const char *line, FILE *out)
{
    for (; strlen(line) > form->width; line += form->width)
        fprintf(out, "%s%.*s\n", form->margin, (int)form->width, line);
    put_whole(form, line, out);
}

static void put_quoted_printable(const struct form *form, const char *line, FILE *out)
{
    size_t column = fprintf(out, "%s", form->margin);
    for (; *line; line++) {
        if (column >= form->width) {
            fputs("=\r\n", out);
            column = 0;
        }
        column += *line == '=' || *line == '\t' ? fprintf(out, "=%02X", *line)
                                                : fprintf(out, "%c", *line);
    }
    fputs("\r\n", out);
}

static struct result load_as(const char *path, const struct form *form, bool is_in_mail)
{
    struct text_file sample;
    struct text error;
    struct result result = {0};
    FILE *out = fdopen(memfd_create("paste", 0), "w");
    assert_true(text_file_open(&sample, path, MAX_SETTINGS_BYTES, &error));
    if (is_in_mail)
        fputs(
            "Subject: slow, again\n\nHi all,\nI see SymbolErrorCounter, LinkDownedCounter, "
            "PortRcvErrors rise.\n\n```text\n$ sudo run-it -s PortXmitWait,VL15Dropped,XmitPkts\n",
            out);
    for (char *rest = sample.bytes, *line; (line = strsep(&rest, "\n")) && (rest || *line);)
        form->put(form, line, out);
    if (is_in_mail)
        fputs("```\nThanks,\nAnn\n-- \nAnn, HPC operations, tel: 555 0100\n", out);
    fflush(out);
    struct text name = text_of("/dev/fd/%d", fileno(out));
    struct load_request request = {(const char *[]){name.s, FIXTURES "earlier.db_csv"},
                                   strstr(path, "/cables.") ? 2 : 1};
    result.is_refused = !load_files(&request, (struct sink){take, &result}, &error);
    fclose(out);
    text_file_close(&sample);
    return result;
}

typedef void sample_check(const struct file_kind *kind, const char *path, struct result clean);

static void check_samples(sample_check *check)
{
#define NAME(name, title) #name,
    static const char *const names[] = {FILE_KIND_TABLE(NAME)};
    for (size_t kind = 0; kind < FILE_KIND_COUNT; kind++) {
        glob_t found;
        if (glob(text_of(FIXTURES "kinds/%s.*", names[kind]).s, 0, NULL, &found) != 0)
            fail_msg("tests/fixtures/kinds has no sample called %s.*", names[kind]);
        for (size_t i = 0; i < found.gl_pathc; i++) {
            const char *path = found.gl_pathv[i];
            struct result clean = load_as(path, &(struct form){"clean", put_whole, ""}, false);
            if (clean.is_refused)
                fail_msg("%s is refused", path);
            check(file_kinds[kind], path, clean);
        }
        globfree(&found);
    }
}

static bool is_same(struct result result, struct result clean)
{
    return !result.is_refused && result.digest == clean.digest;
}

static void check_unwrapped(const struct file_kind *kind, const char *path, struct result clean)
{
    static const struct form forms[] = {
        {"plain", put_whole, ""},
        {"quoted", put_whole, "> > "},
        {"indented", put_whole, "    "},
        {"indented by a tab", put_whole, "\t"},
        {"coloured", put_coloured, ""},
        {"quoted-printable", put_quoted_printable, "> ", 73},
        {"narrow quoted-printable", put_quoted_printable, "", 20},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (!is_same(load_as(path, &forms[i], true), clean))
            fail_msg("%s is misread in a mail, %s", path, forms[i].name);
}

TEST(a_mail_around_any_kind_changes_nothing)
{
    check_samples(check_unwrapped);
}

static void check_wrapped(const struct file_kind *kind, const char *path, struct result clean)
{
    enum { NARROWEST = 40, NARROWEST_MAIL = 60, WIDEST = 132 };
    size_t misread = 0;
    for (size_t width = NARROWEST; width <= WIDEST; width++) {
        const struct form forms[] = {{"by words", put_by_words, width % 2 ? "> " : "", width},
                                     {"by bytes", put_by_bytes, width % 2 ? "" : "> ", width}};
        for (size_t i = 0; i < COUNT_OF(forms); i++) {
            struct result result = load_as(path, &forms[i], false);
            bool may_decline = !kind->is_printed || width < NARROWEST_MAIL;
            if (is_same(result, clean) || result.doubts_name ||
                (may_decline && (result.is_refused || result.has_warning)))
                continue;
            print_error("%s, wrapped %s at %zu: refused %d, warned of %d\n", path, forms[i].name,
                        width, result.is_refused, result.has_warning);
            misread++;
        }
    }
    assert_int_equal(misread, 0);
}

TEST(wrapped_rows_give_the_clean_result_or_say_why_not)
{
    check_samples(check_wrapped);
}

TEST(a_pattern_tells_a_whole_row_from_its_beginning)
{
    static const char pattern[] = "port %d:{ [%w == {%d|0x%x}]}*~{\"%s\"|}";
    static const struct {
        const char *text;
        enum row_fit fit;
    } cases[] = {
        {"PORT  7:", ROW_WHOLE},
        {"port 7: [A == 1] [B_2 == 0xf]\"a b\"", ROW_WHOLE},
        {"por", ROW_BEGUN},
        {"port 7: [A == 1] [B", ROW_BEGUN},
        {"port 7: \"a", ROW_BEGUN},
        {"port7:", ROW_NONE},
        {"port 7: [A = 1]", ROW_NONE},
        {"port 7: \"a\" more", ROW_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(row_pattern_fit(pattern, cases[i].text), cases[i].fit);
    assert_int_equal(row_pattern_fit("{~}*a", "  b"), ROW_NONE);
}

TEST(a_prompt_gives_its_command_and_its_host)
{
    static const struct {
        const char *line, *command, *host;
    } cases[] = {
        {"[root@gpu01 ~]# ibstat", "ibstat", "gpu01"},
        {"(env) [ann@gpu01 my dir]$ sudo /usr/sbin/ibstat -p", "sudo /usr/sbin/ibstat -p", "gpu01"},
        {"ann@gpu02:/tmp$ ibv_devinfo", "ibv_devinfo", "gpu02"},
        {"gpu03:~ # ibstat", "ibstat", "gpu03"},
        {"[root@admin ~]# ssh root@gpu04 ibstat", "ssh root@gpu04 ibstat", "gpu04"},
        {"[root@admin ~]# cat saved", "cat saved", ""},
        {"# ibqueryerrors -s A,B", "ibqueryerrors -s A,B", ""},
        {"$ anything", "anything", ""},
        {"# Port counters: Lid 2 port 2"},
        {"## Suppressed:"},
        {"gpu01: # Port counters: Lid 2 port 2"},
        {"Ca\t1 \"H-0002c90000000010\"\t\t# \"a@b HCA-1\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text line = text_of("%s", cases[i].line);
        assert_int_equal(prompt_command(line.s) != NULL, cases[i].command != NULL);
        if (!cases[i].command)
            continue;
        assert_string_equal(prompt_command(line.s), cases[i].command);
        assert_string_equal(prompt_host(line.s).s, cases[i].host);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pattern_tells_a_whole_row_from_its_beginning),
        cmocka_unit_test(a_prompt_gives_its_command_and_its_host),
        cmocka_unit_test(a_mail_around_any_kind_changes_nothing),
        cmocka_unit_test(wrapped_rows_give_the_clean_result_or_say_why_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
