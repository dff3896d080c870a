/* Names raw addresses for the formats that list a process's mappings. A reader adds the mappings,
 * asks for a location for each address, and calls mappings_symbolise once. With or without symbol
 * files, each location keeps its file offset, and its module the build-id and the mapping. */
#pragma once

#include "decoder/formats/common/builder.h"
#include "decoder/formats/common/reader.h"
#include "decoder/symbols/images.h"

/* If `start` and `offset` are 0, and `end` is 0 or UINT64_MAX, its addresses are the ELF file's
 * own. That is pprof's convention. */
typedef struct {
    Text path, build_id; /* either may be empty */
    uint64_t start, end, offset;
    uint64_t inode;    /* 0 if unknown */
    bool id_is_listed; /* as in Module */
    bool is_kernel;    /* the input says so, whatever its path */
} FileMapping;

/* What a format says of the addresses that its reader marks as return addresses. */
typedef enum {
    RETURNS_EXACT,
    RETURNS_MAY_BE_ADJUSTED,   /* the profiler may have moved them back into their calls */
    RETURNS_OF_MANY_PROFILERS, /* the same, but what holds for one says nothing of the next */
} ReturnAddresses;

typedef struct {
    Builder *builder;
    const DecodeOptions *options;
    ReturnAddresses returns;
    Images images; /* zeroed until an address needs a name */
    Vec(struct KnownMapping) known;
    IndexMap files, modules, locations;
} Mappings;

/* Borrows its arguments. */
static inline Mappings mappings_make(Builder *builder, const DecodeOptions *options,
                                     ReturnAddresses returns) {
    return (Mappings){builder, options, returns};
}

void mappings_clear(Mappings *mappings);

/* Returns its index, which the next three take. Its file becomes a module of the profile, so add
 * only the mappings that are used. */
uint32_t mappings_add(Mappings *mappings, const FileMapping *mapping);

/* The module, for a frame that the input has named. NO_MODULE if the mapping has no file. */
uint32_t mappings_named_module(Mappings *mappings, uint32_t mapping);

/* As Location.address: 0 if `address` is outside the mapping. */
uint64_t mappings_file_offset(const Mappings *mappings, uint32_t mapping, uint64_t address);

/* The location of an address without a name. It has frames after mappings_symbolise. */
uint32_t mappings_location(Mappings *mappings, uint32_t mapping, uint64_t address,
                           bool is_return_address);

/* The same by an earlier Location.address, which may be in another mapping of the file. */
uint32_t mappings_location_at_offset(Mappings *mappings, uint32_t mapping, uint64_t offset,
                                     bool is_return_address);

/* Gives those locations their frames, from the files that match the build-ids and fit the mappings.
 * The others are named after their modules. */
void mappings_symbolise(Mappings *mappings);
