/* Another job feeds a full trunk that the operator's job crosses. Busy is still not broken. */
#include "core/findings/rules/rules.h"

static bool has_rival(const struct trunk_shares *trunk, uint64_t job)
{
    for (size_t i = 0; i < trunk->count; i++)
        if (share_interferes(&trunk->shares[i], job))
            return true;
    return false;
}

static void check_trunk(struct diagnosis *diagnosis, const struct trunk_shares *trunk, uint64_t job)
{
    const struct share *own = shares_of_job(trunk, job);
    if (!own || !(trunk->port->latest.load >= FULL_TRUNK_LOAD) || !has_rival(trunk, job))
        return;
    struct finding *finding =
        diagnosis_add(diagnosis, FINDING_INTERFERENCE, SEVERITY_INFO, trunk->port);
    struct interference_evidence *evidence = &finding->evidence.interference;
    *evidence =
        (struct interference_evidence){(float)trunk->port->latest.load, trunk->is_rough, job};
    memcpy(evidence->shares, trunk->shares, MIN(trunk->count, KEPT_SHARES) * sizeof *own);
    if (own - trunk->shares >= KEPT_SHARES)
        evidence->shares[KEPT_SHARES - 1] = *own;
    finding->related_port = shares_job_port(diagnosis->fabric, job);
}

static void find_interference(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    for (size_t i = 0; fabric->policy->job && i < shares_trunk_count(fabric); i++) {
        struct trunk_shares trunk = shares_trunk(fabric, i);
        check_trunk(diagnosis, &trunk, fabric->policy->job);
    }
}

/* The estimate is made for the ports that this trigger selects, with or without a job to ask of. */
const struct rule interference_rule = {.find = find_interference,
                                       .trigger = {shares_are_wanted, ASK_AT_EVERY_SWEEP}};

static struct text rivals_text(const struct fabric *fabric, const struct share *const *rivals,
                               size_t count)
{
    struct text text = {0};
    for (size_t i = 0; i < count; i++) {
        const char *user = shares_job_user(fabric, rivals[i]->id);
        text_join(&text, i + 1 == count ? " and " : ", ", share_owner_text(fabric, rivals[i]).s);
        if (*user)
            text_add(&text, " (%s)", user);
    }
    return text;
}

/* Without a figure for the job's share or a rival's, that job may not be on the trunk at all. */
static bool is_in_doubt(const struct interference_evidence *evidence)
{
    for (const struct share *share = evidence->shares; share < evidence->shares + KEPT_SHARES;
         share++) {
        bool is_own = share->kind == SHARE_OF_JOB && share->id == evidence->job;
        if (share->is_uncertain && (is_own || share_interferes(share, evidence->job)))
            return true;
    }
    return evidence->is_rough;
}

void explain_interference(const struct fabric *fabric, const struct finding *finding,
                          struct explanation *out)
{
    const struct interference_evidence *evidence = &finding->evidence.interference;
    const struct share *rivals[KEPT_SHARES];
    size_t count = 0;
    for (size_t i = 0; i < KEPT_SHARES; i++)
        if (share_interferes(&evidence->shares[i], evidence->job))
            rivals[count++] = &evidence->shares[i];
    /* Only the job itself and traffic of no job can come before the heaviest rival. */
    assert(count);
    text_add(&out->what, "%s -> %s is %.0f%% full, and job %llu %s it with %s.",
             port_label(finding->port).s, port_label(finding->peer).s, evidence->load * 100,
             (unsigned long long)evidence->job, is_in_doubt(evidence) ? "may share" : "shares",
             rivals_text(fabric, rivals, count).s);
    text_add(&out->what, "%s", shares_sentence(fabric, evidence->shares, evidence->is_rough).s);
    out->brief = text_of("full trunk, %sshared with %s", is_in_doubt(evidence) ? "maybe " : "",
                         share_owner_text(fabric, rivals[0]).s);
    text_add(&out->next,
             "This is load, not a fault. Run these jobs at different times, or place them so "
             "that they share no trunk.");
}
