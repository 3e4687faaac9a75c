/* What the model's nodes answer. */
#pragma once

#include "probe/demo/model.h"
#include "probe/mad/transport.h"

/* The port at which the request arrives and is attended to; NULL if it goes unanswered. */
struct model_port *agents_address(struct model *model, struct packet *request);
/* Turns the request into its reply. */
void agents_answer(struct model_port *arrival, struct packet *packet);

/* A modelled node's answers in NVIDIA's vendor class. Data counts from MAD byte 24. */
bool vendor_agent_hears(struct model_node *node, const uint8_t *data);
/* Turns the request's data into the reply's, and returns its status. */
unsigned vendor_agent_answer(struct model_node *node, unsigned attribute, unsigned modifier,
                             uint8_t *data);
