#include "server/series/frame_copier.h"

#include "decoder/push/bare_addresses.h"

static Name copy_name(FrameCopier *self, Name name) {
    const Names *from = &self->from->names;
    if (name && !self->names[name])
        self->names[name] =
            1 + names_append(&self->to->names, names_text(from, name), names_size(from, name));
    return name ? self->names[name] - 1 : NO_NAME;
}

static uint32_t copy_function(FrameCopier *self, uint32_t index) {
    if (!self->functions[index]) {
        Function function = self->from->functions.at[index];
        function.name = copy_name(self, function.name);
        function.linkage_name = copy_name(self, function.linkage_name);
        function.module = self->module;
        self->functions[index] = 1 + vec_push(&self->to->functions, function);
    }
    return self->functions[index] - 1;
}

FrameCopier frame_copier_make(Profile *to, uint32_t module, const Profile *from) {
    FrameCopier self = {to, module, from, g_new0(uint32_t, from->names.entries.count),
                        g_new0(uint32_t, from->functions.count)};
    if (!to->modules.at[module].symbols)
        to->modules.at[module].symbols = copy_name(&self, from->modules.at[NAMED_MODULE].symbols);
    for (uint32_t i = 0; i < from->checksums.count; i++) {
        SourceChecksum checksum = {module, copy_name(&self, from->checksums.at[i].file),
                                   copy_name(&self, from->checksums.at[i].md5)};
        vec_push(&to->checksums, checksum);
    }
    return self;
}

void frame_copier_copy(FrameCopier *self, const Location *from, Location *to) {
    to->first_frame = self->to->frames.count;
    to->frame_count = from->frame_count;
    to->is_return_address = from->is_return_address;
    for (uint32_t i = 0; i < from->frame_count; i++) {
        Frame frame = self->from->frames.at[from->first_frame + i];
        frame =
            (Frame){copy_function(self, frame.function), copy_name(self, frame.file), frame.line};
        vec_push(&self->to->frames, frame);
    }
}

void frame_copier_clear(FrameCopier *self) {
    g_free(self->names);
    g_free(self->functions);
}
