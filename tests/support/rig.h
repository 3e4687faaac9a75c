/* The real prober and core on a modelled fabric, by a clock that leaps to whatever is next due. */
#pragma once

#include "app/monitor/resumer.h"
#include "core/findings/findings.h"
#include "probe/demo/demo_transport.h"
#include "probe/live/prober.h"
#include "store/recording/archive_writer.h"
#include "support/inquiry.h"

struct rig {
    micros clock;
    struct model *model;
    struct transport *transport;
    struct probe_config config;
    struct prober *prober;
    struct policy policy;
    struct fabric *fabric;
    struct archive_writer *writer;
    struct resumer *resumer;
    struct judgement *judgement; /* of the folder that it resumes */
    micros booted;               /* by `clock`: when the host's steady clock was 0 */
    size_t began, ended;         /* incidents that the recorder has logged so */
    struct sink early_tap;       /* sees every reading before the fabric does, if set */
    struct sink tap;             /* sees every reading too, if set */
    finding_set ever_alarms;     /* FINDING_BITs of every alarm so far */
    size_t wake_ups;             /* times that the prober has slept and been run again */
    double highest_load;         /* of any port in any interval */
};

/* Change the model, the config or the policy before the first `rig_run`. */
struct rig *rig_new(void);
/*
 * Hosts h1, h2, ... under leaves leaf1, leaf2, ..., each cabled from port 21 on to spine1, spine2,
 * ...; every port sends at a quarter of its rate.
 */
struct rig *rig_tree(int leaves, int hosts_a_leaf, int spines);
/*
 * Hosts gpu1, gpu2, ... with an adapter mlx5_R on each switch railR, from 0, at the port of the
 * host's number. Each of those is cabled from port 21 on to spine1 to spine4.
 */
struct rig *rig_rails(int hosts, int rails);
struct rig *rig_scenario(const char *name);
void rig_free(struct rig *rig);
/* Gives the run a time of day. Only one rig at a time may have one. */
void rig_set_wall(struct rig *rig, micros wall);
/* Records the run, which begins at that time of day. Only one rig at a time may. */
void rig_keep(struct rig *rig, const struct archive_writer_request *request, micros wall);

/* Starts a recorder on a fresh fabric, as the service does. Only one rig at a time may. */
void rig_start_recorder(struct rig *rig, const char *folder, micros wall);
/* Stops it. `rig_wait` lets time pass until the next. */
void rig_stop_recorder(struct rig *rig);
void rig_wait(struct rig *rig, double seconds);

/* False if the prober gives the fabric up. */
bool rig_try(struct rig *rig, double seconds);
void rig_run(struct rig *rig, double seconds);
/* Gives each host its jobs, from lines such as squeue prints: "100|alice|h[1-4]". */
void rig_set_jobs(struct rig *rig, const char *lines);
void rig_plug_all(struct model_node *node, bool plugged);
/* Pulls that port's cable. The subnet manager takes so long to route round it. */
void rig_cut(struct rig *rig, const char *node, int number, double seconds);
/* "leaf1" and 21, or "gpu3 mlx5_1"; a host's port is 1. */
struct model_port *rig_port(struct rig *rig, const char *node, int number);
struct model_node *rig_node(struct rig *rig, const char *node);
/* The last interval's figures. */
struct rates rig_rates(const struct rig *rig, const char *port);
