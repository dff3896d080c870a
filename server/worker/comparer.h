/* Has a worker compare kept files. That worker is given no upload's other bytes. */
#pragma once

#include "server/worker/context.h"
#include "server/worker/feed.h"
#include "storage/catalog/decoded.h"

/* Borrows its arguments; cancelling `feed` stops it. The caller frees it with g_free. */
Comparer *comparer_new(DecodeContext *decoding, Feed *feed);
