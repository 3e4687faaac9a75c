/* What the program can do besides the screen and the reports, which are in ui. */
#pragma once

#include "app/config/config.h"

/* These are the presenters for a command after --, and for --save-reference. */
presenter_opener command_open, save_reference_open;

/* Does all of --compare, which needs no loop. */
bool compare_recordings(const struct config *config, const silence_list *silences,
                        struct text *error);
