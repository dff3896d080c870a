#include "decoder/symbols/elf/debug_frame.h"

typedef struct {
    Elf_Scn *section;
    GElf_Shdr header;
} SavedHeader;

typedef Vec(SavedHeader) SavedHeaders;

/* libdw's default handler exits silently, which would not be reported as a lack of memory. */
G_GNUC_NORETURN static void out_of_memory(void) {
    g_error("no memory for call-frame rules");
    abort();
}

/* Marks the other debug sections as empty, so that libdw ignores them. */
static void hide_all_but(const ElfFile *file, const Elf_Scn *kept, SavedHeaders *saved) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (section == kept || !gelf_getshdr(section, &header) ||
            !strstr(elf_file_section_name(file, &header), "debug"))
            continue;
        vec_push(saved, (SavedHeader){section, header});
        header.sh_type = SHT_NOBITS;
        gelf_update_shdr(section, &header);
    }
}

/* Hands libelf the inflated bytes, since older versions do not know zstd. */
static bool substitute(Elf_Scn *section, GElf_Shdr header, const Section *plain) {
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data)
        return false;
    data->d_buf = plain->copy;
    data->d_size = cursor_left(&plain->bytes);
    data->d_type = ELF_T_BYTE;
    header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    return gelf_update_shdr(section, &header);
}

DebugFrame debug_frame_open(const ElfFile *file) {
    DebugFrame frame = {0};
    GElf_Shdr header;
    Elf_Scn *section = section_find(file, ".debug_frame", &header);
    if (!section)
        return frame;
    if (header.sh_flags & SHF_COMPRESSED) {
        frame.section = section_read(file, ".debug_frame", NULL);
        if (!frame.section.copy || !substitute(section, header, &frame.section))
            return frame;
    }
    SavedHeaders saved = {0};
    hide_all_but(file, section, &saved);
    frame.dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    for (uint32_t i = 0; i < saved.count; i++)
        gelf_update_shdr(saved.at[i].section, &saved.at[i].header);
    vec_clear(&saved);
    if (frame.dwarf) {
        dwarf_new_oom_handler(frame.dwarf, out_of_memory);
        frame.rules = dwarf_getcfi(frame.dwarf);
    }
    return frame;
}

void debug_frame_clear(DebugFrame *frame) {
    g_clear_pointer(&frame->dwarf, dwarf_end);
    section_clear(&frame->section);
}
