/* What the operator asked for. */
#pragma once

#include "probe/live/prober.h"
#include "probe/mad/adapter.h"
#include "store/recording/archive_writer.h"
#include "ui/presenter.h"

#include <limits.h>

#define BUNDLED_RECORDING "recording.ibrec"

/* Strings point into argv, and are NULL where nothing was given. */
struct options {
    bool help, help_all, version, batch, keep_going;
    char **arguments;

    /* The source. */
    const char *adapter, *demo, *replay, *follow, *at, *label, *job;
    const char *compared[2];
    bool local;
    const char *sysfs;
    struct adapter_port wanted_port; /* those, or else ibdiag.conf's */
    int port;
    uint64_t timeout_ms;
    bool has_m_key;
    VECTOR(const char *) loads;
    bool reset_every_poll;
    struct probe_config probe;

    /* Files to read and write. */
    const char *config, *name_map, *thresholds, *opensm_conf, *partitions, *reference, *vs_keys,
        *locations;
    struct u64_map vendor_keys;
    const char *save_reference, *log, *bundle;
    struct path_name in_bundle[2]; /* the paths of its recording and its report */
    struct archive_writer_request record;
    char real_output[PATH_MAX], real_reference[PATH_MAX]; /* where links among those lead */
    struct text warning; /* of something in them that was passed over */

    struct policy policy;
    struct selection selection;
    struct show_options show;
};

/* Fills in what the options imply, and refuses those that do not go together. */
bool options_validate(struct options *options, struct text *error);
/* Whether -C names more than one live subnet. */
bool options_name_several(const struct options *options);
void options_release(struct options *options);
