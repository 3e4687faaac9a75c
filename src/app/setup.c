#include "app/setup.h"

#include "store/settings.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *or_default(const char *path, const char *usual)
{
    return path ? path : usual && access(usual, R_OK) == 0 ? usual : NULL;
}

static bool apply_ibdiag_conf(struct options *options, struct text *error)
{
    struct ibdiag_conf conf = {.port = ANY_PORT, .ask_fdr10 = true};
    struct engine_config *engine = &options->probe.engine;
    const char *path = or_default(options->config, DEFAULT_IBDIAG_CONF);
    if (path && !read_ibdiag_conf(path, &conf, error))
        return false;
    text_copy(options->wanted_port.name, sizeof options->wanted_port.name,
              options->adapter ? options->adapter : conf.adapter);
    options->wanted_port.sysfs = options->sysfs;
    options->wanted_port.number =
        options->port == ANY_PORT && !options_name_several(options) ? conf.port : options->port;
    if (options->timeout_ms || conf.timeout_ms)
        engine->timeout_ms = options->timeout_ms ? (int)options->timeout_ms : conf.timeout_ms;
    if (!options->has_m_key && !options->demo)
        engine->m_key = conf.m_key;
    options->probe.ask_fdr10 = conf.ask_fdr10;
    return true;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool check_not_overwritten(const struct options *options, const char *input,
                                  struct text *error)
{
    bool overwritten =
        is_same_file(input, options->show.output) || is_same_file(input, options->log) ||
        is_same_file(input, options->record.file) ||
        (input != options->reference && is_same_file(input, options->save_reference));
    return !overwritten || fail_with(error, "%s would be both read and overwritten", input);
}

/* Of a file that may not exist yet. */
static struct path_name real_name(const char *path)
{
    char real[PATH_MAX];
    if (realpath(path, real))
        return path_name_of("%s", real);
    if (realpath(dirname(path_name_of("%s", path).s), real))
        return path_name_of("%s/%s", real, basename(path_name_of("%s", path).s));
    return path_name_of("%s", path);
}

/* A file that is replaced in one step is replaced where its links lead, so that they stay. */
static bool follow_links(const char **path, char *real, struct text *error)
{
    struct stat own, target;
    if (lstat(*path, &own) != 0 || !S_ISLNK(own.st_mode))
        return true;
    if (stat(*path, &target) != 0 || (S_ISREG(target.st_mode) && !realpath(*path, real)))
        return fail_with(error, "cannot follow the symbolic link %s: %s", *path, strerror(errno));
    if (S_ISREG(target.st_mode))
        *path = real;
    return true;
}

static bool validate_outputs(struct options *options, struct text *error)
{
    const char *paths[] = {options->log, options->record.file, options->show.output,
                           options->save_reference};
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        for (size_t j = 0; paths[i] && j < i; j++)
            if (paths[j] && strcmp(paths[i], "/dev/null") != 0 &&
                (is_same_file(paths[i], paths[j]) ||
                 !strcmp(real_name(paths[i]).s, real_name(paths[j]).s)))
                return fail_with(error, "%s is named for two outputs; give each a file of its own",
                                 paths[i]);
    if (options->show.output && !strcmp(options->show.output, "/dev/stdout"))
        options->show.output = "-";
    if (options->show.output && options->show.format == FORMAT_PROMETHEUS &&
        !follow_links(&options->show.output, options->real_output, error))
        return false;
    if (options->save_reference && stat(options->save_reference, &status) == 0 &&
        !S_ISREG(status.st_mode) && !(S_ISDIR(status.st_mode) && options_name_several(options)))
        return fail_with(error, "cannot save %s: it is there, and is no plain file",
                         options->save_reference);
    return !options->save_reference ||
           follow_links(&options->save_reference, options->real_reference, error);
}

bool setup_read_files(struct options *options, struct text *error)
{
    const struct {
        const char *path;
        policy_reader *read;
    } files[] = {
        {or_default(options->name_map, DEFAULT_NAME_MAP), read_name_map},
        {or_default(options->thresholds, DEFAULT_THRESHOLDS), read_thresholds},
        {options->opensm_conf, read_opensm_conf},
        {options->partitions, read_partitions},
        {options->locations, read_locations},
        {options->reference, read_cabling_plan},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (files[i].path && !(check_not_overwritten(options, files[i].path, error) &&
                               files[i].read(files[i].path, &options->policy, error)))
            return false;
        if (error->length)
            text_join(&options->warning, " ", error->s);
        error->length = 0;
    }
    if (options->policy.cabling.count && options_name_several(options))
        return fail_with(error, "a cabling plan is for one subnet; choose it with -C");
    options->reference = options->policy.cabling.count ? NULL : options->reference;
    if (options->vs_keys && !(check_not_overwritten(options, options->vs_keys, error) &&
                              read_vendor_keys(options->vs_keys, &options->vendor_keys, error)))
        return false;
    FOR_EACH (path, &options->loads)
        if (!check_not_overwritten(options, *path, error))
            return false;
    return check_not_overwritten(options, options->reference, error) &&
           check_not_overwritten(options, options->replay, error) &&
           check_not_overwritten(options, options->compared[0], error) &&
           check_not_overwritten(options, options->compared[1], error) &&
           check_not_overwritten(options, options->show.ignore_file, error) &&
           validate_outputs(options, error) && apply_ibdiag_conf(options, error);
}
