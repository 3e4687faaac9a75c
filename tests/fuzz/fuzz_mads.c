/* The MAD decoders, and the prober behind them: the input says which bytes of which replies to
 * spoil. */
#include "fuzz/exercise.h"
#include "probe/mad/sa.h"
#include "probe/poll/queries.h"
#include "support/rig.h"

#include <string.h>

static struct {
    enum delivery (*receive)(struct transport *, struct packet *);
    const uint8_t *script, *end; /* in threes: replies to let pass, which byte, its new value */
    unsigned passed;
} spoiler;

static enum delivery receive_spoiled(struct transport *transport, struct packet *packet)
{
    enum delivery delivery = spoiler.receive(transport, packet);
    while (delivery == DELIVERED && spoiler.end - spoiler.script >= 3 &&
           spoiler.passed >= spoiler.script[0] % 16U) {
        packet->mad[spoiler.script[1]] = spoiler.script[2];
        spoiler.script += 3;
        spoiler.passed = 0;
    }
    spoiler.passed += delivery == DELIVERED;
    return delivery;
}

static void decode_as_everything(const uint8_t *bytes, size_t size)
{
    uint8_t data[MAX_PAYLOAD_SIZE] = {0};
    memcpy(data, bytes, MIN(size, sizeof data));
    node_info_decode(data, &(struct identity){0});
    fdr10_decode(data);
    group_decode(data, &(struct group){0});
    for (int role = ROLE_END_PORT; role <= ROLE_SWITCH_EXTERNAL; role++)
        port_info_decode(data, role, port_info_capabilities(data), &(struct port_info){0});
    struct answer answer = {.data = data, .query = &(struct query){0}};
    struct reply reply = {&(struct local_port){0}, &answer, data};
    for (enum attribute id = 0; id < HEALTH; id++)
        attribute_decode(id, &reply, &(struct attribute_value){0});
    counters_decode(data, PMA_PORT_COUNTERS, class_port_info_decode(data).narrow,
                    &(struct counter_bank){0});
    counters_decode(data, PMA_PORT_COUNTERS_EXTENDED, class_port_info_decode(data).wide,
                    &(struct counter_bank){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct rig *rig = rig_tree(2, 2, 1);
    decode_as_everything(bytes, size);
    rig_run(rig, 0);
    spoiler.receive = rig->transport->receive;
    spoiler.script = bytes;
    spoiler.end = bytes + size;
    spoiler.passed = 0;
    rig->transport->receive = receive_spoiled;
    prober_watch(rig->prober, &(struct port_key){rig_node(rig, "leaf2")->identity.guid, 1}, 1);
    prober_trace(rig->prober, &(struct route_ends){1,
                                                   {{rig_node(rig, "h1")->identity.guid, 1}},
                                                   {{rig_node(rig, "h4")->identity.guid, 1}}});
    if (rig_try(rig, 3))
        exercise(rig->fabric);
    rig_free(rig);
    return 0;
}
