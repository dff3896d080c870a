/* Other tools' JSON, which is refused by name. */
#pragma once

#include "decoder/base/cursor.h"

/* Fails, saying what to record instead, if `head` starts one of those formats. */
bool json_check_refusals(Cursor head, GError **error);
