/* The `changes` route's JSON as Markdown, for a nightly job's log or summary. */
#pragma once

#include "decoder/base/text.h"
#include "server/base/json_member.h"

GString *changes_to_markdown(const json_t *reply);
