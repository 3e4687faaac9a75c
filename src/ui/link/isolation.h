/* Shows whether a bad trunk can be taken out of routing, and the commands that do it. */
#pragma once

#include "core/findings/findings.h"
#include "ui/page.h"
#include "ui/report/json_writer.h"

/* Both give nothing for a finding that is no reason to disable a trunk. */
void isolation_print(const struct fabric *fabric, const struct finding *finding, int indent,
                     struct page *page);
void isolation_put(struct json *json, const struct fabric *fabric, const struct finding *finding);

/* Whether an earlier finding of its incident has said the same. It must be in its fabric's list. */
bool isolation_is_repeated(const struct finding *finding);
