#include "core/findings/kind_words.h"

#include "core/findings/kinds.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The Overview calls some incidents by other words than their kind's title. */
static const struct {
    const char *words;
    finding_set kinds;
} screen_words[] = {
    {"bad cable", KIND(PHYSICAL_ERRORS) | KIND(BIT_ERRORS)},
    {"weak cable", KIND(BIT_ERRORS) | KIND(RETRANSMISSIONS)},
    {"cables swapped", KIND(CHANGED_LINK) | KIND(WRONG_RAIL)},
    {"not as planned", KIND(CHANGED_LINK)},
    {"links missing", KIND(MISSING_LINK)},
    {"link at", KIND(DEGRADED_WIDTH) | KIND(DEGRADED_SPEED)},
    {"cable at", KIND(DEGRADED_WIDTH)},
    {"link flaps", KIND(LINK_FLAP)},
    {"link went down", KIND(LINK_DOWN)},
    {"down", KIND(HOST_DOWN) | KIND(LINK_DOWN)},
    {"was down", KIND(HOST_DOWN)},
    {"switch gone", KIND(SWITCH_LOST)},
    {"switch was gone", KIND(SWITCH_LOST)},
    {"switch does not answer", KIND(UNRESPONSIVE)},
    {"does not answer", KIND(UNRESPONSIVE)},
    {"no answer", KIND(UNRESPONSIVE)},
    {"hung", KIND(UNRESPONSIVE)},
    {"not answering", KIND(UNRESPONSIVE)},
    {"silent", KIND(UNRESPONSIVE)},
    {"slow host", KIND(SLOW_RECEIVER) | KIND(PCIE_DEGRADED)},
    {"pcie", KIND(PCIE_DEGRADED)},
    {"incast", KIND(OVERSUBSCRIBED)},
    {"full trunk", KIND(OVERSUBSCRIBED)},
    {"full at", KIND(OVERSUBSCRIBED)},
    {"drops", KIND(DISCARDS)},
    {"failing module", KIND(CABLE_ALARM)},
    {"module at", KIND(CABLE_ALARM)},
    {"dim light", KIND(CABLE_ALARM)},
    {"too much light", KIND(CABLE_ALARM)},
    {"fan", KIND(SWITCH_ALARM)},
    {"m keys needed", KIND(KEYS_NEEDED)},
    {"not made active", KIND(NOT_ACTIVE)},
    {"firmware", KIND(FIRMWARE_MISMATCH)},
};

/* Gives the words in lower case, with one blank between them. */
static struct text plain_words(const char *words)
{
    struct text plain = {0};
    bool is_after_gap = false;
    for (; *words; words++) {
        bool is_gap = !isalnum((unsigned char)*words);
        if (!is_gap)
            text_add(&plain, "%s%c", is_after_gap && plain.length ? " " : "",
                     tolower((unsigned char)*words));
        is_after_gap = is_gap;
    }
    return plain;
}

struct guess {
    struct text typed;
    finding_set kinds;
    size_t distance;
};

/* What was typed may be misspelt, or may go on as the screen does: "bad cable, 12 errors". */
static void consider(struct guess *guess, const char *words, finding_set kinds)
{
    struct text known = plain_words(words);
    size_t distance = 2 * text_distance(guess->typed.s, known.s);
    bool goes_on = guess->typed.length > known.length && guess->typed.s[known.length] == ' ' &&
                   !strncmp(guess->typed.s, known.s, known.length);
    if (goes_on)
        distance = 1;
    if (distance > 2 * (known.length / 3) || distance > guess->distance)
        return;
    guess->kinds = kinds | (distance == guess->distance ? guess->kinds : 0);
    guess->distance = distance;
}

static finding_set kinds_meant(const char *words)
{
    struct guess guess = {plain_words(words), .distance = SIZE_MAX};
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        consider(&guess, finding_types[kind].name, FINDING_BIT(kind));
        consider(&guess, finding_types[kind].title, FINDING_BIT(kind));
    }
    for (size_t i = 0; i < COUNT_OF(screen_words); i++)
        consider(&guess, screen_words[i].words, screen_words[i].kinds);
    return guess.kinds;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct text names_text(finding_set kinds, const char *separator)
{
    const char *names[FINDING_KIND_COUNT];
    size_t count = 0;
    struct text text = {0};
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (kinds & FINDING_BIT(kind))
            names[count++] = finding_types[kind].name;
    qsort(names, count, sizeof *names, compare_names);
    for (size_t i = 0; i < count; i++)
        text_join(&text, separator, names[i]);
    return text;
}

struct text kind_refusal_text(const char *words)
{
    char shown[41];
    text_clean(shown, sizeof shown, words);
    finding_set kinds = kinds_meant(shown);
    struct text text = text_of("'%s' is no kind of finding; ", shown);
    if (kinds)
        text_add(&text, "write %s", names_text(kinds, " or ").s);
    else
        text_add(&text, "put a name with blanks in quotes, and a # before a reason");
    return text;
}

struct text kind_list_text(void)
{
    finding_set alarms = 0;
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (finding_types[kind].at_worst > SEVERITY_INFO)
            alarms |= FINDING_BIT(kind);
    return names_text(alarms, ", ");
}
