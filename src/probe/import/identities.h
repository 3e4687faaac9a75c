/*
 * Which nodes of different files are the same. One file may know a node by its port's GUID, its
 * name or its LID, where another knows its own GUID.
 */
#pragma once

#include "probe/import/import.h"

struct identities {
    struct u64_map aliases;   /* to a node's GUID, from what some file calls it instead */
    struct u64_map described; /* the nodes that a file of full priority tells of */
    struct u64_map models;    /* each node's `node_info`, from the file that tells most */
    struct u64_map pasted;    /* the description that each adapter of a pasted host is to have */
};

void identities_learn(struct identities *identities, const struct import *import);
void identities_release(struct identities *identities);

uint64_t true_guid(const struct identities *identities, uint64_t guid);

/* Gives an adapter of a pasted host the name and the model that all the files agree on. */
void identities_complete(const struct identities *identities, struct reading *reading);

/* Fails, with the cause, unless the files have enough nodes in common. */
bool check_one_fabric(const struct identities *identities, const struct import *import,
                      struct text *error);
