#include "server/host/this_host.h"

#include <fcntl.h>
#include <link.h>
#include <linux/fs.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "decoder/base/async_task.h"
#include "decoder/base/fd.h"

/* perf locates the kernel by symbols that are near the top of the list. 0 if hidden. */
static uint64_t kernel_address_of(const char *symbol) {
    enum {
        MOST_LINES = 2000
    };
    FILE *list = fopen(KALLSYMS_PATH, "re");
    if (!list)
        return 0;
    g_autofree char *ending = g_strdup_printf(" %s\n", symbol);
    uint64_t address = 0;
    char line[512];
    for (int i = 0; i < MOST_LINES && fgets(line, sizeof line, list); i++) {
        if (g_str_has_suffix(line, ending)) {
            address = g_ascii_strtoull(line, NULL, 16);
            break;
        }
    }
    fclose(list);
    return address;
}

bool this_host_matches(const RecordedHost *host) {
    struct utsname own;
    if (uname(&own) != 0 || (host->name[0] && !g_str_equal(host->name, own.nodename)) ||
        (host->release[0] && !g_str_equal(host->release, own.release)))
        return false;
    uint64_t address = host->kernel_address ? kernel_address_of(host->kernel_symbol) : 0;
    return !address || address == host->kernel_address;
}

bool this_host_runs_kernel(const SymbolRequest *request) {
    g_autofree char *notes = NULL;
    size_t size = 0;
    g_file_get_contents("/sys/kernel/notes", &notes, &size, NULL);
    BuildId own = build_id_from_notes(cursor_over(notes, size, G_BYTE_ORDER == G_BIG_ENDIAN), 4);
    if (request->build_id.hex[0] && own.hex[0])
        return build_id_equal(&request->build_id, &own);
    return this_host_matches(&request->host);
}

static int64_t nanoseconds(struct timespec time) {
    return time.tv_sec * NANOSECONDS + time.tv_nsec;
}

bool this_host_wall_time(int32_t clock, uint64_t time, int64_t *wall) {
    WallTime measured;
    if (!host_clock_measure(clock, time, &measured))
        return false;
    *wall = measured.time;
    return true;
}

/* Not by ctime: perf's build-id cache changes that by hard-linking the file. */
bool this_host_written_at(const struct stat *file, int64_t *wall) {
    if (file->st_mtim.tv_sec > g_get_real_time() / G_USEC_PER_SEC + 1)
        return false;
    *wall = file->st_mtim.tv_sec < 0 ? 0 : nanoseconds(file->st_mtim);
    return true;
}

bool this_host_has_inode(const SymbolRequest *request, int fd) {
    struct stat file;
    if (fstat(fd, &file) != 0 || file.st_ino != request->inode)
        return false;
    unsigned generation[2] = {0}; /* file systems write an int, though the call names a long */
    return !request->generation || ioctl(fd, FS_IOC_GETVERSION, generation) != 0 ||
           generation[0] == request->generation;
}

static int64_t statx_time(struct statx_timestamp time) {
    return CLAMP(time.tv_sec, 0, INT64_MAX / NANOSECONDS - 1) * NANOSECONDS + time.tv_nsec;
}

bool this_host_file_times(int fd, const char *path, FileTimes *times) {
    struct statx file;
    if (statx(fd, path, AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &file) != 0)
        return false;
    *times = (FileTimes){file.stx_mask & STATX_BTIME ? statx_time(file.stx_btime) : 0,
                         statx_time(file.stx_mtime),
                         statx_time(file.stx_ctime),
                         file.stx_nlink,
                         file.stx_dev_major,
                         file.stx_dev_minor};
    return true;
}

static bool is_before_mapping(const SymbolRequest *request, int64_t time) {
    WallTime mapped;
    return host_clock_is_long_before(time, request->host.clock, request->mapped_at) ||
           (host_clock_measure(request->host.clock, request->mapped_at, &mapped) &&
            time <= mapped.time + MIN(mapped.slack + mapped.drift, CLOCK_SLACK));
}

/* The birth counts because inode numbers are used again, and packages set modification times. */
bool this_host_mapped_file(const SymbolRequest *request, int fd) {
    FileTimes file;
    return this_host_has_inode(request, fd) && this_host_file_times(fd, "", &file) &&
           is_before_mapping(request, MAX(file.modified, file.born)) &&
           this_host_matches(&request->host);
}

static int copy_kallsyms(void) {
    FILE *list = fopen(KALLSYMS_PATH, "re");
    if (!list)
        return -1;
    g_auto(Fd) copy = memfd_create("kallsyms", MFD_CLOEXEC);
    char buffer[1 << 16];
    bool copied = true;
    while (copied && !feof(list))
        copied = fd_write_all(copy, buffer, fread(buffer, 1, sizeof buffer, list)) && !ferror(list);
    fclose(list);
    return copied ? g_steal_fd(&copy) : -1;
}

/* Each line of /proc/modules is "NAME SIZE USES USERS STATE ADDRESS", and the uses keep changing.
 */
static char *loaded_modules(void) {
    g_autofree char *text = NULL;
    GString *modules = g_string_new(NULL);
    g_file_get_contents("/proc/modules", &text, NULL, NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *address = strstr(line, " 0x");
        g_string_append_len(modules, line, (gssize)strcspn(line, " "));
        g_string_append(modules, address ? address : "");
    }
    return g_string_free(modules, FALSE);
}

/* The kernel takes longer to print the list than we take to decode most recordings. */
int this_host_kallsyms(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int copy = -1;
    static char *modules_then;
    g_autofree char *modules = loaded_modules();
    pthread_mutex_lock(&lock);
    if (copy < 0 || g_strcmp0(modules, modules_then) != 0) {
        fd_clear(&copy);
        copy = copy_kallsyms();
        g_free(modules_then);
        modules_then = g_steal_pointer(&modules);
    }
    int fd = fd_reopen_for_reading(copy);
    pthread_mutex_unlock(&lock);
    return fd;
}

static void copy_kallsyms_early(G_GNUC_UNUSED void *unused) {
    g_auto(Fd) fd = this_host_kallsyms();
}

void this_host_prefetch_kallsyms(void) {
    static AsyncTask task = {copy_kallsyms_early};
    static atomic_flag expected = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&expected))
        async_task_submit(&task);
}

int this_host_vdso(void) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel hands it over. */
    const ElfW(Ehdr) *image = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);
    if (!image)
        return -1;
    g_auto(Fd) fd = memfd_create("vdso", MFD_CLOEXEC);
    size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
    return fd >= 0 && fd_write_all(fd, image, size) ? g_steal_fd(&fd) : -1;
}

/* The tightest cpu.max from this process's control group up. */
static unsigned quota_cpus(void) {
    g_autofree char *groups = NULL;
    g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL);
    char *group = groups ? strstr(groups, "0::") : NULL;
    if (!group)
        return UINT_MAX;
    group += strlen("0::");
    uint64_t cpus = UINT_MAX;
    for (char *end = strchrnul(group, '\n'); end; end = strrchr(group, '/')) {
        *end = '\0';
        g_autofree char *path = g_strconcat("/sys/fs/cgroup", group, "/cpu.max", NULL);
        g_autofree char *limit = NULL;
        char *rest = NULL;
        if (!g_file_get_contents(path, &limit, NULL, NULL))
            continue;
        uint64_t quota = g_ascii_strtoull(limit, &rest, 10),
                 period = g_ascii_strtoull(rest, NULL, 10);
        if (quota && period)
            cpus = MIN(cpus, (quota - 1) / period + 1);
    }
    return (unsigned)cpus;
}

unsigned this_host_usable_cpus(void) {
    cpu_set_t allowed[8]; /* room for 8,192 CPUs */
    unsigned cpus = sched_getaffinity(0, sizeof allowed, allowed) == 0
                        ? (unsigned)CPU_COUNT_S(sizeof allowed, allowed)
                        : 1;
    return MIN(cpus, quota_cpus());
}
