/* Prints every setting and where its value came from, as a settings file. */
#include "app/config/settings.h"
#include "app/modes/modes.h"
#include "base/text_file.h"
#include "store/settings.h"
#include "store/settings_file.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { COMMENT_COLUMN = 40 };

struct listing {
    const struct config *config;
    FILE *out;
    const char *ibdiag_path;
    struct ibdiag_conf ibdiag;
};

static void end_line(FILE *out, size_t length, const char *origin)
{
    struct text clean;
    text_clean(clean.s, sizeof clean.s, origin);
    fprintf(out, "%*s # %s\n", length < COMMENT_COLUMN ? (int)(COMMENT_COLUMN - length) : 0, "",
            clean.s);
}

/* What a settings file cannot say, or need not, is a comment. */
static void print_remark(FILE *out, const char *name, const char *remark, const char *origin)
{
    struct text line = text_of("#%s = %s", name, remark);
    text_clean(line.s, sizeof line.s, line.s);
    fputs(line.s, out);
    end_line(out, line.length, origin);
}

static void print_value(FILE *out, const char *name, const char *value, const char *origin)
{
    char *clean = allocate(strlen(value) + 1, 1);
    text_clean(clean, strlen(value) + 1, value);
    struct text start = text_of("%s = ", name);
    fputs(start.s, out);
    end_line(out, start.length + settings_file_write_value(out, clean), origin);
    free(clean);
}

static struct text origin_of(const struct config *config, const struct setting *setting)
{
    const struct setting *line = config_setting(config, setting->name, FROM_FILE);
    struct text origin =
        text_of("%s", setting->source == FROM_DEFAULT_OPTION ? "--default" : "command line");
    if (setting->source == FROM_FILE)
        origin = text_of("%s:%ld", config->settings_file, setting->line);
    else if (line)
        text_add(&origin, ", in place of line %ld", line->line);
    if (!setting->is_in_force)
        text_add(&origin, ", not used by this run");
    return origin;
}

static void print_setting(const struct listing *listing, const struct setting *setting)
{
    const struct option_type *type = setting->type;
    struct text origin = origin_of(listing->config, setting);
    char here[PATH_MAX];
    if (!setting->value && type->value)
        print_remark(listing->out, type->name, type->usual ? type->usual : "", origin.s);
    else if (!setting->value)
        print_value(listing->out, type->name, "no", origin.s);
    else if (type->is_secret)
        print_remark(listing->out, type->name, "(not shown)", origin.s);
    else if (option_names_path(type) && *setting->value != '/' && getcwd(here, sizeof here))
        print_value(listing->out, type->name, path_name_of("%s/%s", here, setting->value).s,
                    origin.s);
    else
        print_value(listing->out, type->name, setting->value, origin.s);
}

/* Returns false if the option was given nowhere. */
static bool print_given(const struct listing *listing, const struct option_type *type)
{
    const struct setting *last = NULL;
    for (enum setting_source source = 0; source <= FROM_COMMAND_LINE; source++)
        if (config_setting(listing->config, type->name, source))
            last = config_setting(listing->config, type->name, source);
    FOR_EACH (setting, &listing->config->settings)
        if (setting == last ||
            (setting->type == type && type->adds_up && last && setting->source == last->source))
            print_setting(listing, setting);
    return last;
}

/* The result is empty if ibdiag.conf does not set that option. */
static struct text ibdiag_value(const struct ibdiag_conf *conf, const char *name)
{
    if (!strcmp(name, "Ca"))
        return text_of("%s", conf->adapter);
    if (!strcmp(name, "Port") && conf->port != ANY_PORT)
        return text_of("%d", conf->port);
    if (!strcmp(name, "timeout") && conf->timeout_ms)
        return text_of("%d", conf->timeout_ms);
    return text_of("%s", !strcmp(name, "m_key") && conf->m_key ? "(not shown)" : "");
}

static void print_option(const struct listing *listing, const struct option_type *type)
{
    struct text inherited = ibdiag_value(&listing->ibdiag, type->name);
    const char *unset = type->value ? "" : "no";
    if (print_given(listing, type))
        return;
    if (inherited.length)
        print_remark(listing->out, type->name, inherited.s, listing->ibdiag_path);
    else
        print_remark(listing->out, type->name, type->usual ? type->usual : unset, "default");
}

static void print_heading(const struct config *config, FILE *out)
{
    struct text heading = text_of("There is no settings file.");
    if (config->settings_file)
        heading = text_of("The settings file is %s.", config->settings_file);
    else if (config->settings_are_unreadable)
        heading = text_of("You may not read %s, and this run does not need it.", DEFAULT_SETTINGS);
    text_join(&heading, " ", config->warning.s);
    text_clean(heading.s, sizeof heading.s, heading.s);
    fprintf(out, "# %s\n", trim(heading.s));
}

bool show_settings(const struct config *config, FILE *out, struct text *error)
{
    struct listing listing = {config, out, config->ibdiag_conf, {.port = ANY_PORT}};
    if (!listing.ibdiag_path && access(DEFAULT_IBDIAG_CONF, R_OK) == 0)
        listing.ibdiag_path = DEFAULT_IBDIAG_CONF;
    if (listing.ibdiag_path && (settings_run_kinds(config) & RUN_FABRIC) &&
        !read_ibdiag_conf(listing.ibdiag_path, &listing.ibdiag, error))
        return false;
    print_heading(config, out);
    for (const struct option_type *type = option_types; type < option_types + option_count; type++)
        if (type->from_file)
            print_option(&listing, type);
    return fflush(out) == 0 || errno == EPIPE ||
           fail_with(error, "cannot write the settings: %s", strerror(errno));
}
