#include "app/monitor/judgement.h"

#include "core/findings/diagnose.h"
#include "store/recording/last_state.h"
#include "store/recording/site_block.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* One recorder's site, with this run's overrides. */
struct recorded_site {
    uint64_t digest; /* of its block */
    struct site site;
    struct config options; /* Only its policy is set, from the site's values. */
    struct policy policy;  /* It borrows from those two, and from this run's own. */
    struct fabric *reference;
};

struct judgement {
    struct judgement_request request;
    VECTOR(struct recorded_site *) sites; /* Findings and copies may point into former ones. */
    struct recorded_site *current;        /* NULL while this run's own policy judges */
    silence_list silences;                /* the recorder's, and then those made for this run */
    size_t recorded_silences;
    struct text warning;
};

#define PART(option, member)                                                        \
    {                                                                               \
        option, offsetof(struct policy, member), sizeof((struct policy *)0)->member \
    }

/* These are the parts of a policy that come from the file that an option names. */
static const struct policy_part {
    const char *option;
    size_t offset, size;
} file_parts[] = {
    PART("node-name-map", names),     PART("locations", locations),
    PART("threshold-file", alarming), PART("threshold-file", error_threshold),
    PART("opensm-conf", sm),          PART("partitions", partitions),
    PART("reference", cabling),       PART("reference", unread_cabling),
};

byte_list judgement_pack(const struct config *config, const char *label, struct fabric *reference)
{
    struct site site = {.policy = config->policy, .reference = reference};
    text_copy(site.label, sizeof site.label, config->label ? label : "");
    FOR_EACH (setting, &config->settings)
        if (setting->is_in_force && setting->value && option_is_recorded(setting->type))
            VECTOR_ADD(&site.values,
                       (struct site_value){duplicate(setting->name, strlen(setting->name) + 1),
                                           setting->value});
    byte_list block = site_block_pack(&site);
    FOR_EACH (value, &site.values)
        free(value->name);
    free(site.values.items);
    return block;
}

struct judgement *judgement_new(const struct judgement_request *request)
{
    return duplicate(&(struct judgement){*request}, sizeof(struct judgement));
}

static void free_site(struct recorded_site *recorded)
{
    site_release(&recorded->site);
    config_release(&recorded->options);
    free(recorded);
}

void judgement_free(struct judgement *judgement)
{
    if (!judgement)
        return;
    FOR_EACH (recorded, &judgement->sites)
        free_site(*recorded);
    free(judgement->sites.items);
    silence_list_release(&judgement->silences);
    free(judgement);
}

static bool is_overridden(const struct judgement *judgement, const char *option)
{
    return judgement->request.overrides && config_is_given(judgement->request.overrides, option);
}

/* Anybody may have made the recording, so it sets nothing but what `option_is_recorded` allows. */
static void set_values(struct judgement *judgement, struct recorded_site *recorded)
{
    struct text why;
    FOR_EACH (value, &recorded->site.values) {
        const struct option_type *type = option_find(value->name);
        if (is_overridden(judgement, value->name))
            continue;
        if (!type || !option_is_recorded(type) ||
            !option_set(&recorded->options, type->name, value->value, &why))
            judgement->warning = text_of(
                "The recorder's %.40s = %.100s is not understood, and does not judge this run.",
                value->name, value->value);
    }
    if (!judgement->request.overrides)
        return;
    FOR_EACH (setting, &judgement->request.overrides->settings)
        if (setting->source == FROM_COMMAND_LINE && setting->value &&
            option_is_recorded(setting->type))
            option_set(&recorded->options, setting->name, setting->value, &why);
}

static void compose_policy(struct judgement *judgement, struct recorded_site *recorded)
{
    const struct policy *own = judgement->request.policy;
    struct policy *policy = &recorded->policy;
    set_values(judgement, recorded);
    *policy = recorded->options.policy;
    for (const struct policy_part *part = file_parts; part < file_parts + COUNT_OF(file_parts);
         part++) {
        const struct policy *from =
            is_overridden(judgement, part->option) ? own : &recorded->site.policy;
        memcpy((char *)policy + part->offset, (const char *)from + part->offset, part->size);
    }
    memcpy((char *)policy + POLICY_OF_RUN, (const char *)own + POLICY_OF_RUN,
           sizeof *own - POLICY_OF_RUN);
    if (!is_overridden(judgement, "ignore"))
        policy->silences = &judgement->silences;
}

/* Returns NULL if the block is damaged. */
static struct recorded_site *find_site(struct judgement *judgement, const uint8_t *block,
                                       size_t size)
{
    uint64_t digest = digest_of(block, size);
    FOR_EACH (known, &judgement->sites)
        if ((*known)->digest == digest)
            return *known;
    bool has_own_reference =
        digest == judgement->request.digest || is_overridden(judgement, "reference");
    struct recorded_site *recorded = NEW(struct recorded_site);
    recorded->digest = digest;
    config_init(&recorded->options);
    if (!site_block_unpack(block, size, !has_own_reference, &recorded->site)) {
        free_site(recorded);
        return NULL;
    }
    recorded->reference =
        has_own_reference ? judgement->request.reference : recorded->site.reference;
    compose_policy(judgement, recorded);
    return VECTOR_ADD(&judgement->sites, recorded);
}

static void take_site(struct judgement *judgement, struct fabric *fabric,
                      const struct reading *reading)
{
    const struct judgement_request *request = &judgement->request;
    struct recorded_site *found =
        reading->site.size ? find_site(judgement, reading->site.block, reading->site.size) : NULL;
    if (reading->site.size && !found) {
        judgement->warning =
            text_of("The recorder's settings are damaged in this file, so it is judged by %s.",
                    judgement->current ? "those of the file that was read before"
                                       : "this run's own options");
        return;
    }
    judgement->current = found;
    const struct policy *policy = found ? &found->policy : request->policy;
    struct fabric *reference = found ? found->reference : request->reference;
    /* The names may come from one side, and the reference from the other. */
    if (reference && request->overrides)
        fabric_change_policy(reference, policy, NULL);
    fabric_change_policy(fabric, policy, reference);
}

/* A silence that matches by key owns no memory. */
void judgement_renew_silences(struct judgement *judgement)
{
    silence_list *silences = &judgement->silences;
    const silence_list *own = judgement->request.policy->silences;
    silences->count = judgement->recorded_silences;
    if (!own)
        return;
    FOR_EACH (silence, own)
        if (silence->matcher.is_by_key)
            VECTOR_ADD(silences, *silence);
}

static void take_silences(struct judgement *judgement, struct fabric *fabric,
                          const struct reading *reading)
{
    silence_list_release(&judgement->silences);
    for (size_t i = 0; i < reading->silences.count; i++) {
        struct silence silence = reading->silences.items[i];
        silence.matcher.hosts = host_matcher_copy(&silence.matcher.hosts);
        VECTOR_ADD(&judgement->silences, silence);
    }
    judgement->recorded_silences = judgement->silences.count;
    judgement_renew_silences(judgement);
    /* Without its site, a file is judged by this run's own silences. */
    if (fabric->sweeps && fabric->policy->silences == &judgement->silences)
        fabric_apply_ignored(fabric);
}

void judgement_take(struct judgement *judgement, struct fabric *fabric,
                    const struct reading *reading)
{
    if (reading->kind == READING_SITE)
        take_site(judgement, fabric, reading);
    else if (reading->kind == READING_SILENCES)
        take_silences(judgement, fabric, reading);
}

struct judged_fabric {
    struct judgement *judgement;
    struct fabric *fabric;
};

static void judge_and_apply(void *context, const struct reading *reading)
{
    struct judged_fabric *judged = context;
    judgement_take(judged->judgement, judged->fabric, reading);
    fabric_apply(judged->fabric, reading);
}

struct fabric *judgement_read_last_state(struct judgement *judgement, const char *folder)
{
    struct judged_fabric judged = {judgement, fabric_new(judgement->request.policy)};
    judged.fabric->reference = judgement->request.reference;
    if (last_state_read(folder, judged.fabric, (struct sink){judge_and_apply, &judged}))
        return judged.fabric;
    fabric_free(judged.fabric);
    return NULL;
}

const char *judgement_label(const struct judgement *judgement)
{
    const struct recorded_site *current = judgement->current;
    bool has_label = current && current->site.label[0] && !is_overridden(judgement, "label");
    return has_label ? current->site.label : NULL;
}

bool judgement_take_warning(struct judgement *judgement, struct text *warning)
{
    *warning = judgement->warning;
    judgement->warning.length = 0;
    return warning->length;
}

void judgement_free_former(struct judgement *judgement, const struct fabric *fabric)
{
    size_t count = judgement->sites.count;
    judgement->current = NULL;
    FOR_EACH (recorded, &judgement->sites) {
        if (&(*recorded)->policy == fabric->policy)
            judgement->current = *recorded;
        else
            free_site(*recorded);
    }
    judgement->sites.count = 0;
    if (judgement->current)
        VECTOR_ADD(&judgement->sites, judgement->current);
    if (judgement->sites.count < count)
        malloc_trim(0); /* A reference is as large as the fabric. */
}
