#include "core/findings/subjects.h"

#include "core/model/host.h"
#include "core/model/planes.h"

struct subject {
    enum subject_kind kind;
    uint64_t key;
};

static struct subject subject_of(const struct finding *finding)
{
    const struct port *place = finding_place(finding);
    if (!place)
        return (struct subject){SUBJECT_NONE, finding->key};
    if (!place->number)
        return (struct subject){SUBJECT_SWITCH, node_chassis(place->node)->guid};
    if (!place->plane && finding_plane(finding))
        place = finding->reference_port;
    uint64_t port = cable_end_digest(place);
    if (kind_is(finding->kind, OF_CABLE)) {
        uint64_t peer = place->peer ? cable_end_digest(place->peer) : 0;
        return (struct subject){SUBJECT_LINK, port + peer};
    }
    if (link_host(place))
        return (struct subject){SUBJECT_HOST, node_host_key(link_host(place)->adapters)};
    return (struct subject){SUBJECT_PORT, port};
}

void subjects_add(struct subjects *subjects, const struct finding *finding)
{
    struct subject subject = subject_of(finding);
    uint64_t key = DIGEST(subject.kind, subject.key);
    if (u64_map_get(&subjects->seen, key))
        return;
    u64_map_put(&subjects->seen, key, subjects);
    subjects->counts[subject.kind]++;
}

struct text subjects_text(const struct subjects *subjects)
{
    static const char *const nouns[SUBJECT_KIND_COUNT] = {"host", "switch", "link", "port", "note"};
    struct text text = {0};
    for (int kind = 0; kind < SUBJECT_KIND_COUNT; kind++)
        if (subjects->counts[kind])
            text_join(&text, ", ", text_count(subjects->counts[kind], nouns[kind]).s);
    return text;
}

void subjects_release(struct subjects *subjects)
{
    u64_map_free(&subjects->seen);
}
