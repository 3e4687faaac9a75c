/* Says why a file is of no kind that can be read, and what to load in its place. */
#pragma once

#include "base/text_file.h"

/* It sets the file's error, and returns false. */
bool refuse_unknown_file(struct text_file *file);
