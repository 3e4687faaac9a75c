#include "setup.h"

#include "probe/clock.h"
#include "probe/demo/demo_transport.h"
#include "probe/demo/scenarios.h"
#include "probe/files/load.h"
#include "probe/files/reference.h"
#include "probe/files/settings.h"
#include "probe/live/live.h"
#include "probe/mad/umad_transport.h"
#include "probe/record/player.h"

#include <stdlib.h>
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
        is_same_file(input, options->wishes.output) || is_same_file(input, options->record) ||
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
        {options->reference, read_reference},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i].path && !(spares_input(options, files[i].path, problem) &&
                               files[i].read(files[i].path, &options->policy, problem)))
            return false;
    FOR_EACH (path, &options->loads)
        if (!spares_input(options, *path, problem))
            return false;
    return spares_input(options, options->replay, problem) && apply_ibdiag_conf(options, problem);
}

static struct transport *open_adapter(void *context, struct text *problem)
{
    return umad_transport_open(&((struct options *)context)->wanted_port, problem);
}

static struct transport *open_demo(void *context, struct text *problem)
{
    struct model *model =
        scenario_build(((const struct options *)context)->demo, clock_steady(), problem);
    return model ? demo_transport_new(model, NULL) : NULL;
}

static void close_files(struct source *source)
{
    free(source);
}

/* Files say all they have at once, so there is nothing to ask of them afterwards. */
static struct source *open_files(const struct options *options, struct sink sink,
                                 struct text *problem)
{
    struct load_request request = {options->loads.items, options->loads.count,
                                   options->reset_every_poll};
    return load_files(&request, sink, problem)
               ? duplicate(&(struct source){.close = close_files}, sizeof(struct source))
               : NULL;
}

struct source *setup_open_source(struct options *options, struct ev_loop *loop, bool eager,
                                 struct sink sink, struct text *problem)
{
    if (options->replay)
        return player_open(loop, options->replay, eager, sink, problem);
    if (options->loads.count)
        return open_files(options, sink, problem);
    struct transport_opener opener = {options->demo ? open_demo : open_adapter, options,
                                      options->demo ? ORIGIN_DEMO : ORIGIN_FABRIC};
    return live_open(loop, opener, &options->probe, sink, problem);
}
