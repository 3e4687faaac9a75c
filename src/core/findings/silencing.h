/* What a silence covers, when it ends, and how it is named. */
#pragma once

#include "core/findings/findings.h"

/* Whether the rule's name, host list or GUID is this port's or its node's, whatever its number. */
bool silence_names_node(const struct silence_matcher *matcher, const struct port *port);
/* An end is judged by the fabric's own time, which in a replay is the recording's. */
bool silence_has_ended(const struct fabric *fabric, const struct silence *silence);
bool silence_hides(const struct fabric *fabric, const struct silence *silence,
                   const struct finding *finding);

/* This is the same for the same line, from one reading of the file to the next. */
uint64_t silence_id(const struct silence *silence);
/* This is the same for rules that name the same places, whatever their kinds. */
uint64_t silence_place_id(const struct silence_matcher *matcher);
/* The places as the rule has them: "leaf02/5". */
struct text silence_place_text(const struct silence_matcher *matcher);
/* The place of a finding, as a rule would name it. */
struct text finding_place_text(const struct finding *finding);

/* A silence lasts this long unless somebody says otherwise. */
#define USUAL_SILENCE (7 * DAY)

/* Reads a duration, or "never". */
bool silence_span_parse(const char *text, micros *span);
/* The end is a whole second, as the file has it, or NEVER. */
micros silence_end_after(micros now, micros span);
