/* --silence and --unsilence change the ignore file, and ask nothing of the fabric. */
#include "app/modes/modes.h"

#include "base/clock.h"
#include "base/user_name.h"
#include "core/findings/silencing.h"
#include "store/ignore_edit.h"
#include "store/ignore_file.h"
#include "ui/silence_text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define PATIENCE (10 * SECOND)

static struct text subject_text(const struct silence_matcher *matcher)
{
    struct text text = silence_place_text(matcher);
    if (matcher->kind[0])
        text_join(&text, " ", matcher->kind);
    return text;
}

static bool append_rule(const struct ignore_edit *edit, const char *subject,
                        const struct silence_terms *terms, struct text *error)
{
    char *line = NULL;
    size_t size;
    FILE *out = open_memstream(&line, &size);
    if (!out)
        return fail_with(error, "%s", strerror(errno));
    ignore_write_subject(out, subject, terms);
    bool ok = (fclose(out) == 0 || fail_with(error, "%s", strerror(errno))) &&
              ignore_edit_add(edit, line, error);
    free(line);
    return ok;
}

/* A new rule takes nothing away, so whoever means to shorten a silence must hear of the old one. */
static void print_longer_rule(const struct ignore_edit *edit, const struct silence *added)
{
    silence_list rules = {0};
    micros last = added->end;
    ignore_file_read(edit->path, edit->now, &rules, &(struct text){0});
    FOR_EACH (rule, &rules)
        if (silence_place_id(&rule->matcher) == silence_place_id(&added->matcher) &&
            (!rule->matcher.kind[0] || !strcmp(rule->matcher.kind, added->matcher.kind)))
            last = MAX(last, rule->end);
    if (last > added->end)
        printf("An earlier rule silences it %s; --unsilence lifts them.\n",
               silence_until_text(last).s);
    silence_list_release(&rules);
}

static bool add(const struct config *config, const struct ignore_edit *edit, struct silence *rule,
                struct text *error)
{
    struct text user = user_name();
    rule->end =
        silence_end_after(edit->now, config->show.duration ? config->show.duration : USUAL_SILENCE);
    struct silence_terms terms = {edit->now, rule->end, config->reason ? config->reason : "",
                                  user.s};
    if (!append_rule(edit, config->silence, &terms, error))
        return false;
    printf("Silenced %s %s, in %s.\n", subject_text(&rule->matcher).s,
           silence_until_text(rule->end).s, edit->path);
    print_longer_rule(edit, rule);
    return true;
}

/* The screen's rule names a GUID, and its comment begins with the two ends of the link. */
static bool comment_names(const struct silence *rule, const char *place)
{
    const char *ends[] = {rule->reason, strstr(rule->reason, " <-> ")};
    if (ends[1])
        ends[1] += strlen(" <-> ");
    for (size_t i = 0; i < COUNT_OF(ends) && ends[i]; i++) {
        if (strncasecmp(ends[i], place, strlen(place)) != 0)
            continue;
        const char *rest = ends[i] + strlen(place);
        if (!*rest || !strncmp(rest, ": ", 2) || !strncmp(rest, " <-> ", strlen(" <-> ")))
            return true;
    }
    return false;
}

static bool is_meant(const void *context, const struct silence *rule)
{
    const struct silence_matcher *wanted = context, *matcher = &rule->matcher;
    if (wanted->kind[0] && strcmp(wanted->kind, matcher->kind) != 0)
        return false;
    return silence_place_id(wanted) == silence_place_id(matcher) ||
           (matcher->guid && matcher->kind[0] && comment_names(rule, silence_place_text(wanted).s));
}

static bool lift(const struct ignore_edit *edit, const struct silence_matcher *wanted,
                 struct text *error)
{
    silence_list removed = {0};
    bool ok = ignore_edit_remove(edit, is_meant, wanted, &removed, error);
    if (ok && !removed.count)
        ok = fail_with(error, "--unsilence: %s has no rule for %s; name it as its line does",
                       edit->path, subject_text(wanted).s);
    FOR_EACH (rule, &removed)
        if (ok)
            printf("Lifted %s%s%s\n", subject_text(&rule->matcher).s, rule->reason[0] ? " # " : "",
                   rule->reason);
    silence_list_release(&removed);
    return ok;
}

bool change_silences(const struct config *config, struct text *error)
{
    struct ignore_edit edit = {config->show.ignore_file, clock_wall(), PATIENCE};
    struct silence rule;
    bool ok;
    if (config->silence)
        ok = ignore_subject_parse("--silence", config->silence, &rule, error) &&
             add(config, &edit, &rule, error);
    else
        ok = ignore_subject_parse("--unsilence", config->unsilence, &rule, error) &&
             lift(&edit, &rule.matcher, error);
    silence_release(&rule);
    return ok;
}
