/* Turns the `gate` of a diff reply into messages and an exit status. */
#pragma once

#include <jansson.h>

#include "server/cli/diff/arguments.h"

/* Explains on standard error any verdict but a pass. */
int verdict_status(const json_t *diff, const DiffArguments *arguments);
