/* The fabrics that --demo offers. */
#pragma once

#include "core/base/u64_map.h"
#include "probe/demo/model.h"

/* `name` may end in ":HOSTS" where the size is free. NULL, and why, if there is none such. */
struct model *scenario_build(const char *name, micros now, struct text *error);
/* The scenario of its second subnet, or NULL. */
const char *scenario_second_subnet(const char *name);
/* What squeue would print there. */
const char *scenario_jobs(const char *name);

/* gpu.c */
extern const char gpu_jobs[];
void build_gpu_rails(struct model *model, int unused);
void build_gpu_storage(struct model *model, int unused);

/* week.c: the demo begins when its week has passed. */
#define DEMO_WEEK (7 * DAY)
#define DEMO_WEEK_NAME "week"
void build_week(struct model *model, int unused);
void build_week_at_its_start(struct model *model);
/* Fills a map as --locations does. */
void week_add_racks(struct u64_map *locations);

/* xdr.c */
void build_sound_xdr(struct model *model);
void build_xdr(struct model *model, int unused);

/* interference.c */
extern const char lone_job[], competing_jobs[];
void build_lone_job(struct model *model, int unused);
void build_competing_jobs(struct model *model, int unused);

/* cluster.c */
extern const char cluster_jobs[];
void build_cluster(struct model *model, int unused);
void build_back_to_back(struct model *model, int unused);

/* fat_tree.c */
void build_fat_tree(struct model *model, int hosts);
void build_unresponsive_tree(struct model *model, int hosts);
void build_churning_tree(struct model *model, int hosts);
void build_jammed_tree(struct model *model, int hosts);
void build_full_tree(struct model *model, int hosts);
