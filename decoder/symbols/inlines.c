#include "decoder/symbols/inlines.h"

#include <sys/mman.h>

#include "decoder/base/fd.h"
#include "decoder/symbols/source_index.h"
#include "decoder/symbols/supplement.h"

typedef struct {
    Profile *profile;
    const Image *image;
} Target;

static void take_frames(void *context, const Probe *probe, const SourceFrame *found,
                        uint32_t count) {
    const Target *target = context;
    Profile *profile = target->profile;
    Frame *real = &profile->frames.at[profile->locations.at[probe->tag].first_frame];
    Frame frames[MAX_SOURCE_FRAMES];
    for (uint32_t i = 0; i < count; i++) {
        Function function = {found[i].function, target->image->module};
        frames[i] = (Frame){function.name ? profile_function(profile, function) : real->function,
                            found[i].file, found[i].line};
    }
    if (count == 1)
        *real = frames[0];
    else
        profile_set_frames(profile, probe->tag, frames, count);

    Module *module = &profile->modules.at[target->image->module];
    if (found[0].function && !module->symbols)
        module->symbols =
            profile_name(profile, symbol_origin_name(binary_origin(target->image->binary)));
}

static ElfFile *find_supplement(Images *images, Image *image, const ElfFile *file) {
    SupplementLink link = supplement_link(file);
    if (!link.path)
        return NULL;
    SymbolRequest request;
    images_describe(images, image, &request);
    ElfFile *supplement = supplement_find(images->finder, &request, &link);
    if (!supplement)
        profile_warn(images->profile, "missing-inlines",
                     "supply that file as you did the debug file; it is in the same debug package",
                     "inlined functions of %s are left out, because dwz moved their names to %s "
                     "(%.8s), which is missing",
                     path_base_name(image->path), link.path, link.build_id.hex);
    return supplement;
}

static bool resolve_by_index(int fd, const ProbeList *probes, const SourceSink *sink) {
    g_auto(Fd) owned = fd;
    off_t size = lseek(owned, 0, SEEK_END);
    void *index = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED, owned, 0) : MAP_FAILED;
    if (index == MAP_FAILED)
        return false;
    bool resolved = source_index_resolve(cursor_over(index, (size_t)size, false), probes->at,
                                         probes->count, sink);
    munmap(index, (size_t)size);
    return resolved;
}

void inlines_add(Images *images, Image *image, ProbeList *probes) {
    images_parsing(images, image);
    const ElfFile *file = binary_dwarf_file(image->binary);
    g_autoptr(ElfFile) supplement = find_supplement(images, image, file);
    Target target = {images->profile, image};
    SourceSink sink = {&images->profile->names, take_frames, &target};
    if (images->find_index && file->fd >= 0 &&
        resolve_by_index(images->find_index(file->fd, supplement ? supplement->fd : -1), probes,
                         &sink))
        return;
    if (!dwarf_resolve(file, supplement, &images->inflater, probes->at, probes->count, &sink))
        profile_warn(images->profile, "missing-inlines",
                     "copy its debug file again; if that is very large, raise --worker-memory",
                     "inlined functions and lines of %s are left out where its DWARF is damaged, "
                     "of an unknown kind or too large for the memory at hand",
                     path_base_name(image->path));
}
