#include "app/config/command_line.h"

#include "app/config/settings.h"

#include <getopt.h>
#include <string.h>

enum { MOST_OPTIONS = 128, FIRST_LONG = 256, FIRST_NEGATED = 512 };

/* The table in getopt's form. */
struct getopt_table {
    struct option longs[2 * MOST_OPTIONS];
    char negated_names[MOST_OPTIONS][32];
    struct text letters;
};

void command_line_print_help(FILE *out, bool all)
{
    fputs("Usage: ibfabtop [OPTION]...                top for an InfiniBand fabric\n"
          "       ibfabtop [OPTION]... -- COMMAND...  run it, and report on its whole run\n",
          out);
    for (size_t i = 0; i < option_count; i++) {
        const struct option_type *type = &option_types[i];
        if (!type->name) {
            fprintf(out, "\n%s%s", type->help, *type->help ? ":\n" : "");
            continue;
        }
        if (type->is_rare && !all)
            continue;
        struct text usage = {0};
        if (type->letter)
            text_add(&usage, "-%c, ", type->letter);
        text_add(&usage, "--%s", type->name);
        if (type->value)
            text_add(&usage, "%s%s", option_takes_next_word(type) ? " " : "", type->value);
        fprintf(out, "  %-27s %s\n", usage.s, type->help);
    }
    if (all)
        fputs("\nPut no- before a name, as in --no-reference, to pass over the settings file.\n",
              out);
}

/* This is what getopt returns for the option. */
static int code_of(const struct option_type *type)
{
    return type->letter ? type->letter : FIRST_LONG + (int)(type - option_types);
}

static const struct option_type *type_of(int code)
{
    if (code >= FIRST_NEGATED)
        return &option_types[code - FIRST_NEGATED];
    for (size_t i = 0; i < option_count; i++)
        if (option_types[i].name && code == code_of(&option_types[i]))
            return &option_types[i];
    return NULL;
}

static bool can_be_negated(const struct option_type *type)
{
    return type->from_file || type == option_find("settings");
}

static void describe_options(struct getopt_table *table)
{
    struct option *longs = table->longs;
    struct text *letters = &table->letters;
    assert(option_count < MOST_OPTIONS);
    *letters = text_of("+:");
    for (size_t i = 0; i < option_count; i++) {
        const struct option_type *type = &option_types[i];
        int argument = no_argument;
        if (type->value)
            argument = option_needs_value(type) ? required_argument : optional_argument;
        if (type->name)
            *longs++ = (struct option){type->name, argument, NULL, code_of(type)};
        if (can_be_negated(type)) {
            snprintf(table->negated_names[i], sizeof table->negated_names[i], "no-%s", type->name);
            *longs++ =
                (struct option){table->negated_names[i], no_argument, NULL, FIRST_NEGATED + (int)i};
        }
        if (type->letter)
            text_add(letters, "%c%s", type->letter, type->value ? ":" : "");
    }
}

/* It gives NULL unless a slip of one or two letters explains the word. */
static const char *option_near(const char *name)
{
    const char *nearest = NULL;
    size_t least = MIN(strlen(name) / 2, 3);
    for (size_t i = 0; i < option_count; i++) {
        if (option_types[i].name && text_distance(name, option_types[i].name) < least) {
            nearest = option_types[i].name;
            least = text_distance(name, nearest);
        }
    }
    return nearest;
}

/* An unknown option is named without its value, which may be a key. */
static bool refuse(int code, bool lacks_value, const char *word, struct text *error)
{
    const struct option_type *type = type_of(code);
    if (type && lacks_value)
        return fail_with(error, "--%s needs a value (%s); see --help", type->name, type->value);
    if (type)
        return fail_with(error, "--%s%s takes no value; see --help",
                         code >= FIRST_NEGATED ? "no-" : "", type->name);
    if (code)
        return fail_with(error, "unknown option -%c; see --help", code);
    struct text name = text_of("%.*s", (int)strcspn(word, "="), word);
    const char *nearest = option_near(name.s + strspn(name.s, "-"));
    if (nearest)
        return fail_with(error, "unknown option %s; see --help, or try --%s", name.s, nearest);
    return fail_with(error, "unknown option %s; see --help", name.s);
}

/* `*earlier` is what the option was given before, or NULL. The same value again drops nothing. */
static bool check_repeat(const struct option_type *type, const char **earlier, const char *value,
                         struct text *error)
{
    if (type->is_single && *earlier && (type->second_value || strcmp(*earlier, value) != 0))
        return fail_with(error,
                         "--%s is given twice, and takes only one value: '%.200s' or '%.200s'",
                         type->name, *earlier, value);
    *earlier = value;
    return true;
}

static bool set(struct config *config, const struct option_type *type, char *value,
                struct text *error)
{
    struct text why;
    bool is_set = type == option_find("default") ? settings_note_default(config, value, &why)
                                                 : option_set(config, type->name, value, &why);
    if (type->is_secret && value)
        memset(value, 'x', strlen(value));
    if (!is_set)
        return fail_with(error, "--%s: %s", type->name, why.s);
    return settings_note_option(config, type, value ? value : FLAG_ON, error);
}

static bool set_second(struct config *config, const struct option_type *type, char *value,
                       struct text *error)
{
    if (!value || value[0] == '-')
        return fail_with(error, "--%s: it needs %s", type->name, type->second_value);
    return set(config, type, value, error);
}

/* `rest` is the index of the first word that is no option. */
static bool set_command(struct config *config, int argc, char **argv, int rest, struct text *error)
{
    bool follows_dashes = rest > 1 && !strcmp(argv[rest - 1], "--");
    if (rest < argc && !follows_dashes)
        return fail_with(error,
                         "unexpected '%s'. A command goes after --, a file after --load, and a "
                         "demo's name as in --demo=back-to-back",
                         argv[rest]);
    if (rest == argc && follows_dashes)
        return fail_with(error, "there is no command after --");
    if (rest < argc)
        config->show.command = argv + rest;
    return true;
}

bool command_line_parse(struct config *config, int argc, char **argv, struct text *error)
{
    struct getopt_table table = {0};
    const char *given[MOST_OPTIONS] = {0};
    describe_options(&table);
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, table.letters.s, table.longs, NULL)) != -1;) {
        const struct option_type *type = type_of(code);
        if (!type)
            return refuse(optopt, code == ':', argv[optind - 1], error);
        if (code >= FIRST_NEGATED) {
            if (!settings_note_option(config, type, NULL, error))
                return false;
            continue;
        }
        if (!optarg && option_takes_next_word(type) && optind < argc && argv[optind][0] != '-')
            optarg = argv[optind++];
        if (!check_repeat(type, &given[type - option_types], optarg ? optarg : "", error) ||
            !set(config, type, optarg, error))
            return false;
        if (type->second_value && !set_second(config, type, argv[optind++], error))
            return false;
    }
    return set_command(config, argc, argv, optind, error);
}

bool command_line_has_check(char **argv)
{
    while (*argv && strcmp(*argv, "--") != 0 && strcmp(*argv, "--check") != 0)
        argv++;
    return *argv && !strcmp(*argv, "--check");
}

bool command_line_has_json(char **argv)
{
    for (; *argv && strcmp(*argv, "--") != 0; argv++)
        if (!strcmp(*argv, "--format=json") ||
            (!strcmp(*argv, "--format") && argv[1] && !strcmp(argv[1], "json")))
            return true;
    return false;
}
