/* The seconds for which a series has a level from a snapshot. A snapshot's length is a guess, so
 * one that comes out of order could overlap another, and count its process twice. For storage/
 * only. */
#pragma once

#include "storage/db/db.h"
#include "storage/series/slice_times.h"

/* A step of a transaction. Narrows the level's times to the first stretch of them that is still
 * free, and records it. False if there is none. */
bool level_span_claim(Db *db, uint32_t label_set, uint32_t event, SliceTimes *times);
