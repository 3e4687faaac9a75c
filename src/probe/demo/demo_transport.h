/* The transport's other side: the model answers in process, after the time that hardware might
 * take. */
#pragma once

#include "probe/demo/model.h"
#include "probe/mad/transport.h"

/*
 * The transport owns the model. With a `clock`, time is whatever that says; without, it is real
 * and the transport has a descriptor to watch.
 */
struct transport *demo_transport_new(struct model *model, const micros *clock);
/* When the next reply or notice of expiry can be received; NEVER if none is on its way. */
micros demo_transport_next_reply(struct transport *transport);
/* Makes the descriptor readable just then. A receive that finds nothing does this too. */
void demo_transport_set_alarm(struct transport *transport);
