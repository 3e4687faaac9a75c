#include "core/base/anatomy.h"

#include <stdlib.h>
#include <string.h>

typedef VECTOR(char) any_vector;

#define FOR_EACH_WITH_POINTERS(member, anatomy)            \
    for (const struct member *member = (anatomy)->members; \
         member && member->name && member->holding < HOLDS_OUTSIDE; member++)

/* A member of any holding, seen as so many elements in a row. */
static any_vector elements_of(const struct member *member, void *object)
{
    char *place = (char *)object + member->offset;
    any_vector elements = {place, 1};
    if (member->holding == HOLDS_VECTOR)
        memcpy(&elements, place, sizeof elements);
    else if (member->holding != HOLDS_PART)
        memcpy(&elements.items, place, sizeof elements.items);
    if (member->count)
        elements.count = member->count(object);
    if (!elements.items)
        elements.count = 0;
    return elements;
}

void anatomy_unshare(const struct anatomy *anatomy, void *object)
{
    FOR_EACH_WITH_POINTERS (member, anatomy) {
        any_vector elements = elements_of(member, object);
        if (member->holding == HOLDS_REFERENCE || !elements.items)
            continue;
        if (member->holding != HOLDS_PART) {
            elements.items = duplicate(elements.items, elements.count * member->of->size);
            elements.capacity = elements.count;
            memcpy((char *)object + member->offset, &elements, member->size);
        }
        for (size_t i = 0; member->of->members && i < elements.count; i++)
            anatomy_unshare(member->of, elements.items + i * member->of->size);
    }
}

void anatomy_redirect(const struct anatomy *anatomy, void *object, redirection *redirect,
                      void *context)
{
    FOR_EACH_WITH_POINTERS (member, anatomy) {
        any_vector elements = elements_of(member, object);
        if (member->holding == HOLDS_REFERENCE && elements.items) {
            const void *target = redirect(context, member->of, elements.items);
            memcpy((char *)object + member->offset, &target, sizeof target);
            continue;
        }
        for (size_t i = 0; member->of->members && i < elements.count; i++)
            anatomy_redirect(member->of, elements.items + i * member->of->size, redirect, context);
    }
}

void anatomy_release(const struct anatomy *anatomy, void *object)
{
    FOR_EACH_WITH_POINTERS (member, anatomy) {
        if (member->holding == HOLDS_REFERENCE)
            continue;
        any_vector elements = elements_of(member, object);
        for (size_t i = 0; member->of->members && i < elements.count; i++)
            anatomy_release(member->of, elements.items + i * member->of->size);
        if (member->holding != HOLDS_PART)
            free(elements.items);
    }
}
