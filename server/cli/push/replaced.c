#include "server/cli/push/replaced.h"

#include <sys/mman.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/model/module_facts.h"
#include "decoder/symbols/search/replacement.h"

GPtrArray *replacement_notes(const Profile *local) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 1; i < local->modules.count; i++) {
        const json_t *facts = module_facts(local, &local->modules.at[i]);
        const char *id = module_fact(facts, FACT_LISTED_ID),
                   *inode = module_fact(facts, FACT_INODE);
        if (id && inode)
            g_ptr_array_add(names,
                            g_strdup(replacement_note(id, g_ascii_strtoull(inode, NULL, 10)).text));
    }
    return names;
}

int replacement_note_open(GError **error) {
    static const char text[] = "The file of this build-id is not the one that ran.\n";
    g_auto(Fd) fd = memfd_create("note", MFD_CLOEXEC);
    bool written = (fd >= 0 && fd_write_all(fd, text, strlen(text))) ||
                   fail_errno(error, "cannot write a note of a replaced program");
    return written ? g_steal_fd(&fd) : -1;
}

bool is_successor(const Profile *local, const UsedFile *file) {
    const json_t *facts =
        json_object_get(json_object_get(local->details, MODULE_FACTS), file->path);
    return file->kind == SYMBOL_REPLACEMENT ||
           g_strcmp0(module_fact(facts, FACT_LISTED_ID), file->build_id.hex) == 0;
}
