#include "probe/mad/sa.h"

#include "core/ib/ipoib.h"

#include <infiniband/mad.h>
#include <string.h>

enum { MGID_SIZE = 16, MTU_BYTE = 38, RATE_BYTE = 42 };
/* Each of those two bytes is a selector above a code. */
enum { EXACTLY = 0x80, CODE_MASK = 0x3F };

/* The MGID is ff12:401b:PPPP::ffff:ffff, where PPPP is the P_Key. */
static void broadcast_mgid(uint8_t mgid[MGID_SIZE], unsigned pkey)
{
    pkey |= FULL_MEMBER;
    memcpy(mgid,
           (uint8_t[MGID_SIZE]){0xFF, 0x12, 0x40, 0x1B, pkey >> 8, pkey & 0xFF, [12] = 0xFF, 0xFF,
                                0xFF, 0xFF},
           MGID_SIZE);
}

void group_encode(uint8_t *record, struct group group)
{
    broadcast_mgid(record, group.pkey);
    mad_set_field(record, 0, IB_SA_MCM_PKEY_F, group.pkey | FULL_MEMBER);
    record[MTU_BYTE] = EXACTLY | group.mtu;
    record[RATE_BYTE] = EXACTLY | group.rate;
}

bool group_decode(uint8_t *record, struct group *group)
{
    uint8_t expected[MGID_SIZE];
    *group = (struct group){record[4] << 8 | record[5], record[RATE_BYTE] & CODE_MASK,
                            record[MTU_BYTE] & CODE_MASK};
    broadcast_mgid(expected, group->pkey);
    return !memcmp(record, expected, MGID_SIZE);
}
