#include "decoder/symbols/code.h"

Code code_around(const Binary *binary, uint64_t address) {
    const ElfFile *file = binary_code_file(binary);
    for (uint32_t i = 0; file && i < file->code.count; i++) {
        const Segment *segment = &file->code.at[i];
        if (address - segment->address >= segment->size)
            continue;
        Code code = {elf_file_bytes(file, segment->offset, segment->size), segment->address,
                     file->header.e_machine};
        code.bytes.big_endian &= code.machine == EM_PPC64 || code.machine == EM_S390;
        return code;
    }
    return (Code){cursor_over("", 0, false)};
}

bool image_code(const Image *image, uint64_t offset, Code *code, uint64_t *address) {
    if (image->kind != IMAGE_FILE || !image->binary || !image_elf_address(image, offset, address))
        return false;
    *code = code_around(image->binary, *address);
    return code_holds(code, *address);
}
