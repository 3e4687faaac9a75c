/* Completes the config from the files that it names, and checks the files that it will write. */
#include "app/config/config.h"

#include "probe/demo/scenarios.h"
#include "store/tool_files.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *or_default(const char *path, const char *usual)
{
    if (path)
        return path;
    return access(usual, R_OK) == 0 ? usual : NULL;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool check_not_overwritten(const struct config *config, const char *input,
                                  struct text *error)
{
    bool overwritten = is_same_file(input, config->show.output) ||
                       is_same_file(input, config->log) || is_same_file(input, config->trace) ||
                       is_same_file(input, config->record.file) ||
                       (input != config->reference && is_same_file(input, config->save_reference));
    return !overwritten || fail_with(error, "%s would be both read and overwritten", input);
}

bool config_read_ibdiag_conf(struct config *config, struct text *error)
{
    struct ibdiag_conf conf = {.port = ANY_PORT, .ask_fdr10 = true};
    struct engine_config *engine = &config->probe.engine;
    const char *path = or_default(config->ibdiag_conf, DEFAULT_IBDIAG_CONF);
    if (path &&
        !(check_not_overwritten(config, path, error) && read_ibdiag_conf(path, &conf, error)))
        return false;
    text_copy(config->wanted_port.name, sizeof config->wanted_port.name,
              config->adapter ? config->adapter : conf.adapter);
    config->wanted_port.sysfs = config->sysfs;
    config->wanted_port.number =
        config->port == ANY_PORT && !config_names_several(config) ? conf.port : config->port;
    if (config->timeout_ms || conf.timeout_ms)
        engine->timeout_ms = config->timeout_ms ? (int)config->timeout_ms : conf.timeout_ms;
    if (!config->has_m_key && !config->demo)
        engine->m_key = conf.m_key;
    config->probe.ask_fdr10 = conf.ask_fdr10;
    return true;
}

/* The file need not exist yet. */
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

static bool validate_outputs(struct config *config, struct text *error)
{
    const char *paths[] = {config->log, config->record.file, config->show.output,
                           config->save_reference, config->trace};
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        for (size_t j = 0; paths[i] && j < i; j++)
            if (paths[j] && strcmp(paths[i], "/dev/null") != 0 &&
                (is_same_file(paths[i], paths[j]) ||
                 !strcmp(real_name(paths[i]).s, real_name(paths[j]).s)))
                return fail_with(error, "%s is named for two outputs; give each a file of its own",
                                 paths[i]);
    if (config->show.output && !strcmp(config->show.output, "/dev/stdout"))
        config->show.output = "-";
    if (config->show.output && config->show.format == FORMAT_PROMETHEUS &&
        !follow_links(&config->show.output, config->real_output, error))
        return false;
    if (config->save_reference && stat(config->save_reference, &status) == 0 &&
        !S_ISREG(status.st_mode) && !(S_ISDIR(status.st_mode) && config_names_several(config)))
        return fail_with(error, "cannot save %s: it is there, and is no plain file",
                         config->save_reference);
    return !config->save_reference ||
           follow_links(&config->save_reference, config->real_reference, error);
}

static bool refresh_keys(void *cache, struct text *error)
{
    return sm_cache_refresh(cache, error);
}

static bool read_keys(struct config *config, struct text *error)
{
    struct sm_cache_request request = {config->sm_cache_folder, !config->sm_cache_folder,
                                       config->probe.engine.m_key != 0, config->vs_keys};
    bool asks_fabric =
        !config->demo && !config->local && !config_reads_files(config) && !config->compared[0];
    if (request.is_default && asks_fabric)
        request.folder = DEFAULT_SM_CACHE;
    if (!sm_cache_open(&config->sm_cache, &request, error))
        return false;
    if (error->length)
        text_join(&config->warning, " ", error->s);
    error->length = 0;
    for (enum sm_file which = 0; which < SM_FILE_COUNT; which++)
        if (!check_not_overwritten(config, config->sm_cache.files[which].path.s, error))
            return false;
    config->probe.engine.port_keys = &config->sm_cache.keys;
    config->probe.key_files = (struct key_files){refresh_keys, &config->sm_cache};
    return true;
}

bool config_read_files(struct config *config, struct text *error)
{
    const struct {
        const char *path;
        policy_reader *read;
    } files[] = {
        {or_default(config->name_map, DEFAULT_NAME_MAP), read_name_map},
        {or_default(config->thresholds, DEFAULT_THRESHOLDS), read_thresholds},
        {config->opensm_conf, read_opensm_conf},
        {config->partitions, read_partitions},
        {config->locations, read_locations},
        {config->reference, read_cabling_plan},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (files[i].path && !(check_not_overwritten(config, files[i].path, error) &&
                               files[i].read(files[i].path, &config->policy, error)))
            return false;
        if (error->length)
            text_join(&config->warning, " ", error->s);
        error->length = 0;
    }
    if (config_has_made_up_week(config) && !config->locations)
        week_add_racks(&config->policy.locations);
    if (config->policy.cabling.count && config_names_several(config))
        return fail_with(error, "a cabling plan is for one subnet; choose it with -C");
    if (config->policy.cabling.count)
        config->reference = NULL;
    FOR_EACH (path, &config->loads)
        if (!check_not_overwritten(config, *path, error))
            return false;
    /* The site's ignore file does not judge a follower, who needs it only to add a rule. */
    if (config->follow && config->show.ignore_file && !config_is_given(config, "ignore") &&
        access(config->show.ignore_file, R_OK | W_OK) != 0 && errno != ENOENT)
        config->show.ignore_file = NULL;
    return check_not_overwritten(config, config->settings_file, error) &&
           check_not_overwritten(config, config->reference, error) &&
           check_not_overwritten(config, config->replay, error) &&
           check_not_overwritten(config, config->compared[0], error) &&
           check_not_overwritten(config, config->compared[1], error) &&
           check_not_overwritten(config, config->show.ignore_file, error) &&
           validate_outputs(config, error) && config_read_ibdiag_conf(config, error) &&
           read_keys(config, error);
}
