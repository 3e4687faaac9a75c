#include "app/config/settings.h"

#include "base/text_file.h"
#include "store/settings_file.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void add_setting(struct config *config, const struct option_type *type, const char *value,
                        enum setting_source source, long line)
{
    char *copy = value ? duplicate(value, strlen(value) + 1) : NULL;
    VECTOR_ADD(&config->settings, (struct setting){type, type->name, copy, source, line,
                                                   .is_in_force = source == FROM_COMMAND_LINE});
}

static bool is_same_value(const char *a, const char *b)
{
    return a && b ? !strcmp(a, b) : a == b;
}

bool settings_note_option(struct config *config, const struct option_type *type, const char *value,
                          struct text *error)
{
    const struct setting *earlier = config_setting(config, type->name, FROM_COMMAND_LINE);
    if (earlier && !earlier->value != !value)
        return fail_with(error, "--%s and --no-%s do not go together", type->name, type->name);
    add_setting(config, type, value, FROM_COMMAND_LINE, 0);
    return true;
}

/* Gives a name in lower case, with single dashes between its words. */
static struct text plain_name(const char *name)
{
    struct text plain = {0};
    for (name += strspn(name, "-"); *name; name++)
        text_add(&plain, "%c", strchr("_ \t", *name) ? '-' : tolower((unsigned char)*name));
    return plain;
}

static size_t distance_to(const struct option_type *type, const char *name)
{
    size_t distance = text_distance(plain_name(name).s, plain_name(type->name).s);
    return type->alias ? MIN(distance, text_distance(plain_name(name).s, type->alias)) : distance;
}

/* Of two names that are equally near, one that the file may have is preferred. */
static const struct option_type *nearest_type(const char *name)
{
    const struct option_type *nearest = NULL;
    size_t least = SIZE_MAX;
    for (const struct option_type *type = option_types; type < option_types + option_count;
         type++) {
        size_t rank = type->name ? 2 * distance_to(type, name) + !type->from_file : SIZE_MAX;
        if (rank < least) {
            least = rank;
            nearest = type;
        }
    }
    return nearest;
}

/* A key may stand where a name should, so only letters that could not be one are repeated. */
static bool refuse_name(const char *name, const struct option_type *nearest, struct text *error)
{
    size_t letters = strcspn(name, "0123456789");
    if (strspn(name, "abcdefABCDEF") >= letters)
        return fail_with(error, "expected a setting's name, as in expect-speed = NDR");
    return fail_with(error, "there is no setting '%.*s%s'; the nearest is '%s'", (int)letters, name,
                     name[letters] ? "..." : "", nearest->name);
}

static const struct option_type *find_settable(const char *name, struct text *error)
{
    const struct option_type *type = nearest_type(name);
    if (distance_to(type, name))
        refuse_name(name, type, error);
    else if (type->writes_to_fabric)
        fail_with(error, "%s writes to the fabric, so it must be typed each time, as --%s",
                  type->name, type->name);
    else if (!type->from_file)
        fail_with(error,
                  "%s chooses what one run does, and a setting is for every run; give it on the "
                  "command line, as --%s",
                  type->name, type->name);
    else
        return type;
    return NULL;
}

static bool is_among(const char *words, const char *word)
{
    return !strchr(word, ' ') && strcasestr(words, text_of(" %s ", word).s);
}

/* A flag's value becomes FLAG_ON, or NULL. */
static bool check_value(const struct option_type *type, const char **value, struct text *error)
{
    struct text why;
    if (!type->value) {
        bool is_on = is_among(" yes true on 1 ", *value);
        bool is_known = is_on || is_among(" no false off 0 ", *value);
        *value = is_on ? FLAG_ON : NULL;
        return is_known || fail_with(error, "%s: it must be yes or no", type->name);
    }
    if (!**value)
        return fail_with(error, "%s: it needs a value (%s)", type->name, type->value);
    struct config scratch;
    config_init(&scratch);
    bool is_sound = option_set(&scratch, type->name, *value, &why);
    config_release(&scratch);
    return is_sound || fail_with(error, "%s: %s", type->name, why.s);
}

bool settings_note_default(struct config *config, const char *assignment, struct text *error)
{
    size_t length = strcspn(assignment, "=");
    const char *value = assignment + length + (assignment[length] != '\0');
    const struct option_type *type =
        find_settable(text_of("%.*s", (int)length, assignment).s, error);
    if (type && type->is_secret)
        return fail_with(error, "every user can see a command line, so put the key in a file");
    if (!type || !check_value(type, &value, error))
        return false;
    add_setting(config, type, value, FROM_DEFAULT_OPTION, 0);
    return true;
}

static bool note_line(struct config *config, const struct settings_file *file,
                      const struct settings_line *line, struct text *error)
{
    const struct option_type *type = find_settable(line->name, error);
    if (!type)
        return false;
    if (type->is_command && file->distrust.length)
        return fail_with(error,
                         "%s runs a command, so it cannot come from a file that others can write: "
                         "%s",
                         type->name, file->distrust.s);
    const char *value = settings_file_value(line->rest, type->is_command);
    struct path_name path = path_name_of("%s/%s", file->folder.s, value);
    if (option_names_path(type) && *value && *value != '/' && file->folder.length)
        value = path.s;
    if (!check_value(type, &value, error))
        return false;
    const struct setting *earlier = config_setting(config, type->name, FROM_FILE);
    if (earlier && is_same_value(earlier->value, value))
        return true;
    if (earlier && !type->adds_up)
        return fail_with(error, "%s has another value on line %ld; keep one of the two", type->name,
                         earlier->line);
    add_setting(config, type, value, FROM_FILE, line->number);
    return true;
}

/* Returns NULL if there is no file to read. */
static const char *choose_file(struct config *config)
{
    const char *named = getenv("IBFABTOP_SETTINGS");
    if (config_is_given(config, "settings"))
        return config->settings_file;
    if (named && *named)
        return named;
    if (access(DEFAULT_SETTINGS, R_OK) == 0)
        return DEFAULT_SETTINGS;
    config->settings_are_unreadable = errno == EACCES;
    return errno == ENOENT || errno == EACCES ? NULL : DEFAULT_SETTINGS;
}

bool settings_read_file(struct config *config, struct text *error)
{
    struct settings_file file;
    struct text why;
    const char *path = config->settings_file = choose_file(config);
    if (!path)
        return true;
    bool is_sound = settings_file_read(path, &file, error);
    FOR_EACH (line, &file.lines)
        if (is_sound && !note_line(config, &file, line, &why))
            is_sound = fail_with(error, "%s, line %ld: %s", path, line->number, why.s);
    settings_file_release(&file);
    return is_sound;
}

static enum run_kind source_kind(const struct config *config)
{
    if (config->history)
        return RUN_HISTORY;
    if (config->replay || config->compared[0] || config->forget)
        return RUN_REPLAY;
    if (config->follow)
        return RUN_FOLLOW;
    if (config->loads.count)
        return RUN_LOAD;
    if (config->demo)
        return RUN_DEMO;
    return config->local ? RUN_LOCAL : RUN_FABRIC;
}

unsigned settings_run_kinds(const struct config *config)
{
    const struct show_options *show = &config->show;
    unsigned kinds = source_kind(config);
    if (config->local && config->forget && !config->record.folder)
        return kinds | RUN_NODE_CHECK;
    if (!(kinds & RUN_SWEEPS))
        return kinds;
    bool is_real = !config->demo, records = config->record.folder && !config->verify;
    bool reports_once = show->gives_verdict || show->command || show->format == FORMAT_CABLES ||
                        config->bundle || config->save_reference || config->verify;
    bool has_no_screen = config->batch || show->output || !isatty(STDOUT_FILENO);
    bool exports = show->format == FORMAT_PROMETHEUS && show->output && !reports_once;
    if (kinds == RUN_FABRIC && !config->save_reference)
        kinds |= RUN_TOPOLOGY;
    if (config->verify || (config->local && show->gives_verdict && !records))
        kinds |= RUN_NODE_CHECK;
    if (records)
        kinds |= is_real ? RUN_RECORDER | RUN_SERVICE : RUN_RECORDER;
    if (exports && (records || (!show->count && !show->duration)))
        kinds |= RUN_EXPORTER;
    if (is_real && has_no_screen && !reports_once)
        kinds |= RUN_BATCH;
    /* Somebody who merely shares the site's file must not page the site's operators. */
    if (kinds & RUN_BATCH && (records || config_is_given(config, "settings")))
        kinds |= RUN_ALERTER;
    return kinds;
}

bool setting_apply(const struct setting *setting, struct config *config, struct text *error)
{
    return !setting->value ||
           option_set(config, setting->name, setting->type->value ? setting->value : NULL, error);
}

static const struct setting *overriding(const struct config *config, const struct setting *setting)
{
    const struct setting *higher = config_setting(config, setting->name, FROM_COMMAND_LINE);
    if (!higher && setting->source == FROM_DEFAULT_OPTION)
        return config_setting(config, setting->name, FROM_FILE);
    return higher;
}

static bool is_of_other_adapter(const struct config *config, const struct setting *setting)
{
    const struct setting *in_file = config_setting(config, "Ca", FROM_FILE);
    const struct setting *given = config_setting(config, "Ca", FROM_COMMAND_LINE);
    return setting->type->is_of_adapter && in_file && given &&
           !is_same_value(in_file->value, given->value);
}

/* A service's options are in a file that nobody may have looked at for years. */
static void warn_of_override(struct config *config, const struct setting *setting,
                             const struct setting *option)
{
    if (setting->source == FROM_FILE && !is_same_value(setting->value, option->value))
        text_join(&config->warning, " ",
                  text_of("The option --%s%s overrides line %ld of %s.", option->value ? "" : "no-",
                          option->name, setting->line, config->settings_file)
                      .s);
}

bool settings_apply(struct config *config, unsigned run_kinds, struct text *error)
{
    /* A verdict without the site's expectations could be a wrong OK. */
    if (config->settings_are_unreadable && (run_kinds & (RUN_FABRIC | RUN_LOCAL)))
        return fail_with(error, "%s: %s; --no-settings runs without it", DEFAULT_SETTINGS,
                         strerror(EACCES));
    FOR_EACH (setting, &config->settings) {
        if (setting->source == FROM_COMMAND_LINE || !(setting->type->from_file & run_kinds))
            continue;
        const struct setting *higher = overriding(config, setting);
        if (higher && (run_kinds & RUN_RECORDER))
            warn_of_override(config, setting, higher);
        setting->is_in_force = !higher && !is_of_other_adapter(config, setting);
        if (setting->is_in_force && !setting_apply(setting, config, error))
            return false;
    }
    return true;
}
