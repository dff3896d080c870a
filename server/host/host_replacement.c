/* An inode that is not the recorded one proves nothing alone: the same build may have been
 * installed again afterwards, and containers and overlays number their files differently. So the
 * file's times must also place the change inside the recording. */
#include "server/host/host_replacement.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "decoder/base/fd.h"
#include "server/host/host_elf.h"
#include "server/host/this_host.h"

typedef struct {
    WallTime mapped, ended;
} Interval;

static bool is_before(int64_t time, const Interval *interval) {
    return time < interval->mapped.time - interval->mapped.slack - interval->mapped.drift;
}

static bool is_after(int64_t time, const Interval *interval) {
    return time > interval->ended.time + interval->ended.slack - interval->ended.drift;
}

static bool is_inside(int64_t time, const Interval *interval) {
    return time > interval->mapped.time + interval->mapped.slack + interval->mapped.drift &&
           !is_after(time, interval);
}

static bool measure(const SymbolRequest *request, Interval *interval) {
    return host_clock_measure(request->host.clock, request->mapped_at, &interval->mapped) &&
           host_clock_measure(request->host.clock, request->recorded_until, &interval->ended) &&
           this_host_matches(&request->host);
}

/* `cp -p` sets the modification time back, and leaves only the change time. A link changes that
 * too, as by any perf's cache, so it is not trusted in a file that has links or that came with its
 * times, as from a package. */
static bool was_overwritten(const SymbolRequest *request, int fd) {
    FileTimes file;
    if (!this_host_file_times(fd, "", &file))
        return false;
    bool trusts_change = file.links == 1 && file.born && file.modified >= file.born;
    int64_t changed = trusts_change ? file.changed : file.modified;
    /* A write after the file was installed makes `modified` the later of the two. */
    if (file.modified < file.born ||
        host_clock_is_long_before(changed, request->host.clock, request->mapped_at))
        return false;
    Interval interval;
    return measure(request, &interval) &&
           (is_inside(file.modified, &interval) || is_inside(changed, &interval));
}

/* A folder's change time differs from its modification time if it was renamed since it was filled.
 * That modifies its parent too. Gives the latest such time on the way to `folder`, or 0. */
static int64_t latest_move(const char *folder) {
    int64_t latest = 0;
    g_autofree char *path = g_strdup(folder);
    FileTimes child, parent;
    bool known = this_host_file_times(AT_FDCWD, path, &child);
    for (char *slash; known && (slash = strrchr(path, '/')); child = parent) {
        *slash = '\0';
        if (!this_host_file_times(AT_FDCWD, *path ? path : "/", &parent))
            break;
        if (child.changed != child.modified)
            latest = MAX(latest, MIN(child.changed, parent.modified));
    }
    return latest;
}

static bool is_on_recorded_device(const SymbolRequest *request, int fd, const FileTimes *file) {
    struct statfs system;
    if (fstatfs(fd, &system) == 0 && system.f_type == BTRFS_SUPER_MAGIC)
        return request->device_major == 0; /* it tells stat and perf different minor numbers */
    return file->device_major == request->device_major &&
           file->device_minor == request->device_minor;
}

/* `was_listed` says that perf is known to have read this very file. */
static bool arrived_meanwhile(const SymbolRequest *request, int fd, bool was_listed) {
    g_autofree char *folder_path = g_path_get_dirname(request->path);
    FileTimes file, folder;
    Interval interval;
    if (!this_host_file_times(fd, "", &file) ||
        !this_host_file_times(AT_FDCWD, folder_path, &folder) || !measure(request, &interval))
        return false;
    /* Putting a file at a path changes the file and modifies its folder, so it was no later. */
    int64_t moved = latest_move(folder_path);
    int64_t arrived = MAX(MIN(file.changed, folder.modified), moved);
    if (!is_on_recorded_device(request, fd, &file))
        return is_inside(file.born, &interval) || is_inside(file.modified, &interval) ||
               (file.links == 1 && is_inside(file.changed, &interval) &&
                is_inside(arrived, &interval));
    /* perf's cache takes a link when the recording has ended, which makes `arrived` too late. */
    bool came_afterwards = is_after(file.born ? file.born : file.modified, &interval) ||
                           is_after(moved, &interval) ||
                           (file.links == 1 && is_after(arrived, &interval));
    return !is_before(arrived, &interval) && (was_listed || !came_afterwards);
}

static int open_in_perf_cache(const BuildId *id) {
    g_autofree char *path =
        g_strdup_printf("%s/.debug/.build-id/%.2s/%s/elf", g_get_home_dir(), id->hex, id->hex + 2);
    return host_elf_open(path);
}

static bool is_same_file(int left, int right) {
    struct stat a, b;
    return fstat(left, &a) == 0 && fstat(right, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool offer(Candidate *candidate, int *fd, Evidence evidence) {
    *candidate = (Candidate){g_steal_fd(fd), ORIGIN_HOST, .next = 1, .evidence = evidence};
    return true;
}

bool host_replacement_find(const SymbolRequest *request, Candidate *candidate) {
    if (candidate->next || !request->inode || request->path[0] != '/' ||
        !build_id_is_valid(request->listed_id.hex))
        return false;
    g_auto(Fd) present = host_elf_open(request->path);
    if (this_host_has_inode(request, present))
        return was_overwritten(request, present) && offer(candidate, &present, EVIDENCE_CAME_LATER);
    g_auto(Fd) running = host_elf_open_in_process(request);
    if (running >= 0)
        return offer(candidate, &running, EVIDENCE_RAN);
    /* The cache holds a link to the file that perf read, if it is on the same file system. */
    g_auto(Fd) cached = open_in_perf_cache(&request->listed_id);
    if (this_host_has_inode(request, cached))
        return was_overwritten(request, cached) && offer(candidate, &cached, EVIDENCE_CAME_LATER);
    return present >= 0 && arrived_meanwhile(request, present, is_same_file(present, cached)) &&
           offer(candidate, &present, EVIDENCE_CAME_LATER);
}
