/* Describes a structure member by member, so that one walk can copy it and another free it. */
#pragma once

#include "core/base/base.h"

enum holding {
    HOLDS_PART,      /* a structure in place, with an anatomy of its own */
    HOLDS_OWNED,     /* a pointer to what nothing else owns, or NULL */
    HOLDS_VECTOR,    /* a VECTOR */
    HOLDS_REFERENCE, /* a pointer to what another member owns, or NULL */
    HOLDS_OUTSIDE,   /* no part of the state: borrowed, or rebuilt from the rest */
    HOLDS_VALUE,     /* no pointer */
};

struct member {
    const char *name;
    size_t offset, size;
    enum holding holding;
    const struct anatomy *of;           /* the part, the elements, or the thing referred to */
    size_t (*count)(const void *owner); /* of the owned elements; NULL for one */
};

struct anatomy {
    const char *name;
    size_t size;
    /* Those with pointers come first, and one with no name last. NULL if there is no pointer. */
    const struct member *members;
};

// clang-format off
#define MEMBER(type, name, ...) \
    {#name, offsetof(type, name), sizeof(__typeof__(((type *)0)->name)), __VA_ARGS__}
// clang-format on

/* For an object that was copied byte by byte: gives it its own copy of all that it owns. */
void anatomy_unshare(const struct anatomy *anatomy, void *object);
/* Replaces every reference in the object, and in what it owns. */
typedef const void *redirection(void *context, const struct anatomy *of, const void *target);
void anatomy_redirect(const struct anatomy *anatomy, void *object, redirection *redirect,
                      void *context);
/* Frees all that the object owns. */
void anatomy_release(const struct anatomy *anatomy, void *object);
