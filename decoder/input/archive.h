/* tar and zip, read as streams. Nothing is extracted by name, and links are not followed. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/input/unpacking.h"
#include "decoder/input/window.h"

bool is_archive(Cursor head);

/* `content` is not seekable, and is valid only during the call. */
typedef bool MemberVisitor(void *context, const char *path, Source *content, GError **error);

/* Visits each regular file. */
bool archive_visit(Window *input, Unpacking *unpacking, MemberVisitor *visit, void *context,
                   GError **error);
