/* JSON for tests, written with single quotes. */
#pragma once

#include "tests/unit/support/foreign.h"

/* Each of these first turns single quotes into double ones. */
GString *json_text(const char *quoted);
Decoded *decode_json(const char *quoted);
void assert_json_reads(const char *quoted, const char *expected);
void assert_json_refused(const char *quoted, ErrorCode code, const char *part);

/* No change with sorted keys, indentation, or the ways in which people save text. Every cut of the
 * file is refused, or warned of. */
void assert_json_reads_however_saved(const char *quoted, const char *expected);
