#include "decoder/formats/speedscope/naming.h"

#include "decoder/base/error.h"
#include "decoder/symbols/demangle/demangle.h"

/* "orders/views.py" of "/srv/shop/orders/views.py". That tells most files apart, and stays the
 * same where the program is installed elsewhere. */
static const char *short_path(const char *path) {
    const char *at = path + strlen(path);
    for (unsigned separators = 0; at > path; at--)
        if ((at[-1] == '/' || at[-1] == '\\') && ++separators == 2)
            break;
    return at;
}

/* Scripts are full of namesakes, such as `get` and `<module>`, so a name is followed by its file.
 * In our own export the names are final, and the file is the module. */
static Frame named_frame(SpeedscopeFile *file, const SharedFrame *shared) {
    const Profile *profile = file->builder.profile;
    const char *name = profile_text(profile, shared->name);
    const char *path = profile_text(profile, shared->file);
    if (g_str_equal(path, "(unknown)") || g_str_equal(path, "unknown")) /* rbspy's */
        path = "";
    PrintedFrame printed = {text_of(name), text_of(path)};
    if (!*path || is_exported_by(file, "stackyard@"))
        return builder_frame(&file->builder, &printed);
    g_autoptr(GString) full = g_string_new(NULL);
    demangle_text(*name ? name : "(anonymous)", full);
    if (!strstr(name, short_path(path)))
        g_string_append_printf(full, " (%s)", short_path(path));
    printed = (PrintedFrame){text_of(full->str), text_of(path), text_of(path), shared->line};
    return builder_frame(&file->builder, &printed);
}

bool speedscope_name_locations(SpeedscopeFile *file, GError **error) {
    Profile *profile = file->builder.profile;
    if (file->used_frames > file->frames.count)
        return fail(error, ERROR_MALFORMED,
                    "the speedscope file is damaged: it uses frame %u, but lists only %u frames",
                    file->used_frames - 1, file->frames.count);
    for (uint32_t i = 0; i < file->frames.count; i++) {
        uint32_t location = index_map_find(&file->location_of_frame, i, 0);
        if (location == NO_INDEX)
            continue;
        Frame frame = named_frame(file, &file->frames.at[i]);
        profile->locations.at[location].module = profile->functions.at[frame.function].module;
        profile_set_frames(profile, location, &frame, 1);
    }
    return true;
}

/* Removes the prefix and the number after it. -1, and no change, unless both are there. */
static int32_t take_id(Text *text, const char *prefix) {
    Text rest = *text;
    uint64_t id = 0;
    if (!text_drop_prefix(&rest, prefix) || !text_to_number(text_take_word(&rest), 10, &id) ||
        id > INT32_MAX)
        return -1;
    *text = rest;
    return (int32_t)id;
}

/* rbspy writes `rbspy profile - pid 7`, and py-spy `Process 7 Thread 8 "worker"`. Without the ids,
 * a thread has the same name in every run. */
uint32_t speedscope_thread(SpeedscopeFile *file, const Track *track) {
    Text name =
        text_of(track->is_threadless ? "" : profile_text(file->builder.profile, track->name));
    int32_t pid = -1, tid = -1;
    if (is_exported_by(file, "rbspy@")) {
        pid = take_id(&name, "rbspy profile - pid ");
    } else if (is_exported_by(file, "py-spy@")) {
        pid = take_id(&name, "Process ");
        tid = take_id(&name, "Thread ");
        if (text_drop_prefix(&name, "\""))
            text_drop_suffix(&name, "\"");
    }
    return builder_thread(&file->builder, name, pid, tid);
}
