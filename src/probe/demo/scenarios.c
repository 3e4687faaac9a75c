#include "probe/demo/scenarios.h"

#include <string.h>

enum { MOST_HOSTS = 40000 }; /* with its switches, that is nearly every LID */

/* Each port wants a key of its own, so this is of no use without --sm-cache. */
static void build_secured_tree(struct model *model, int hosts)
{
    build_fat_tree(model, hosts);
    model->m_key = 0x5EC4E75EC4E70001U;
    model->has_port_keys = true;
    FOR_EACH (node, &model->nodes)
        (*node)->vs_key = model->m_key + 1;
}

static void build_limited_tree(struct model *model, int hosts)
{
    build_fat_tree(model, hosts);
    FOR_EACH (node, &model->nodes)
        (*node)->is_limited = (*node)->identity.info.type == NODE_CA;
}

static const struct {
    const char *name;
    void (*build)(struct model *model, int hosts);
    int hosts; /* by default; 0 where the size is fixed */
    const char *second_subnet, *jobs;
} scenarios[] = {
    {"cluster", build_cluster, 0, NULL, cluster_jobs},
    {"back-to-back", build_back_to_back, 0},
    {"fat-tree", build_fat_tree, 2048},
    {"silent", build_unresponsive_tree, 2048},
    {"churn", build_churning_tree, 256},
    {"jammed", build_jammed_tree, 2048},
    {"full", build_full_tree, 2048},
    {"secured", build_secured_tree, 64},
    {"limited", build_limited_tree, 64},
    {"gpu", build_gpu_rails, 0, "storage", gpu_jobs},
    {"storage", build_gpu_storage, 0, NULL, gpu_jobs},
    {"one-job", build_lone_job, 0, NULL, lone_job},
    {"interference", build_competing_jobs, 0, NULL, competing_jobs},
    {"xdr", build_xdr, 0},
    {DEMO_WEEK_NAME, build_week, 0},
};

struct model *scenario_build(const char *name, micros now, struct text *error)
{
    size_t length = strcspn(name, ":");
    struct text names = {0};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        text_join(&names, ", ",
                  text_of("%s%s", scenarios[i].name, scenarios[i].hosts ? "[:HOSTS]" : "").s);
        if (strlen(scenarios[i].name) != length || strncmp(name, scenarios[i].name, length) != 0 ||
            (name[length] && !scenarios[i].hosts))
            continue;
        uint64_t hosts = scenarios[i].hosts;
        if (name[length] &&
            (!parse_unsigned(name + length + 1, &hosts) || hosts < 2 || hosts > MOST_HOSTS)) {
            fail_with(error, "--demo=%s: the number of hosts must be from 2 to %d", name,
                      MOST_HOSTS);
            return NULL;
        }
        struct model *model = model_new(now);
        scenarios[i].build(model, (int)hosts);
        if (model->step)
            model->step(model, to_seconds(now - model->began));
        return model;
    }
    fail_with(error, "there is no demo called '%s'; there are %s", name, names.s);
    return NULL;
}

const char *scenario_second_subnet(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        if (!strcmp(name, scenarios[i].name))
            return scenarios[i].second_subnet;
    return NULL;
}

const char *scenario_jobs(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        if (!strcmp(name, scenarios[i].name) && scenarios[i].jobs)
            return scenarios[i].jobs;
    return "";
}
