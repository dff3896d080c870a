/* Checks that the formats of other profilers share. */
#pragma once

#include "tests/unit/support/decoding.h"

/* The format, then sorted lines of "EVENT/UNIT comm;root;leaf SAMPLES WEIGHT", then the warning
 * about skipped lines as "skipped COUNT from LINE". A frame is "name[@module][(file:line)]", and
 * "+" leads to an inlined one. A refusal is "error: MESSAGE". */
char *reading_of(const GString *data);

void assert_reads(const char *text, const char *expected);
void assert_text_refused(const char *text, ErrorCode code, const char *part);

/* No change for any split into chunks, or compression; no crash for any cut, or damage. */
void assert_survives_transport(const GString *data, const char *expected);

/* The text as UTF-16, with a byte-order mark. */
GString *utf16_of(const char *text, bool big_endian);

/* assert_reads and the above, and no change for the ways in which people save text. */
void assert_reads_however_saved(const char *text, const char *expected);
