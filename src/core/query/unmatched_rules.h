/* Finds the rules of the ignore file that name nothing, and the names that they may have meant. */
#pragma once

#include "core/model/fabric.h"

enum rule_match {
    RULE_MATCHED,
    RULE_UNSEEN,    /* What it names may be down, or out of sight, so nobody is warned. */
    RULE_UNMATCHED, /* It is likely a mistake. */
};

struct rule_match_note {
    uint64_t place_id;
    uint64_t layout; /* of all the fabrics, when it was judged */
    enum rule_match match;
    char place[96];
    char hint[NAME_SIZE + 48]; /* "the nearest is leaf04/4", or empty */
};

/* It has a note for each place that a rule in force names, once that has been judged. */
typedef VECTOR(struct rule_match_note) rule_match_list;

/* What a run can see. */
struct rule_scope {
    const struct fabric *const *fabrics; /* each has had a sweep */
    size_t count;
    bool lacks_subnets; /* this host leads to others too */
};

/* Drops the notes on places that no rule in force names. */
void rule_matches_prune(rule_match_list *notes, const struct fabric *fabric);
/*
 * Judges the next rule from `*next` on that is new, or has not matched and may by now. That takes a
 * pass over the nodes. It returns NULL if there is none, and sets `*is_news` if the rule has just
 * become unmatched. What has matched once stays matched.
 */
const struct rule_match_note *rule_matches_step(rule_match_list *notes,
                                                const struct rule_scope *scope, size_t *next,
                                                bool *is_news);

/* Returns NULL if the rule has not been judged. */
const struct rule_match_note *rule_match_of(const rule_match_list *notes,
                                            const struct silence *silence);
/* "The ignore rule leaf4/4 matches nothing; the nearest is leaf04/4." */
struct text rule_unmatched_text(const struct rule_match_note *note);
