/* --bundle: what a support case needs, in one folder. */
#pragma once

#include "app/options.h"

bool bundle_make_folder(const struct options *options, struct text *error);
/* Adds the rest, once that run has ended. */
bool bundle_finish(const struct options *options, const struct fabric *fabric, struct text *error);
