/* A shell's prompt in a paste, and the command after it. */
#pragma once

#include "core/base/text.h"

/* The command, which may be empty; NULL if the line is no prompt. */
char *prompt_command(char *line);
/* The host whose output follows this prompt. It is empty if that is not certain. */
struct text prompt_host(char *line);
/* The host list that the command gives to pdsh or clush. It is empty if that is not certain. */
struct text prompt_targets(char *line);

/* Counts the leading bytes that a host's name may have. */
size_t host_name_length(const char *text);
