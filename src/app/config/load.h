/* Makes a config from the command line and the settings file. */
#pragma once

#include "app/config/config.h"

/* The config has been initialised. Afterwards it is valid, and its files have yet to be read. */
bool config_load(struct config *config, int argc, char **argv, struct text *error);
