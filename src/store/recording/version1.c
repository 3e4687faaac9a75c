#include "store/recording/version1.h"

#include <math.h>

enum { KIND_DETAILS = 14, KIND_TICK = 15, KIND_PING = 16, KIND_PCIE = 19 };
/* A round trip was written as one of these codes, or as PING_ZERO plus its microseconds. */
enum { PING_NOT_ASKED, PING_UNANSWERED, PING_ZERO };

void version1_declare(struct header *header)
{
    enum { SENT = BY_FIRST_COUNTER + 13, RECEIVED, SENT_PACKETS, RECEIVED_PACKETS };
    static const struct declared_counter counters[] = {
        {"", 16, NO_GUIDE, SYMBOL_ERRORS},
        {"", 8, NO_GUIDE, LINK_RECOVERIES},
        {"", 8, NO_GUIDE, LINK_DOWNED},
        {"", 16, NO_GUIDE, RCV_ERRORS},
        {"", 16, NO_GUIDE, RCV_REMOTE_ERRORS},
        {"", 16, NO_GUIDE, RCV_RELAY_ERRORS},
        {"", 16, NO_GUIDE, XMIT_DISCARDS},
        {"", 8, NO_GUIDE, XMIT_CONSTRAINT_ERRORS},
        {"", 8, NO_GUIDE, RCV_CONSTRAINT_ERRORS},
        {"", 4, NO_GUIDE, LINK_INTEGRITY_ERRORS},
        {"", 4, NO_GUIDE, BUFFER_OVERRUNS},
        {"", 16, NO_GUIDE, VL15_DROPPED},
        {"", 16, NO_GUIDE, QP1_DROPPED},
        {"", 32, BY_TIME, XMIT_DATA},
        {"", 32, BY_TIME, RCV_DATA},
        {"", 32, SENT, XMIT_PACKETS},
        {"", 32, RECEIVED, RCV_PACKETS},
        {"", 32, SENT_PACKETS, XMIT_WAIT},
        {"", 0, SENT_PACKETS, UNICAST_XMIT_PACKETS},
        {"", 0, RECEIVED_PACKETS, UNICAST_RCV_PACKETS},
        {"", 0, BY_TIME, MULTICAST_XMIT_PACKETS},
        {"", 0, BY_TIME, MULTICAST_RCV_PACKETS},
    };
    header->counter_count = COUNT_OF(counters);
    for (size_t place = 0; place < COUNT_OF(counters); place++)
        header->counters[place] = counters[place];
}

struct migration {
    struct streams *streams;
    struct reading model;
    reading_list *out;
};

static uint64_t read_number(const struct migration *migration)
{
    return stream_number(migration->streams, STREAM_READINGS, 0);
}

static void add_attribute(struct migration *migration, struct attribute_value value)
{
    migration->model.attribute = value;
    VECTOR_ADD(migration->out, migration->model);
}

static void read_details(struct migration *migration)
{
    static const enum attribute details[] = {
        LOCAL_PHYSICAL_ERRORS, MALFORMED_PACKETS, RCV_BUFFER_OVERRUNS,   DLID_MAPPING_ERRORS,
        VL_MAPPING_ERRORS,     LOOPING_ERRORS,    INACTIVE_DISCARDS,     MTU_DISCARDS,
        LIFETIME_DISCARDS,     HOQ_DISCARDS,      SYNC_HEADER_ERRORS,    UNKNOWN_BLOCKS,
        FEC_CORRECTED_BLOCKS,  FEC_LOST_BLOCKS,   FEC_CORRECTED_SYMBOLS, MAX_RETRANSMISSION,
    };
    uint64_t present = read_number(migration);
    for (size_t bit = 0; bit < COUNT_OF(details); bit++)
        if (present >> bit & 1)
            add_attribute(migration,
                          (struct attribute_value){details[bit], .whole = read_number(migration)});
}

static void read_round_trip(struct migration *migration, enum attribute id)
{
    uint64_t code = read_number(migration);
    double seconds = code == PING_UNANSWERED ? NAN : (double)(code - PING_ZERO) / SECOND;
    if (code != PING_NOT_ASKED)
        add_attribute(migration, (struct attribute_value){id, .real = seconds});
}

static void read_pcie(struct migration *migration)
{
    add_attribute(migration, (struct attribute_value){PCIE_SPEED,
                                                      .real = (double)read_number(migration) / 10});
    add_attribute(migration, (struct attribute_value){PCIE_MAX_SPEED,
                                                      .real = (double)read_number(migration) / 10});
    add_attribute(migration, (struct attribute_value){PCIE_WIDTH, .whole = read_number(migration)});
    add_attribute(migration,
                  (struct attribute_value){PCIE_MAX_WIDTH, .whole = read_number(migration)});
}

void version1_read_attributes(struct streams *streams, const struct reading *reading,
                              struct port_key local, reading_list *out)
{
    struct migration migration = {streams, {READING_ATTRIBUTE, reading->time, reading->key}, out};
    switch ((int)reading->kind) {
    case KIND_DETAILS:
        read_details(&migration);
        break;
    case KIND_TICK:
        add_attribute(&migration,
                      (struct attribute_value){SAMPLE_TICK, .whole = read_number(&migration)});
        break;
    case KIND_PING:
        read_round_trip(&migration, ROUND_TRIP_BY_PATH);
        read_round_trip(&migration, ROUND_TRIP_BY_LID);
        break;
    case KIND_PCIE:
        migration.model.key = local;
        read_pcie(&migration);
        break;
    default:
        break;
    }
}
