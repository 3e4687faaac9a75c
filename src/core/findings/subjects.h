/* Counts what some findings are about. Each host, switch, link or port counts once. */
#pragma once

#include "core/findings/findings.h"

enum subject_kind {
    SUBJECT_HOST,
    SUBJECT_SWITCH,
    SUBJECT_LINK,
    SUBJECT_PORT,
    SUBJECT_NONE,
    SUBJECT_KIND_COUNT
};

/* All zeros is empty. */
struct subjects {
    size_t counts[SUBJECT_KIND_COUNT];
    struct u64_map seen;
};

void subjects_add(struct subjects *subjects, const struct finding *finding);
/* The text is like "1 host, 2 switches". */
struct text subjects_text(const struct subjects *subjects);
void subjects_release(struct subjects *subjects);
