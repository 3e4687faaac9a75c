/* Every option is a row of one table, from which it is read and its help is printed. */
#pragma once

#include "app/config/config.h"

#include <string.h>

/* The kinds of run on which a line of the settings file may bear. One run is of several kinds. */
enum run_kind {
    RUN_FABRIC = 1 << 0, /* It asks a real fabric. */
    RUN_LOCAL = 1 << 1,
    RUN_DEMO = 1 << 2,
    RUN_LOAD = 1 << 3,
    RUN_REPLAY = 1 << 4, /* This is --compare too. */
    RUN_FOLLOW = 1 << 5,
    RUN_HISTORY = 1 << 6,
    RUN_TOPOLOGY = 1 << 7,   /* It asks a real fabric, and not in order to save a reference. */
    RUN_NODE_CHECK = 1 << 8, /* It keeps, or clears, the state of a --local --check. */
    RUN_RECORDER = 1 << 9,
    RUN_SERVICE = 1 << 10,  /* It is a recorder, and not of the demo. */
    RUN_EXPORTER = 1 << 11, /* It keeps a file of metrics up to date. */
    RUN_BATCH = 1 << 12,    /* It reports on each sweep of a real fabric, or of this host. */
    RUN_ALERTER = 1 << 13,  /* It is the service, or a batch run that was given its --settings. */

    RUN_SWEEPS = RUN_FABRIC | RUN_LOCAL | RUN_DEMO,
    RUN_RECORDING = RUN_REPLAY | RUN_FOLLOW,
    RUN_ANY = RUN_SWEEPS | RUN_LOAD | RUN_RECORDING | RUN_HISTORY
};

struct option_type;

/* `field` is where the row says that the value goes. A failure says what the value must be. */
typedef bool option_reader(const struct option_type *type, void *field, const char *value,
                           struct text *error);

/* A row without a name is a heading in the help. */
struct option_type {
    const char *name;
    char letter;
    const char *value; /* its name in the help; NULL if it takes none, "[...]" if it may */
    option_reader *read;
    size_t offset;
    const char *help;
    uint64_t least, most;
    bool is_rare;   /* only --help-all and the man page have it */
    bool is_single; /* it names an input or a subject, so a second value is refused */
    bool is_secret; /* its value is wiped from the command line, which ps shows to every user */
    const char *second_value; /* if it takes two values: what to call them when one is missing */

    /* The rest is for the settings file. */
    unsigned from_file;    /* the `run_kind`s that take it from there; 0 if it may not be there */
    const char *alias;     /* another name that it has there */
    const char *usual;     /* the default, for --show-settings */
    bool is_of_adapter;    /* it belongs to the file's Ca, and not to another that -C chooses */
    bool adds_up;          /* a second line adds to the first */
    bool is_command;       /* a shell runs it, so nobody else may be able to write the file */
    bool writes_to_fabric; /* this is why it may not be there */
};

extern const struct option_type option_types[];
extern const size_t option_count;

static inline bool option_needs_value(const struct option_type *type)
{
    return type->value && type->value[0] != '[';
}

/* A value such as "[DIR]" may be left out, and may also come as the next word. */
static inline bool option_takes_next_word(const struct option_type *type)
{
    return type->value && strncmp(type->value, "[=", 2) != 0;
}

static inline bool option_names_path(const struct option_type *type)
{
    return type->value && (!strcmp(type->value, "FILE") || !strcmp(type->value, "DIR"));
}

/* A recording keeps the values that go into the policy. None of those names a file or a command. */
static inline bool option_is_recorded(const struct option_type *type)
{
    size_t policy = offsetof(struct config, policy);
    return type->from_file && type->value && type->offset >= policy &&
           type->offset < policy + POLICY_OF_RUN;
}

/* Returns NULL if no option has that long name. */
const struct option_type *option_find(const char *name);
/* `value` is NULL for a flag, and must outlive the config. The caller adds the name to an error. */
bool option_set(struct config *config, const char *name, const char *value, struct text *error);
/* Checks the length of a list, and of each name in it. Any of `separators` parts the names. */
bool option_check_names(const char *list, const char *separators, size_t longest,
                        struct text *error);
