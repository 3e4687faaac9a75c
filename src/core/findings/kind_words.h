/* Leads from the words that people see or type to the name of a kind of finding. */
#pragma once

#include "core/base/text.h"

/* Says that the words are no kind, and which kind they may mean. */
struct text kind_refusal_text(const char *words);
/* The names of the kinds that can raise an alarm, in the order of the alphabet. */
struct text kind_list_text(void);
