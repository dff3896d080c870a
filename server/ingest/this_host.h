/* Whether a recording was made on this machine, and of the files that it has now. */
#pragma once

#include "decoder/symbols/finder.h"

/* Whether the host name, kernel release and kernel address are this host's, as far as the recording
 * has them. */
bool this_host_matches(const RecordedHost *host);

/* Whether the recorded kernel is the running one: by build-id or, without one, by the above. */
bool this_host_runs_kernel(const SymbolRequest *request);

/* Proof without a build-id: `fd` is the inode that was mapped, and has not changed since. */
bool this_host_mapped_file(const SymbolRequest *request, int fd);

/* A read-only copy of /proc/kallsyms, or -1. It is made again only when the modules change. */
int this_host_kallsyms(void);

/* A copy of the running kernel's vdso, or -1. */
int this_host_vdso(void);

/* The CPUs that this process may use, by its affinity and its control group's quota. */
unsigned this_host_usable_cpus(void);
