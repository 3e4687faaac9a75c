/* What the program can do besides the screen and the reports, which are in ui. */
#pragma once

#include "app/config/config.h"

/* These are the presenters for a command after --, for --save-reference and for --verify. */
presenter_opener command_open, save_reference_open, verify_open;

/* Does all of --compare, which needs no loop. After a success, `error` may hold a warning. */
bool compare_recordings(const struct config *config, const silence_list *silences,
                        struct text *error);

/* Does all of --silence or --unsilence. */
bool change_silences(const struct config *config, struct text *error);

/* Does all of --history. After a success, `error` may hold a warning. */
bool report_history(const struct config *config, struct text *error);

/* Does all of --show-settings. The config's files need not have been read. */
bool show_settings(const struct config *config, FILE *out, struct text *error);

/* --bundle: what a support case needs, in one folder. */
bool bundle_make_folder(const struct config *config, struct text *error);
/* Adds the rest, once that run has ended. */
bool bundle_finish(const struct config *config, const struct fabric *fabric, struct text *error);
