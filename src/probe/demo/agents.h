/* What the model's nodes answer. */
#pragma once

#include "probe/demo/model.h"
#include "probe/mad/transport.h"

/* The port at which the request arrives and is attended to; NULL if it goes unanswered. */
struct model_port *agents_address(struct model *model, struct packet *request);
/* Turns the request into its reply. */
void agents_answer(struct model_port *arrival, struct packet *packet);
