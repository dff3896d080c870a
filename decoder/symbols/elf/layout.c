#include "decoder/symbols/elf/layout.h"

enum {
    SMALLEST_PAGE = 4 << 10,
    LARGEST_PAGE = 64 << 10,
    HUGE_PAGE = 2 << 20,
};

void layout_add(Layout *layout, Segment mapping, bool from_proc) {
    layout->may_be_merged |= from_proc;
    if (layout->mappings.count == MAX_LAYOUT_MAPPINGS)
        return;
    for (uint32_t i = 0; i < layout->mappings.count; i++)
        if (layout->mappings.at[i].offset == mapping.offset &&
            layout->mappings.at[i].size == mapping.size)
            return;
    vec_push(&layout->mappings, mapping);
}

uint64_t layout_shift(const ElfFile *executable, Segment mapping) {
    for (uint32_t i = 0; executable->header.e_type == ET_EXEC && i < executable->code.count; i++) {
        const Segment *code = &executable->code.at[i];
        uint64_t lead = code->address - mapping.address;
        if (lead < MIN(mapping.size, SMALLEST_PAGE))
            return mapping.offset + lead - code->offset;
    }
    return 0;
}

Segment layout_original_code(const ElfFile *debug_file) {
    uint64_t offset = 0;
    GElf_Phdr header;
    for (int i = 0; i < PN_XNUM && gelf_getphdr(debug_file->elf, i, &header); i++) {
        if (header.p_type != PT_LOAD)
            continue;
        offset += (header.p_vaddr - offset) % MAX(header.p_align, 1);
        if (header.p_flags & PF_X)
            return (Segment){offset, header.p_vaddr, header.p_memsz};
        offset += header.p_memsz;
    }
    return (Segment){0};
}

static uint64_t round_up(uint64_t value, uint64_t page) {
    return (value + page - 1) & -page;
}

/* Some programs move their code to huge pages, and leave only the rest of the segment mapped. */
static bool is_cut_at_huge_page(const Segment *code, uint64_t offset, uint64_t address) {
    return code->size >= HUGE_PAGE && offset - code->offset < code->size &&
           address % HUGE_PAGE == 0;
}

/* A segment may be mapped in pieces, so its start and its end are searched for separately. */
static bool has_segment(const Layout *layout, const Segment *code, uint64_t shift, uint64_t page) {
    uint64_t start = code->offset & -page, end = round_up(code->offset + code->size, page);
    bool has_start = false, has_end = false;
    for (uint32_t i = 0; i < layout->mappings.count; i++) {
        Segment seen = layout->mappings.at[i];
        seen.offset -= shift;
        uint64_t seen_end = seen.offset + seen.size;
        /* Old programs have all their readable segments mapped as code. */
        if (layout->may_be_merged && !seen.offset && start && seen_end >= end)
            return true;
        has_start |= seen.offset == start || is_cut_at_huge_page(code, seen.offset, seen.address);
        has_end |= seen_end == end || is_cut_at_huge_page(code, seen_end, seen.address + seen.size);
    }
    return has_start && has_end;
}

/* A loader first reserves the address range of all segments, with the permissions of the first.
 * Other programs map a file in one piece. */
static bool has_whole_file(const Layout *layout, const ElfFile *file, uint64_t page) {
    uint64_t span =
        round_up(file->loaded.address + file->loaded.size, page) - (file->loaded.address & -page);
    bool starts_with_code =
        file->code.at[0].address == file->loaded.address && file->code.at[0].offset < page;
    for (uint32_t i = 0; i < layout->mappings.count; i++) {
        Segment seen = layout->mappings.at[i];
        bool is_one_piece = layout->mappings.count == 1 &&
                            seen.size >= MIN(span, round_up(elf_file_size(file), page));
        if (!seen.offset && (starts_with_code ? seen.size == span : is_one_piece))
            return true;
    }
    return false;
}

bool layout_admits(const Layout *layout, const ElfFile *executable) {
    uint32_t count = layout->mappings.count;
    if (!count || count == MAX_LAYOUT_MAPPINGS || !executable->code.count ||
        executable->has_bss_in_code)
        return true;
    /* Every mapping is in whole pages, which bounds the page size. */
    unsigned machine = executable->header.e_machine;
    uint64_t bits = machine == EM_X86_64 || machine == EM_386 ? SMALLEST_PAGE : LARGEST_PAGE;
    for (uint32_t i = 0; i < count; i++)
        bits |= layout->mappings.at[i].offset | layout->mappings.at[i].size |
                layout->mappings.at[i].address;
    if (bits % SMALLEST_PAGE)
        return true;
    uint64_t shift = layout_shift(executable, layout->mappings.at[0]);
    for (uint64_t page = SMALLEST_PAGE; bits % page == 0; page *= 2) {
        if (has_whole_file(layout, executable, page))
            return true;
        for (uint32_t i = 0; i < executable->code.count; i++)
            if (has_segment(layout, &executable->code.at[i], shift, page))
                return true;
    }
    return false;
}

bool layout_gives_offsets(const ElfFile *executable, Segment mapping) {
    uint64_t start = mapping.offset - layout_shift(executable, mapping);
    uint64_t end = start + MIN(mapping.size, UINT64_MAX - start);
    uint64_t bits = mapping.offset | mapping.size | mapping.address | LARGEST_PAGE;
    unsigned machine = executable->header.e_machine;
    uint64_t page = machine == EM_X86_64 || machine == EM_386 ? SMALLEST_PAGE
                                                              : MAX(bits & -bits, SMALLEST_PAGE);
    for (uint32_t i = 0; i < executable->code.count; i++) {
        const Segment *code = &executable->code.at[i];
        uint64_t code_end = code->offset + code->size;
        if (start >= (code->offset & -page) && end <= round_up(code_end, page))
            return true;
        if (start <= code->offset && end >= code_end &&
            code->address - code->offset == executable->loaded.address)
            return true;
    }
    return false;
}
