#include "decoder/formats/perf/file/features.h"

#include <elf.h>

void features_set(Features *features, uint64_t feature, Cursor body) {
    if (feature >= FEATURE_KNOWN_COUNT)
        return;
    g_clear_pointer(&features->bodies[feature], g_bytes_unref);
    features->bodies[feature] = g_bytes_new(body.at, cursor_left(&body));
    features->big_endian = body.big_endian;
}

void features_clear(Features *features) {
    for (size_t i = 0; i < FEATURE_KNOWN_COUNT; i++)
        g_clear_pointer(&features->bodies[i], g_bytes_unref);
}

Cursor features_body(const Features *features, Feature feature) {
    size_t size = 0;
    GBytes *body = features->bodies[feature];
    const void *data = body ? g_bytes_get_data(body, &size) : NULL;
    return cursor_over(data, size, features->big_endian);
}

Cursor feature_string(Cursor *in) {
    Cursor padded = cursor_take(in, cursor_u32(in));
    return cursor_text(&padded);
}

char *features_text(const Features *features, Feature feature) {
    Cursor body = features_body(features, feature), text = feature_string(&body);
    return cursor_left(&text) ? cursor_dup(text) : NULL;
}

char *features_command(const Features *features) {
    Cursor in = features_body(features, FEATURE_CMDLINE);
    GString *command = g_string_new(NULL);
    for (uint32_t left = cursor_u32(&in); left && command->len <= TEXT_MAX_SIZE; left--) {
        g_autofree char *word = cursor_dup(feature_string(&in));
        if (in.failed)
            break;
        bool plain = *word && !strpbrk(word, " \t\n'\"\\$`&|;<>(){}[]*?!#~");
        g_autofree char *quoted = plain ? NULL : g_shell_quote(word);
        g_string_append_printf(command, "%s%s", command->len ? " " : "", plain ? word : quoted);
    }
    /* Return more than will be stored, so that a secret that spans the limit is still
     * recognised. */
    return g_string_free(g_string_truncate(command, (size_t)2 * TEXT_MAX_SIZE), FALSE);
}

const Arch *features_arch(const Features *features) {
    Cursor machine = features_body(features, FEATURE_E_MACHINE);
    if (cursor_u32(&machine) == EM_386)
        return &arch_i386; /* newer perf calls it "x86" too */
    g_autofree char *name = features_text(features, FEATURE_ARCH);
    return arch_by_name(name);
}

int64_t features_wall_time(const Features *features, uint64_t time) {
    Cursor in = features_body(features, FEATURE_CLOCK_DATA);
    cursor_skip(&in, 8);
    uint64_t wall = cursor_u64(&in), clock = cursor_u64(&in);
    return in.failed ? 0 : (int64_t)(wall + (time ? time - clock : 0));
}

void features_name_attrs(const Features *features, Attrs *attrs) {
    Cursor in = features_body(features, FEATURE_EVENT_DESC);
    uint32_t count = cursor_u32(&in), attr_size = cursor_u32(&in);
    for (uint32_t i = 0; i < MIN(count, attrs->list.count); i++) {
        cursor_skip(&in, attr_size);
        uint32_t id_count = cursor_u32(&in);
        Cursor name = feature_string(&in), ids = cursor_take_array(&in, id_count, 8);
        /* `perf inject` may drop events from the table and not from this list. */
        uint32_t by_id = index_map_find(&attrs->by_id, cursor_u64(&ids), 0);
        if (!in.failed && (by_id != NO_INDEX || count == attrs->list.count))
            attr_set_name(&attrs->list.at[by_id == NO_INDEX ? i : by_id], name);
    }
}

void list_build_id(uint16_t misc, Cursor entry, Images *images) {
    cursor_skip(&entry, 4);
    Cursor bytes = cursor_take(&entry, BUILD_ID_MAX_BYTES);
    uint8_t size = cursor_u8(&entry);
    cursor_skip(&entry, 3);
    g_autofree char *path = cursor_dup(entry);
    CpuMode mode = misc & MISC_MODE_MASK;
    if (entry.failed || mode == MODE_GUEST_KERNEL || mode == MODE_GUEST_USER)
        return;
    if (misc & MISC_BUILD_ID_SIZE)
        bytes = cursor_take(&bytes, MIN(size, BUILD_ID_MAX_BYTES));
    /* perf lists the kernel under the path of a vmlinux, if it found one. */
    bool is_kernel = mode == MODE_KERNEL && g_str_has_prefix(path_base_name(path), "vmlinu");
    images_list_build_id(images, is_kernel ? KERNEL_PATH : path, build_id_from_bytes(bytes));
}

void features_identify_images(const Features *features, Images *images) {
    g_autofree char *name = features_text(features, FEATURE_HOSTNAME);
    g_autofree char *release = features_text(features, FEATURE_OSRELEASE);
    g_strlcpy(images->host.name, name ? name : "", sizeof images->host.name);
    g_strlcpy(images->host.release, release ? release : "", sizeof images->host.release);

    Cursor in = features_body(features, FEATURE_BUILD_ID);
    while (cursor_left(&in)) {
        cursor_skip(&in, 4);
        uint16_t misc = cursor_u16(&in), size = cursor_u16(&in);
        list_build_id(misc, cursor_take(&in, (uint64_t)size - RECORD_HEADER_SIZE), images);
    }
}
