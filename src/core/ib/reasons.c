#include "core/ib/reasons.h"

struct text down_reason_text(unsigned code)
{
    static const char *const reasons[] = {[0] = "no reason given",
                                          [1] = "reason unknown",
                                          [2] = "high bit-error ratio",
                                          [3] = "block lock lost",
                                          [4] = "alignment lost",
                                          [5] = "FEC sync lost",
                                          [6] = "PLL lock lost",
                                          [7] = "FIFO overflow",
                                          [8] = "false SKIP",
                                          [9] = "too many minor errors",
                                          [10] = "retransmission timeout",
                                          [11] = "heartbeat lost",
                                          [12] = "credit watchdog",
                                          [13] = "link integrity errors",
                                          [14] = "buffer overrun",
                                          [15] = "by command",
                                          [16] = "by command, with a high bit-error ratio",
                                          [17] = "by command",
                                          [18] = "by command, with a high bit-error ratio",
                                          [20] = "remote fault",
                                          [21] = "the peer retrained",
                                          [22] = "by command",
                                          [23] = "cable unplugged",
                                          [24] = "cable unreadable",
                                          [25] = "overheated",
                                          [26] = "overcurrent",
                                          [27] = "power budget exceeded",
                                          [28] = "fast recovery, for raw bit errors",
                                          [29] = "fast recovery, for effective bit errors",
                                          [30] = "fast recovery, for symbol errors",
                                          [31] = "fast recovery, for credits",
                                          [32] = "the peer went to sleep",
                                          [33] = "the peer was disabled",
                                          [34] = "the peer was locked",
                                          [35] = "the peer overheated",
                                          [36] = "the peer was forced down",
                                          [37] = "the peer was reset"};
    return code < COUNT_OF(reasons) && reasons[code] ? text_of("%s", reasons[code])
                                                     : text_of("reason %u", code);
}
