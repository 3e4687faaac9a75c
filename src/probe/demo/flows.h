/* Traffic as flows from host to host, so that what enters a switch also leaves it. */
#pragma once

#include "probe/demo/model.h"

struct flow {
    struct model_port *from, *to;
    double demand; /* a share of the sender's link */
    double drain;  /* the most that the receiver takes, as a share of its link; 0 for all of it */
};

typedef VECTOR(struct flow) flow_list;

/* Sets every port's traffic. A flow gets its share of its narrowest port, and waits before that. */
void flows_send(struct model *model, const flow_list *flows);
