/* The table `functions`, which gives each name a key and links it to its family. For storage/ only.
 * Names are looked up and added many to a statement. */
#pragma once

#include "decoder/model/function_totals.h"
#include "storage/catalog/key_cache.h"

/* In a write transaction: adds the names and links that the table lacks. Returns the keys by the
 * index of their names, for the caller to free. A name that no row needs has 0. `cache` is
 * NULL if the transaction has written to the table already. */
int64_t *function_names_add(Db *db, KeyCache *cache, const FunctionTotals *totals);

/* Fills `names` with those of `count` keys; "" for an unknown one. `*strings` owns them. */
void function_names_read(Db *db, const uint32_t *keys, uint32_t count, const char **names,
                         GStringChunk **strings);
