/* A modelled node's answers in NVIDIA's vendor class. Data counts from MAD byte 24. */
#pragma once

#include "probe/demo/model.h"

bool vendor_agent_hears(struct model_node *node, const uint8_t *data);
/* Turns the request's data into the reply's, and returns its status. */
unsigned vendor_agent_answer(struct model_node *node, unsigned attribute, unsigned modifier,
                             uint8_t *data);
