/* Prints every setting and where its value came from, as a settings file. */
#include "app/config/settings.h"
#include "app/modes/modes.h"
#include "app/monitor/recorded_subnets.h"
#include "base/text_file.h"
#include "store/recording/archive_reader.h"
#include "store/recording/site_block.h"
#include "store/recording/time_spec.h"
#include "store/settings_file.h"
#include "store/tool_files.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { COMMENT_COLUMN = 40 };

struct listing {
    const struct config *config;
    FILE *out;
    const char *ibdiag_path;
    struct ibdiag_conf ibdiag;

    /* These are of the recording that the run would open. */
    bool has_site;
    struct site site;
    size_t silences;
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

static struct text count_or_none(size_t count, const char *noun)
{
    return count ? text_count(count, noun) : text_of("none");
}

/* A recording holds what a file said, and not its name. The result is empty for other options. */
static struct text recorded_content(const struct listing *listing, const char *name)
{
    const struct site *site = &listing->site;
    const struct policy *policy = &site->policy;
    if (!strcmp(name, "node-name-map"))
        return count_or_none(policy->names.count, "name");
    if (!strcmp(name, "locations"))
        return count_or_none(policy->locations.count, "place");
    if (!strcmp(name, "threshold-file"))
        return text_of("%d counters alarm", __builtin_popcountll(policy->alarming));
    if (!strcmp(name, "ignore"))
        return count_or_none(listing->silences, "silence");
    if (!strcmp(name, "reference") && site->reference)
        return text_count(site->reference->counts.links, "link");
    if (!strcmp(name, "reference"))
        return count_or_none(policy->cabling.count, "planned cable");
    if (!strcmp(name, "opensm-conf"))
        return text_of("%s", policy->sm.known ? "known" : "none");
    if (!strcmp(name, "partitions"))
        return count_or_none(policy->partitions.count, "rule");
    return (struct text){0};
}

static const char *recorded_value(const struct site *site, const char *name)
{
    const char *last = !strcmp(name, "label") && site->label[0] ? site->label : NULL;
    FOR_EACH (value, &site->values)
        if (!strcmp(value->name, name))
            last = value->value;
    return last;
}

/* Returns false if the recording has no say in that option. */
static bool print_recorded(const struct listing *listing, const struct option_type *type)
{
    bool is_value = option_is_recorded(type) || !strcmp(type->name, "label");
    if (!listing->has_site || config_is_given(listing->config, type->name))
        return false;
    const char *value = recorded_value(&listing->site, type->name);
    struct text content = recorded_content(listing, type->name);
    if (content.length)
        print_remark(listing->out, type->name, text_of("(%s)", content.s).s, "recording");
    else if (is_value && value)
        print_value(listing->out, type->name, value, "recording");
    else if (is_value)
        print_remark(listing->out, type->name, type->usual ? type->usual : "", "recording");
    return content.length || is_value;
}

static void print_option(const struct listing *listing, const struct option_type *type)
{
    struct text inherited = ibdiag_value(&listing->ibdiag, type->name);
    const char *unset = type->value ? "" : "no";
    if (print_recorded(listing, type) || print_given(listing, type))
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

static bool read_up_to(struct archive_reader *archive, micros wall, struct listing *listing,
                       struct text *error)
{
    struct reading reading = {0};
    archive_reader_seek(archive, wall);
    while (archive_reader_next(archive, &reading) &&
           !(reading.kind == READING_SWEEP && reading.sweep.wall == wall)) {
        if (reading.kind == READING_SILENCES)
            listing->silences = reading.silences.count;
        if (reading.kind != READING_SITE || !reading.site.size || listing->has_site)
            continue;
        listing->has_site = true;
        if (!site_block_unpack(reading.site.block, reading.site.size, true, &listing->site))
            return fail_with(error, "the recorder's settings are damaged in %s",
                             archive->reader.path);
    }
    return true;
}

/* It takes the first subnet, as it was at --at, or else at the recording's end. */
static bool read_recording(struct listing *listing, struct text *error)
{
    struct archive_reader archive;
    struct text at;
    recorded_subnet_list subnets = recorded_subnets_choose(listing->config, &at);
    bool is_read =
        archive_reader_open(&archive, subnets.items->path.s, listing->config->follow, error);
    micros end = is_read ? archive_reader_end(&archive) : 0, wall = end;
    is_read = is_read && (!listing->config->at || time_spec_parse(at.s, end, &wall, error)) &&
              read_up_to(&archive, archive_reader_find(&archive, MIN(wall, end)), listing, error);
    archive_reader_close(&archive);
    free(subnets.items);
    return is_read;
}

static bool read_other_sources(struct listing *listing, struct text *error)
{
    const struct config *config = listing->config;
    if (config->replay || config->follow)
        return read_recording(listing, error);
    /* Only root may be able to read it, and anybody may check the settings file. */
    if (!(settings_run_kinds(config) & RUN_FABRIC) || access(listing->ibdiag_path, R_OK) != 0)
        return true;
    return read_ibdiag_conf(listing->ibdiag_path, &listing->ibdiag, error);
}

static bool print_listing(const struct listing *listing, struct text *error)
{
    print_heading(listing->config, listing->out);
    for (const struct option_type *type = option_types; type < option_types + option_count; type++)
        if (type->from_file)
            print_option(listing, type);
    return fflush(listing->out) == 0 || errno == EPIPE ||
           fail_with(error, "cannot write the settings: %s", strerror(errno));
}

bool show_settings(const struct config *config, FILE *out, struct text *error)
{
    const char *ibdiag_path = config->ibdiag_conf ? config->ibdiag_conf : DEFAULT_IBDIAG_CONF;
    struct listing listing = {config, out, ibdiag_path, {.port = ANY_PORT}};
    bool is_shown = read_other_sources(&listing, error) && print_listing(&listing, error);
    site_release(&listing.site);
    return is_shown;
}
