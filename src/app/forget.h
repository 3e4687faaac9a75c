/* --forget: asks a folder's recorder to forget what was retired on purpose. */
#pragma once

#include "app/config/config.h"

/* Prints each link that will be forgotten. It fails if there is none. */
bool forget_in_folder(const struct config *config, struct text *error);
