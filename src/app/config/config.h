/*
 * What the operator asked for. It is loaded in three steps: `config_init`, `config_load` and
 * `config_read_files`. From then on it is constant.
 */
#pragma once

#include "probe/live/prober.h"
#include "probe/mad/adapter.h"
#include "store/recording/archive_writer.h"
#include "store/sm_cache.h"
#include "ui/presenter.h"

#include <limits.h>

#define BUNDLED_RECORDING "recording.ibrec"

#define FLAG_ON "yes"

/* A later source overrides an earlier one. */
enum setting_source { FROM_DEFAULT_OPTION, FROM_FILE, FROM_COMMAND_LINE };

/* An option as it was given. */
struct setting {
    const struct option_type *type;
    const char *name;
    char *value; /* NULL if it is turned off, and FLAG_ON for a flag that is on */
    enum setting_source source;
    long line;        /* of the file */
    bool is_in_force; /* It bears on this run, and nothing overrides it. */
};

/* Strings are borrowed, and are NULL where nothing was given. It points into itself, too. */
struct config {
    bool help, help_all, version, batch, keep_going, shows_settings;

    VECTOR(struct setting) settings; /* Their values are the config's own. */
    const char *settings_file;
    bool settings_are_unreadable; /* The usual file is there, and this user may not read it. */

    /* The source. */
    const char *adapter, *demo, *replay, *follow, *at, *label, *job;
    const char *compared[2];
    uint64_t job_ids[2]; /* from `job`; they differ only if it names one for each compared run */
    const char *history; /* empty for the made-up week, or else the service's folder */
    micros since;        /* how far back --history looks; 0 for its default */
    bool local;
    const char *sysfs, *state;
    struct adapter_port wanted_port; /* from -C and -P, or else from ibdiag.conf */
    int port;
    uint64_t timeout_ms;
    bool has_m_key;
    VECTOR(const char *) loads;
    bool reset_every_poll;
    struct probe_config probe;

    /* Files to read and write. */
    const char *ibdiag_conf, *name_map, *thresholds, *opensm_conf, *partitions, *reference,
        *vs_keys, *sm_cache_folder, *locations;
    struct sm_cache sm_cache; /* the probers keep this up to date */
    const char *save_reference, *log, *bundle, *forget, *trace;
    const char *silence, *unsilence, *reason;
    const char *verify, *verify_folder; /* a link, and the recorder's folder to note its pass in */
    const char *on_incident;            /* a shell command */
    struct path_name bundled_recording, bundled_report, bundled_trace;
    struct archive_writer_request record;
    char real_output[PATH_MAX], real_reference[PATH_MAX]; /* where symbolic links lead */
    struct text warning;                                  /* what was passed over in the files */

    struct policy policy;
    struct selection selection;
    struct show_options show;
};

void config_init(struct config *config);
/* Fills in what the options imply, and refuses those that do not go together. */
bool config_validate(struct config *config, struct text *error);
/* Reads the files that the options name, and infiniband-diags' own where they name none. */
bool config_read_files(struct config *config, struct text *error);
/* That is one part of the above, which chooses `wanted_port`. */
bool config_read_ibdiag_conf(struct config *config, struct text *error);
void config_release(struct config *config);

/* Gives the last setting of that name from that source, or NULL. */
const struct setting *config_setting(const struct config *config, const char *name,
                                     enum setting_source source);
/* Whether the command line has that option, or its --no- form. */
bool config_is_given(const struct config *config, const char *name);
/* Whether the readings come from --replay, --follow or --load. */
bool config_reads_files(const struct config *config);
/* Whether -C names more than one live subnet. */
bool config_names_several(const struct config *config);
/* Whether it is a check of this host that keeps state files, or the --forget of those. */
bool config_remembers_checks(const struct config *config);
bool config_has_made_up_week(const struct config *config);
/* Gives the folder that the service records to. */
const char *service_folder(void);

/* These return variants, which borrow all from the original and are not to be released. */
struct config config_without_recording(const struct config *config);
struct config config_for_local_ports(const struct config *config);
