/* Tells one boot of this host from another. */
#pragma once

#include <stdint.h>

/* Returns a number that changes whenever this host boots, or 0 if that is not known. */
uint64_t boot_id_read(void);
