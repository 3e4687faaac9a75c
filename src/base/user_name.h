/* Who is running the program. */
#pragma once

#include "core/base/text.h"

/* Gives the person behind sudo or su, if there is one. It may have to ask a directory server. */
struct text user_name(void);
