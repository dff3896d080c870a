/* A body of the type multipart/form-data, in memory. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/formats/common/span.h"

bool is_multipart(const char *content_type);

/* Finds the part for each of `count` names. One that is absent is zeroed, and parts of other names
 * are skipped. It fails if the body is cut short, or has one of the names twice. */
bool multipart_read(Cursor body, const char *content_type, const char *const *names, Cursor *parts,
                    size_t count, GError **error);
