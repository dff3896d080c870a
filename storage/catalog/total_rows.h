/* The tables `functions` and `function_totals`, for storage/ only. */
#pragma once

#include "storage/catalog/decoded.h"
#include "storage/db/db.h"

/* Call it in a transaction. */
void total_rows_insert(Db *db, SqlValue key, const Decoded *decoded);
