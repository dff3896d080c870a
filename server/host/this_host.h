/* Whether a recording was made on this machine, and of the files that it has now. */
#pragma once

#include <sys/stat.h>

#include "decoder/symbols/search/finder.h"
#include "server/host/host_clock.h"

/* Whether the host name, kernel release and kernel address are this host's, as far as the recording
 * has them. */
bool this_host_matches(const RecordedHost *host);

/* Whether the recorded kernel is the running one: by build-id or, without one, by the above. */
bool this_host_runs_kernel(const SymbolRequest *request);

/* Dates a time on a clock of this boot, in Unix nanoseconds. False for 0, and for a time that is
 * yet to come, as another boot's may be. */
bool this_host_wall_time(int32_t clock, uint64_t time, int64_t *wall);

/* When a file was last written, in Unix nanoseconds. False if it claims to be from the future. */
bool this_host_written_at(const struct stat *file, int64_t *wall);

/* Times are Unix nanoseconds. */
typedef struct {
    int64_t born; /* 0 if the file system does not tell */
    int64_t modified, changed;
    uint32_t links, device_major, device_minor;
} FileTimes;

/* Of `path` from the folder `fd`, or with an empty path, of `fd` itself. */
bool this_host_file_times(int fd, const char *path, FileTimes *times);

/* Whether `fd` has the recorded inode, and its generation where both sides tell it. */
bool this_host_has_inode(const SymbolRequest *request, int fd);

/* Proof without a build-id: `fd` is the inode that was mapped, and has not changed since. */
bool this_host_mapped_file(const SymbolRequest *request, int fd);

/* A read-only copy of /proc/kallsyms, or -1. It is made again only when the modules change. */
int this_host_kallsyms(void);

/* Has another thread make that copy, so that it is there when asked for. */
void this_host_prefetch_kallsyms(void);

/* A copy of the running kernel's vdso, or -1. */
int this_host_vdso(void);

/* The CPUs that this process may use, by its affinity and its control group's quota. */
unsigned this_host_usable_cpus(void);
