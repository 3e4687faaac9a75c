/* Does what a loaded config asks for, with a second or a third run where it has a fallback. */
#pragma once

#include "app/config/config.h"

struct run_outcome launch(const struct config *config);
/* With --keep-going, the command replaces this process. This returns only if that fails. */
struct run_outcome launch_unwatched(char **command, struct text *cause);
