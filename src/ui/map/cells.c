#include "ui/map/cells.h"

#include <stdlib.h>

void section_release(struct section *section)
{
    free(section->cells);
    free(section->nodes);
}

void sections_release(struct sections *sections)
{
    for (size_t i = 0; i < sections->count; i++)
        section_release(&sections->items[i]);
    *sections = (struct sections){.count = 0};
}
