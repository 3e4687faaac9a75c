/*
 * Puts a fabric that is read from a recording under its recorder's names, expectations, reference
 * and silences. The command line overrides them item by item, and the settings file never does. A
 * file from before they were recorded is judged by this run's own.
 */
#pragma once

#include "app/config/option_table.h"
#include "store/recording/streams.h"

/* All of it must outlive the judgement. */
struct judgement_request {
    const struct config *overrides; /* NULL if nothing is to be overridden */
    const struct policy *policy;    /* this run's own */
    struct fabric *reference;       /* this run's own, or NULL */
    uint64_t digest; /* of a block that holds that very reference, or 0; it is not held twice */
};

struct judgement;

struct judgement *judgement_new(const struct judgement_request *request);
/* It must outlive the fabrics that it has judged, and their copies. It takes NULL. */
void judgement_free(struct judgement *judgement);

/* Call it with each reading, before the fabric applies that. */
void judgement_take(struct judgement *judgement, struct fabric *fabric,
                    const struct reading *reading);
/* Call it when this run's own silences have changed. */
void judgement_renew_silences(struct judgement *judgement);
/* Reads the state in which a recorder's folder ends, as that recorder saw it, or returns NULL. */
struct fabric *judgement_read_last_state(struct judgement *judgement, const char *folder);

/* Returns NULL if the recorder's operator gave the subnet no label. */
const char *judgement_label(const struct judgement *judgement);
/* Tells, once, what could not be used of the recorder's settings. */
bool judgement_take_warning(struct judgement *judgement, struct text *warning);
/* Frees what the fabric is no longer under. No finding or copy from before may be left. */
void judgement_free_former(struct judgement *judgement, const struct fabric *fabric);

/* Packs what a recorder with this config judges by. The caller frees the block. */
byte_list judgement_pack(const struct config *config, const char *label, struct fabric *reference);
