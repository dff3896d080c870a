/* A unit's line table: its list of source files, and the program that maps addresses to lines. */
#pragma once

#include "decoder/model/names.h"
#include "decoder/symbols/dwarf/entry.h"
#include "decoder/symbols/dwarf/probe.h"

typedef struct {
    Value name;
    uint64_t directory;
    const uint8_t *md5;  /* of its content, or NULL */
    Name path, checksum; /* set on first use; the checksum is the MD5 in hex */
} SourceFile;

typedef Vec(SourceFile) SourceFiles;

typedef struct {
    const Unit *unit;
    SourceFiles directories, files;

    Cursor program; /* empty if there is no table */
    Cursor operand_counts;
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
} LineTable;

LineTable line_table_read(const Entry *root);
void line_table_clear(LineTable *table);

/* Its path is absolute if the unit's directory is, with `.` and `..` folded, and NO_NAME if it is
 * not known. */
const SourceFile *line_table_file(LineTable *table, uint32_t file, Names *names);

/* Runs the table's program, and sets the `file` and `line` of each probe that a row covers. */
void line_table_find_lines(const LineTable *table, Probes probes);
