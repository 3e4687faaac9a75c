#include "store/recording/silence_codec.h"

#include <stdlib.h>
#include <string.h>

/* An ignore file has at most 1,000 rules, and the screen adds one for each part of an incident. */
enum { MOST_SILENCES = 100000 };

#define CODE(streams, field, most) ((field) = stream_bounded(streams, field, most))

/* A matcher's `what` may hold only the beginning of its hosts, so they are recorded too. */
static void code_silence(struct streams *streams, struct silence *silence, char **hosts)
{
    struct silence_matcher *matcher = &silence->matcher;
    struct record record = record_open(streams);
    CODE(streams, matcher->is_by_key, 1);
    CODE(streams, matcher->key, UINT64_MAX);
    stream_text(streams, matcher->what, sizeof matcher->what);
    stream_long_text(streams, hosts);
    CODE(streams, matcher->guid, UINT64_MAX);
    CODE(streams, matcher->port, MAX_PORT_NUMBER);
    stream_text(streams, matcher->kind, sizeof matcher->kind);
    CODE(streams, silence->end, NEVER);
    stream_text(streams, silence->reason, sizeof silence->reason);
    stream_text(streams, silence->author, sizeof silence->author);
    CODE(streams, silence->made, NEVER);
    record_close(streams, record);
}

void silences_write(struct streams *streams, const struct silence *silences, size_t count)
{
    count = stream_bounded(streams, MIN(count, MOST_SILENCES), MOST_SILENCES);
    for (size_t i = 0; i < count; i++) {
        struct silence borrowed = silences[i];
        char *hosts = host_matcher_text(&borrowed.matcher.hosts);
        code_silence(streams, &borrowed, &hosts);
        free(hosts);
    }
}

void silences_read(struct streams *streams, silence_list *silences)
{
    silence_list_release(silences);
    for (size_t left = stream_bounded(streams, 0, MOST_SILENCES); left && !streams->damaged;
         left--) {
        struct silence silence = {0};
        char *hosts = NULL;
        code_silence(streams, &silence, &hosts);
        if (*hosts)
            streams->damaged |=
                !host_matcher_parse(&silence.matcher.hosts, hosts, &(struct text){0});
        free(hosts);
        VECTOR_ADD(silences, silence);
    }
}
