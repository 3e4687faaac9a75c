/* --bundle: what a support case needs, in one folder. */
#pragma once

#include "app/config/config.h"

bool bundle_make_folder(const struct config *config, struct text *error);
/* Adds the rest, once that run has ended. */
bool bundle_finish(const struct config *config, const struct fabric *fabric, struct text *error);
