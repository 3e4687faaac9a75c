#include "probe/mad/mad_trace.h"

#include "core/base/u64_map.h"
#include "probe/mad/mad_header.h"
#include "probe/mad/pma.h"
#include "probe/mad/sa.h"
#include "probe/mad/smp.h"

#include <endian.h>
#include <infiniband/mad.h>
#include <stdio.h>
#include <string.h>

enum { KEY_SIZE = 8, Q_KEY_SIZE = 4, EVERY_ATTRIBUTE = 0, LONGEST_HEAD = 600 };

static_assert(LONGEST_HEAD + 2 * (sizeof " request=" + (size_t)2 * MAX_PAYLOAD_SIZE) <
                  TRACE_LINE_SIZE,
              "a line has room for a request and a reply");

static const char *const outcome_names[] = {
    [TRY_ANSWERED] = "answered", [TRY_REFUSED] = "refused",   [TRY_REDIRECTED] = "redirected",
    [TRY_BUSY] = "busy",         [TRY_TIMED_OUT] = "timeout", [TRY_ABANDONED] = "abandoned",
    [TRY_STRAY] = "stray",
};

/* The headers hold keys too, and are never written. */
static const struct secret {
    enum mad_class mad_class;
    uint16_t attribute;
    uint8_t offset, size;
} secrets[] = {
    {SMP_BY_PATH, SMP_PORT_INFO, 0, KEY_SIZE},
    {SMP_BY_LID, SMP_PORT_INFO, 0, KEY_SIZE},
    {SMP_BY_PATH, SMP_SM_INFO, 8, KEY_SIZE},
    {SMP_BY_LID, SMP_SM_INFO, 8, KEY_SIZE},
    {PERFORMANCE, PMA_CLASS_PORT_INFO, 36, Q_KEY_SIZE},
    {PERFORMANCE, PMA_CLASS_PORT_INFO, 68, Q_KEY_SIZE},
    {ADMINISTRATION, SA_GROUP_RECORD, 32, Q_KEY_SIZE},
    {VENDOR, EVERY_ATTRIBUTE, 0, KEY_SIZE},
};

static void erase_copies(uint8_t *data, size_t size, const void *key)
{
    if (!memcmp(key, (uint8_t[KEY_SIZE]){0}, KEY_SIZE))
        return;
    for (uint8_t *copy; (copy = memmem(data, size, key, KEY_SIZE));)
        memset(copy, 0, KEY_SIZE);
}

/* Firmware may also leave the request's key in bytes that the attribute does not use. */
static void erase_keys(uint8_t *data, size_t size, const struct traced_try *traced)
{
    const struct query *query = traced->query;
    for (const struct secret *secret = secrets; secret < secrets + COUNT_OF(secrets); secret++)
        if (secret->mad_class == query->mad_class &&
            (secret->attribute == EVERY_ATTRIBUTE || secret->attribute == query->attribute))
            memset(data + secret->offset, 0, secret->size);
    erase_copies(data, size, &(uint64_t){htobe64(traced->m_key)});
    if (query->mad_class == VENDOR && query->payload)
        erase_copies(data, size, query->payload);
}

static char *put_data(char *at, const char *name, const uint8_t *raw,
                      const struct traced_try *traced)
{
    static const char digits[] = "0123456789abcdef";
    uint8_t data[MAX_PAYLOAD_SIZE];
    size_t size = mad_classes[traced->query->mad_class].data_size;
    memcpy(data, raw, size);
    erase_keys(data, size, traced);
    while (size && !data[size - 1])
        size--;
    if (size)
        at = stpcpy(at, name);
    for (size_t i = 0; i < size; i++) {
        *at++ = digits[data[i] >> 4];
        *at++ = digits[data[i] & 0xF];
    }
    return at;
}

static struct text destination_text(const struct traced_try *traced)
{
    if (traced->query->mad_class != SMP_BY_PATH)
        return text_of("lid=%u", traced->address->lid);
    struct path path = traced->address->path;
    if (traced->query->beyond)
        path_extend(&path, traced->query->beyond);
    return text_of("path=%s", path_text(&path).s);
}

static struct text request_text(const struct traced_try *traced)
{
    const struct query *query = traced->query;
    if (!query)
        return text_of("0x%02x - 0x%04x - - -",
                       mad_get_field(traced->reply->mad, 0, IB_MAD_MGMTCLASS_F),
                       mad_get_field(traced->reply->mad, 0, IB_MAD_ATTRID_F));
    return text_of("0x%02x %s 0x%04x 0x%x %s %d", mad_classes[query->mad_class].code,
                   query->is_set ? "Set" : "Get", query->attribute, query->modifier,
                   destination_text(traced).s, traced->number);
}

static unsigned status_of(const struct traced_try *traced)
{
    if (!traced->reply || !traced->query)
        return 0;
    return mad_header_status(traced->reply, traced->query);
}

size_t trace_line(char line[TRACE_LINE_SIZE], const struct traced_try *traced, micros start)
{
    const struct query *query = traced->query;
    int length =
        snprintf(line, LONGEST_HEAD, "%.6f %s %s %s 0x%04x %lld", to_seconds(traced->time - start),
                 traced->adapter, request_text(traced).s, outcome_names[traced->outcome],
                 status_of(traced), (long long)traced->elapsed);
    char *at = line + CLAMP(length, 0, LONGEST_HEAD - 1);
    if (query && query->port_select)
        at += snprintf(at, sizeof " port=255", " port=%u", query->port_select);
    if (query && query->payload)
        at = put_data(at, " request=", query->payload, traced);
    /* The layout of any other reply is not known, and so neither is the place of its keys. */
    if (query && traced->outcome == TRY_ANSWERED)
        at = put_data(at, " reply=", mad_header_data(traced->reply, query), traced);
    at = stpcpy(at, "\n");
    return at - line;
}

uint64_t trace_kind(const struct traced_try *traced)
{
    const struct query *query = traced->query;
    if (!query)
        return DIGEST(traced->outcome);
    /* The vendor class names its register there, and the others a port or a block. */
    uint32_t modifier = query->mad_class == VENDOR ? query->modifier : 0;
    return DIGEST(query->mad_class, query->attribute, modifier, traced->outcome, status_of(traced));
}
