/* The layout of a reading that lists the recorder's silences. */
#pragma once

#include "core/model/policy.h"
#include "store/recording/streams.h"

void silences_write(struct streams *streams, const struct silence *silences, size_t count);
/* What is read takes the place of what the list held. */
void silences_read(struct streams *streams, silence_list *silences);
