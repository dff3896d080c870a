#include "server/ingest/local_files.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "decoder/base/fd.h"
#include "decoder/base/text.h"
#include "server/ingest/host_jit.h"
#include "server/ingest/this_host.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

static int open_elf(const char *path) {
    /* Look before opening, as merely opening a device can act. Files in /proc claim no size. */
    struct stat before, after;
    if (stat(path, &before) != 0 || !S_ISREG(before.st_mode) ||
        before.st_size < (off_t)sizeof(Elf32_Ehdr))
        return -1;
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    uint8_t head[EI_NIDENT + 2];
    if (fd < 0 || fstat(fd, &after) != 0 || !S_ISREG(after.st_mode) ||
        pread(fd, head, sizeof head, 0) != sizeof head || memcmp(head, ELFMAG, SELFMAG) != 0)
        return -1;
    bool is_core_dump = load_u16(head + EI_NIDENT, head[EI_DATA] == ELFDATA2MSB) == ET_CORE;
    return is_core_dump ? -1 : g_steal_fd(&fd);
}

G_GNUC_PRINTF(2, 3) static void add_path(GPtrArray *paths, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(paths, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* The layouts of debug packages, of perf's cache and of debuginfod's. */
static void add_by_build_id(GPtrArray *paths, const char *folder, const SymbolRequest *request) {
    const char *id = request->build_id.hex;
    static const char *const endings[] = {".debug", "/debug", "/elf", "/vdso", ""};
    for (size_t i = 0; *id && i < G_N_ELEMENTS(endings); i++)
        add_path(paths, "%s/.build-id/%.2s/%s%s", folder, id, id + 2, endings[i]);
    if (*id)
        add_path(paths, "%s/%s/%s", folder, id,
                 request->kind == SYMBOL_EXECUTABLE ? "executable" : "debuginfo");
}

static void add_by_name(GPtrArray *paths, const char *folder, const SymbolRequest *request) {
    const char *name = path_base_name(request->path);
    if (g_str_equal(request->path, KERNEL_PATH)) {
        add_path(paths, "%s/vmlinux", folder);
        add_path(paths, "%s/vmlinux-%s", folder, request->host.release);
        return;
    }
    if (request->kind == SYMBOL_DEBUG_FILE) {
        if (request->debug_link[0])
            add_path(paths, "%s/%s", folder, request->debug_link);
        add_path(paths, "%s/%s.debug", folder, name);
    }
    add_path(paths, "%s/%s", folder, name);
}

static void add_in_folder(GPtrArray *paths, const char *folder, const SymbolRequest *request) {
    g_autofree char *home = g_path_get_dirname(request->path);
    g_autofree char *mirrored = g_build_filename(folder, home, NULL);
    add_by_build_id(paths, folder, request);
    add_by_name(paths, folder, request);
    if (!strstr(request->path, "/../"))
        add_by_name(paths, mirrored, request);
}

static void add_on_host(GPtrArray *paths, const SymbolRequest *request) {
    g_autofree char *home = g_path_get_dirname(request->path);
    if (request->path[0] == '/')
        add_by_name(paths, home, request);
    if (request->path[0] == '/' && request->kind == SYMBOL_DEBUG_FILE) {
        g_autofree char *hidden = g_build_filename(home, ".debug", NULL);
        add_by_name(paths, hidden, request);
    }
    add_in_folder(paths, SYSTEM_DEBUG_FOLDER, request);
    g_autofree char *perf_cache = g_build_filename(g_get_home_dir(), ".debug", NULL);
    add_by_build_id(paths, perf_cache, request);
}

/* The decoder will check these candidates' build-id, or their checksum against a debug link. */
static bool find_checkable(const LocalFiles *self, const SymbolRequest *request,
                           Candidate *candidate) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (char **folder = self->folders; folder && *folder; folder++)
        add_in_folder(paths, *folder, request);
    unsigned first_on_host = paths->len;
    if (self->host_symbols)
        add_on_host(paths, request);
    while (candidate->next < paths->len) {
        candidate->origin = candidate->next < first_on_host ? ORIGIN_SYMBOL_PATH : ORIGIN_HOST;
        candidate->fd = open_elf(paths->pdata[candidate->next++]);
        if (candidate->fd >= 0)
            return true;
    }
    return false;
}

/* What this host is running now, given proof that the recording ran the same. */
static int open_running(const SymbolRequest *request) {
    if (request->kind == SYMBOL_KALLSYMS)
        return this_host_runs_kernel(request) ? this_host_kallsyms() : -1;
    if (request->kind == SYMBOL_JIT_MAP || request->kind == SYMBOL_JIT_DUMP)
        return host_jit_open(request);
    if (request->kind != SYMBOL_EXECUTABLE)
        return -1;
    if (g_str_equal(request->path, VDSO_PATH)) {
        bool same_kernel = request->host.release[0] && this_host_matches(&request->host);
        return request->build_id.hex[0] || same_kernel ? this_host_vdso() : -1;
    }
    if (request->build_id.hex[0] || request->path[0] != '/')
        return -1;
    g_auto(Fd) fd = open_elf(request->path);
    return fd >= 0 && this_host_mapped_file(request, fd) ? g_steal_fd(&fd) : -1;
}

static bool find(SymbolFinder *finder, const SymbolRequest *request, Candidate *candidate) {
    enum {
        EXHAUSTED = 1 << 20
    };
    const LocalFiles *self = (LocalFiles *)finder;
    bool checkable = request->build_id.hex[0] || request->kind == SYMBOL_DEBUG_FILE;
    if (checkable && request->kind <= SYMBOL_DEBUG_FILE && find_checkable(self, request, candidate))
        return true;
    if (!self->host_symbols || candidate->next >= EXHAUSTED)
        return false;
    *candidate = (Candidate){open_running(request), ORIGIN_HOST, EXHAUSTED};
    return candidate->fd >= 0;
}

LocalFiles local_files(char **folders, bool host_symbols) {
    return (LocalFiles){{find, .expect_kallsyms = host_symbols ? this_host_expect_kallsyms : NULL},
                        folders,
                        host_symbols};
}
