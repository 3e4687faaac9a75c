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
