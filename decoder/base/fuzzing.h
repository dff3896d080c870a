/* What the fuzzers' build does differently. */
#pragma once

/* Fuzzers decode thousands of tiny inputs a second, and would spend their time clearing large
 * tables. Small tables also fill up and collide, as the real ones do only on large inputs. */
#ifdef FUZZING
#define TABLE_BITS(real, fuzzed) (fuzzed)
#else
#define TABLE_BITS(real, fuzzed) (real)
#endif

/* Makes AddressSanitizer report reads of the unfilled part of a buffer. */
#ifdef FUZZING
#include <sanitizer/asan_interface.h>
#define poison_bytes(start, size) ASAN_POISON_MEMORY_REGION(start, size)
#define unpoison_bytes(start, size) ASAN_UNPOISON_MEMORY_REGION(start, size)
#else
#define poison_bytes(start, size) ((void)0)
#define unpoison_bytes(start, size) ((void)0)
#endif
