#include "app/note_pass.h"

#include "app/monitor/recorded_subnets.h"
#include "core/model/drops.h"
#include "core/model/planes.h"
#include "store/recording/last_state.h"
#include "store/verified_links.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool has_recorded(const char *folder, const struct fabric *fabric, const struct port *port)
{
    struct fabric *recorded = fabric_new(fabric->policy);
    bool is_read = last_state_read(folder, recorded, fabric_sink(recorded));
    bool is_known = is_read && recorded->origin.kind == fabric->origin.kind &&
                    fabric_port(recorded, port_key(port));
    fabric_free(recorded);
    return is_known;
}

bool note_pass(const char *folder, const struct fabric *fabric, const struct port *port,
               micros duration, struct text *error)
{
    verified_link_list links = {0};
    bool is_noted = false;
    if (access(folder, R_OK | W_OK) != 0)
        return fail_with(error, "cannot write to %s: %s", folder, strerror(errno));
    FOR_EACH_PLANE (plane, port)
        VECTOR_ADD(&links, (struct verified_link){{port_key(plane), port_key(plane->peer)},
                                                  fabric_wall(fabric, fabric->now),
                                                  duration,
                                                  port_link_downs(plane)});
    fail_with(error, "%s holds no recording of this link", folder);
    recorded_subnet_list subnets = recorded_subnets_all(folder);
    FOR_EACH (subnet, &subnets)
        if (has_recorded(subnet->path.s, fabric, port))
            is_noted |= verified_links_add(subnet->path.s, &links, error);
    free(subnets.items);
    free(links.items);
    return is_noted;
}
