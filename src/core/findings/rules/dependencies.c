#include "core/findings/rules/dependencies.h"

#include <stdlib.h>

struct dependencies dependencies_of(const struct fabric *fabric)
{
    return (struct dependencies){fabric, allocate(fabric->ports.count, sizeof(uint64_t[4]))};
}

void dependencies_release(struct dependencies *dependencies)
{
    free(dependencies->exits);
}

/* Gives the next port that `port` depends on. NULL comes before the first and after the last. */
static const struct port *exit_after(const struct dependencies *dependencies,
                                     const struct port *port, const struct port *exit)
{
    const uint64_t *bits = dependencies->exits[port->index];
    if (!(bits[0] | bits[1] | bits[2] | bits[3]))
        return NULL;
    for (exit = node_port_after(port->peer->node, exit ? exit->number : 0); exit;
         exit = node_port_after(exit->node, exit->number))
        if (bits[exit->number / 64] >> exit->number % 64 & 1)
            break;
    return exit;
}

struct frame {
    const struct port *port, *exit;
};

/* Depth first, with a stack of its own, since a chain of dependencies can be very long. */
static const struct port *find_port_on_a_cycle(const struct dependencies *dependencies)
{
    enum { UNSEEN, ON_STACK, DONE };
    uint8_t *states = allocate(dependencies->fabric->ports.count, 1);
    VECTOR(struct frame) stack = {0};
    const struct port *found = NULL;
    FOR_EACH_PORT_IN (start, &dependencies->fabric->linked_ports) {
        if (!found && states[start->index] == UNSEEN)
            VECTOR_ADD(&stack, (struct frame){start});
        while (stack.count && !found) {
            struct frame *top = &stack.items[stack.count - 1];
            const struct port *exit = top->exit = exit_after(dependencies, top->port, top->exit);
            states[top->port->index] = exit ? ON_STACK : DONE;
            if (!exit)
                stack.count--;
            else if (states[exit->index] == ON_STACK)
                found = exit;
            else if (states[exit->index] == UNSEEN)
                VECTOR_ADD(&stack, (struct frame){exit});
        }
    }
    free(stack.items);
    free(states);
    return found;
}

/* The search is breadth first from a port on a cycle, so it finds the shortest through that port.
 */
port_sequence dependencies_find_cycle(const struct dependencies *dependencies)
{
    const struct port *start = find_port_on_a_cycle(dependencies);
    port_sequence queue = {0}, cycle = {0};
    if (!start)
        return cycle;
    const struct port **before = allocate(dependencies->fabric->ports.count, sizeof *before);
    VECTOR_ADD(&queue, start);
    for (size_t i = 0; i < queue.count && !before[start->index]; i++) {
        const struct port *port = queue.items[i];
        for (const struct port *exit = NULL; (exit = exit_after(dependencies, port, exit));) {
            if (!before[exit->index]) {
                before[exit->index] = port;
                VECTOR_ADD(&queue, exit);
            }
        }
    }
    queue.count = 0;
    for (const struct port *port = before[start->index]; port && port != start;
         port = before[port->index])
        VECTOR_ADD(&queue, port);
    VECTOR_ADD(&cycle, start);
    while (queue.count)
        VECTOR_ADD(&cycle, queue.items[--queue.count]);
    free(before);
    free(queue.items);
    return cycle;
}
