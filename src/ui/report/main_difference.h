/* The sentence that closes a comparison. */
#pragma once

#include "ui/report/compared_runs.h"

struct text main_difference_text(const struct comparison *comparison);
