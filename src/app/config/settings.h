/*
 * Ranks the places that a setting can come from. The command line comes first, then the settings
 * file, and then --default. A setting is taken whole from the first place that has it.
 */
#pragma once

#include "app/config/option_table.h"

/* Notes an option of the command line. `value` is NULL for --no-NAME. */
bool settings_note_option(struct config *config, const struct option_type *type, const char *value,
                          struct text *error);
/* Notes the NAME=VALUE of a --default. */
bool settings_note_default(struct config *config, const char *assignment, struct text *error);

/*
 * Reads the file, and checks every line, whichever runs it bears on. If the user did not name the
 * file and may not read it, that is left to `settings_apply`.
 */
bool settings_read_file(struct config *config, struct text *error);

/* Gives the `run_kind`s of what the command line asks for. */
unsigned settings_run_kinds(const struct config *config);
/* Sets what bears on such a run, and is not overridden. */
bool settings_apply(struct config *config, unsigned run_kinds, struct text *error);
/* Sets one setting in any config. */
bool setting_apply(const struct setting *setting, struct config *config, struct text *error);
