#include "server/cli/push/used_files.h"

#include "decoder/base/fd.h"
#include "decoder/symbols/elf/elf_file.h"

struct UsedFiles {
    SymbolFinder finder;
    SymbolFinder *inner;
    UsedFile *offered; /* the latest candidate, until it is accepted */
    GPtrArray *files;
};

static void used_file_free(gpointer data) {
    UsedFile *file = data;
    fd_clear(&file->fd);
    g_free(file->path);
    g_free(file);
}

static bool find(SymbolFinder *finder, const SymbolRequest *request, Candidate *candidate) {
    UsedFiles *self = (UsedFiles *)finder;
    g_clear_pointer(&self->offered, used_file_free);
    if (!self->inner->find(self->inner, request, candidate))
        return false;
    UsedFile file = {
        .kind = request->kind,
        .image = request->image,
        .path = g_strdup(request->kind == SYMBOL_KALLSYMS ? KALLSYMS_PATH : request->path),
        .inode = request->inode,
        .path_is_shared = request->path_is_shared,
        .asked_by_id = request->build_id.hex[0],
        .fd = fd_copy(candidate->fd),
    };
    if (file.kind == SYMBOL_KALLSYMS)
        file.build_id = request->build_id;
    self->offered = g_memdup2(&file, sizeof file);
    return true;
}

static void survey(UsedFile *file) {
    if (file->kind != SYMBOL_EXECUTABLE && file->kind != SYMBOL_DEBUG_FILE)
        return;
    g_autoptr(ElfFile) elf = elf_file_open(fd_copy(file->fd));
    if (elf)
        file->build_id = elf->build_id;
}

static gboolean fills_same_need(gconstpointer left, gconstpointer right) {
    const UsedFile *a = left, *b = right;
    return a->kind == b->kind && a->image == b->image && g_str_equal(a->path, b->path) &&
           build_id_equal(&a->build_id, &b->build_id);
}

/* The decoder accepts again for one need when it finds a better file, or learns a build-id. */
static void accept_offered(SymbolFinder *finder) {
    UsedFiles *self = (UsedFiles *)finder;
    UsedFile *file = g_steal_pointer(&self->offered);
    if (!file)
        return;
    finder_accept(self->inner);
    survey(file);
    unsigned earlier = 0;
    if (g_ptr_array_find_with_equal_func(self->files, file, fills_same_need, &earlier))
        g_ptr_array_remove_index(self->files, earlier);
    g_ptr_array_add(self->files, file);
}

UsedFiles *used_files_new(SymbolFinder *inner) {
    UsedFiles *used = g_new(UsedFiles, 1);
    *used = (UsedFiles){{.find = find, .accept = accept_offered},
                        inner,
                        .files = g_ptr_array_new_with_free_func(used_file_free)};
    return used;
}

void used_files_free(UsedFiles *used) {
    g_clear_pointer(&used->offered, used_file_free);
    g_ptr_array_unref(used->files);
    g_free(used);
}

SymbolFinder *used_files_finder(UsedFiles *used) {
    return &used->finder;
}

const GPtrArray *used_files_list(const UsedFiles *used) {
    return used->files;
}
