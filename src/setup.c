#include "setup.h"

#include "probe/files/settings.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *or_default(const char *path, const char *usual)
{
    return path ? path : usual && access(usual, R_OK) == 0 ? usual : NULL;
}

static bool apply_ibdiag_conf(struct options *options, struct text *problem)
{
    struct ibdiag_conf conf = {.port = ANY_PORT, .ask_fdr10 = true};
    struct engine_config *engine = &options->probe.engine;
    const char *path = or_default(options->config, DEFAULT_IBDIAG_CONF);
    if (path && !read_ibdiag_conf(path, &conf, problem))
        return false;
    text_copy(options->wanted_port.name, sizeof options->wanted_port.name,
              options->adapter ? options->adapter : conf.adapter);
    options->wanted_port.number = options->port == ANY_PORT ? conf.port : options->port;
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

static bool spares_input(const struct options *options, const char *input, struct text *problem)
{
    bool overwritten =
        is_same_file(input, options->show.output) || is_same_file(input, options->record) ||
        (input != options->reference && is_same_file(input, options->save_reference));
    return !overwritten || fail_with(problem, "%s would be both read and overwritten", input);
}

bool setup_read_files(struct options *options, struct text *problem)
{
    const struct {
        const char *path;
        policy_reader *read;
    } files[] = {
        {or_default(options->name_map, DEFAULT_NAME_MAP), read_name_map},
        {or_default(options->thresholds, DEFAULT_THRESHOLDS), read_thresholds},
        {options->opensm_conf, read_opensm_conf},
        {options->partitions, read_partitions},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i].path && !(spares_input(options, files[i].path, problem) &&
                               files[i].read(files[i].path, &options->policy, problem)))
            return false;
    FOR_EACH (path, &options->loads)
        if (!spares_input(options, *path, problem))
            return false;
    return spares_input(options, options->reference, problem) &&
           spares_input(options, options->replay, problem) && apply_ibdiag_conf(options, problem);
}
