/* A return address follows a call instruction. Where the executable is at hand, that shows how a
 * profiler wrote its addresses, and whether a file is the build that ran. These functions look at
 * the locations that have no frames yet, once the images' files have been searched for. */
#pragma once

#include "decoder/symbols/images.h"

/* Some profilers write pprof's mapping for ELF addresses, and give file offsets. The two differ in
 * programs that lld linked. Corrects has_elf_addresses where the executable shows that. Returns, by
 * module, whether offsets remain possible and would give other names. The caller frees it. */
bool *call_evidence_settle_address_kinds(Images *images);

/* For a format that leaves it open whether callers are return addresses or point into their calls.
 * Corrects Location.is_return_address, which the reader has set for every caller. Without code to
 * look at it stays set, because the byte before is in the call whether or not the profiler has
 * subtracted one. */
void call_evidence_settle_conventions(Images *images);

/* The same for the addresses of many profiles. Each is judged alone: a caller that neither follows
 * a call nor is the last byte of one is taken as it is. */
void call_evidence_settle_each(Images *images);

/* For exact return addresses in files without a recorded build-id. One that follows no call is left
 * unnamed. Returns, by module, whether half of them or more do not. The caller frees it. */
bool *call_evidence_check_returns(Images *images);
