/* What a recorder judged by. No mutation gets past a checksum, so the input is packed here. */
#include "app/monitor/judgement.h"
#include "fuzz/exercise.h"
#include "store/recording/silence_codec.h"
#include "support/rig.h"

#include <stdlib.h>
#include <zstd.h>

enum { LARGEST_SITE = 1 << 16 };

static struct rig *rig;
static uint8_t sound[LARGEST_SITE];
static size_t sound_size;

static void make_sound_site(void)
{
    struct config config;
    rig = rig_tree(2, 2, 1);
    rig_run(rig, 3);
    config_init(&config);
    char speed[] = "NDR";
    const struct option_type *type = option_find("expect-speed");
    VECTOR_ADD(&config.settings, (struct setting){type, type->name, duplicate(speed, sizeof speed),
                                                  .is_in_force = true});
    u64_map_put(&config.policy.names, rig->fabric->nodes.items[0]->guid, duplicate("h9", 3));
    u64_map_put(&config.policy.locations, name_digest("leaf1"), duplicate("r1", 3));
    VECTOR_ADD(&config.policy.partitions, (struct partition){"Default", 1, 1, 3, true});
    VECTOR_ADD(&config.policy.cabling, (struct planned_cable){{{"leaf1", "", 1}, {"h2"}}});
    byte_list block = judgement_pack(&config, "", rig->fabric);
    sound_size = ZSTD_decompress(sound, sizeof sound, block.items, block.count);
    assert(!ZSTD_isError(sound_size));
    free(block.items);
    config_release(&config);
}

/* Each three bytes of the input change one byte of a sound site. */
static size_t pack_changed_site(const uint8_t *bytes, size_t size, uint8_t *packed, size_t room)
{
    uint8_t *content = duplicate(sound, sound_size);
    for (size_t at = 0; at + 2 < MIN(size, 12); at += 3)
        content[(bytes[at] << 8 | bytes[at + 1]) % sound_size] = bytes[at + 2];
    size_t length = ZSTD_compress(packed, room, content, sound_size, 1);
    free(content);
    return length;
}

static void take_silences(struct judgement *judgement, struct fabric *fabric, const uint8_t *bytes,
                          size_t size)
{
    struct streams streams = {.reading = true};
    silence_list silences = {0};
    streams.unread[STREAM_READINGS] = (struct unread){bytes, bytes + size};
    silences_read(&streams, &silences);
    struct reading reading = silences_reading(&silences, 0);
    if (!streams.damaged)
        judgement_take(judgement, fabric, &reading);
    silence_list_release(&silences);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static uint8_t packed[2 * LARGEST_SITE];
    if (!rig)
        make_sound_site();
    struct judgement *judgement =
        judgement_new(&(struct judgement_request){.policy = &rig->policy});
    struct fabric *fabric = fabric_snapshot(rig->fabric);
    struct reading site = {READING_SITE,
                           .site = {packed, pack_changed_site(bytes, size, packed, sizeof packed)}};
    judgement_take(judgement, fabric, &site);
    fabric_apply(fabric, &(struct reading){READING_SWEEP, fabric->now, .sweep = fabric->sweep});
    take_silences(judgement, fabric, bytes, size);
    exercise(fabric);
    fabric_free(fabric);
    judgement_free(judgement);
    return 0;
}
