/* After a repair, this host's `--local --check` starts afresh on the link, which ends its flap. */
#pragma once

#include "app/config/config.h"
#include "core/model/fabric.h"

/* Does --local --forget, and prints what it has forgotten. */
bool forget_checked_adapters(const struct config *config, struct text *error);
/* Takes a link that has passed --verify. The sentence is empty if no check here knew the link. */
struct text forget_checked_link(const struct config *config, const struct port *port);
