/* Copies the stacks that one slice uses from an OTLP request's dictionary. */
#pragma once

#include "decoder/formats/common/mappings.h"
#include "decoder/push/otlp_dictionary.h"

typedef struct {
    OtlpDictionary *dictionary;
    Mappings mappings;
    IndexMap stacks, locations, mapping_index; /* by their indices in the dictionary */
    Vec(uint32_t) path;
    Vec(Frame) frames;
} OtlpStacks;

/* Borrows its arguments. */
static inline OtlpStacks otlp_stacks_make(OtlpDictionary *dictionary, Builder *builder,
                                          const DecodeOptions *options) {
    return (OtlpStacks){dictionary, mappings_make(builder, options, RETURNS_MAY_BE_ADJUSTED)};
}

/* The profile's stack for this index in the dictionary. */
uint32_t otlp_stack(OtlpStacks *self, uint64_t index);

/* Gives the addresses without names their stand-ins, and clears it. */
void otlp_stacks_finish(OtlpStacks *self);
