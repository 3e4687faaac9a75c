/* A fault as plain text, for the technician who is to mend it. */
#pragma once

#include "ui/page.h"
#include "ui/view_state.h"

/* Either of `finding` and `port` may be NULL. */
void ticket_print(const struct view_state *view_state, const struct finding *finding,
                  const struct port *port, FILE *out);
