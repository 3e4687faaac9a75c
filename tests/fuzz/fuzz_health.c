/* The decoders of NVIDIA's vendor class: every reply of one register is what the input says. */
#include "fuzz/exercise.h"
#include "probe/mad/classes.h"
#include "probe/mad/registers.h"
#include "support/rig.h"

#include <stdlib.h>
#include <string.h>

static struct {
    enum delivery (*receive)(struct transport *, struct packet *);
    const uint8_t *bytes;
    size_t size, at;
    uint16_t id;
} forger;

static enum delivery receive_forged(struct transport *transport, struct packet *packet)
{
    enum { MODIFIER = 20 };
    enum delivery delivery = forger.receive(transport, packet);
    bool is_forged = delivery == DELIVERED && packet->mad[1] == mad_classes[VENDOR].code &&
                     place_get(packet->mad, WORD_AT(MODIFIER)) == forger.id;
    /* After the key, or else the reply would not be taken. */
    for (size_t i = MAD_HEADER_SIZE + sizeof(uint64_t); is_forged && i < MAD_SIZE; i++)
        packet->mad[i] = forger.bytes[forger.at++ % forger.size];
    return delivery;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const uint16_t registers[] = {0,    PPCNT, PLIB, PDDR, PPHCR, PCAM, MPEIN, MPCNT,
                                         PMLP, MTMP,  MTWE, MFCR, MFSM,  FORE, MSPS};
    if (size < 2)
        return 0;
    struct rig *rig = rig_tree(1, 2, 0);
    struct model_node *leaf = rig_node(rig, "leaf1");
    forger.id = registers[bytes[0] % COUNT_OF(registers)];
    forger.bytes = bytes + 1;
    forger.size = size - 1;
    forger.at = 0;
    leaf->vendor_mode = forger.id == PLIB ? REFUSES_IB_PORT_NUMBERS : SERVES_VENDOR_CLASS;
    rig->config.health = HEALTH_CABLES;
    rig_run(rig, 0);
    forger.receive = rig->transport->receive;
    rig->transport->receive = receive_forged;
    rig_run(rig, 0.5);
    prober_watch(
        rig->prober,
        (struct port_key[]){{leaf->identity.guid, 1}, {rig_node(rig, "h1")->identity.guid, 1}}, 2);
    rig_run(rig, 4);
    if (rig->model->sets || rig->model->clearing_gets)
        abort();
    exercise(rig->fabric);
    rig_free(rig);
    return 0;
}
