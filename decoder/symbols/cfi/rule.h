/* How to get from one frame to its caller, compiled from libdw's call-frame information into a
 * form that costs a few additions to apply. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

#include "decoder/symbols/cfi/arch.h"

typedef enum {
    RECOVER_UNCHANGED,
    RECOVER_UNDEFINED,
    RECOVER_SAVED_AT,      /* in memory at the CFA plus `offset` */
    RECOVER_FROM_REGISTER, /* the register in slot `from`, plus `offset` */
    RECOVER_EXPRESSION,    /* `ops` give its value */
    RECOVER_AT_EXPRESSION, /* `ops` give its address */
} RecoverKind;

typedef struct {
    uint8_t kind; /* RecoverKind */
    uint8_t slot; /* the register that this recovers */
    uint8_t from;
    uint8_t op_count;
    int32_t offset;
    Dwarf_Op *ops;
} Recovery;

typedef struct {
    Recovery cfa, return_address;
    bool is_signal_frame;
    bool switches_stack; /* continue by the frame pointer, perhaps to a stack outside the dump */
    /* Nonzero for the common case, which has a fast path: the CFA comes from a register, and
     * everything else is saved in 64-bit words within `frame_size` bytes below it. */
    uint16_t frame_size;
    uint8_t count;
    Recovery registers[]; /* only those that change */
} FrameRule;

/* By DWARF's number. It is undefined if a walk does not track that register. */
Recovery recovery_from_register(const Arch *arch, uint64_t number, Dwarf_Word offset);

/* Joins the parts, and works out `frame_size`. It takes over their operations. */
FrameRule *frame_rule_new(const FrameRule *head, const Recovery *registers, const Arch *arch);

/* The rule at an ELF address, or NULL if `cfi` is NULL or has none. */
FrameRule *frame_rule_compile(Dwarf_CFI *cfi, const Arch *arch, uint64_t address);

/* A rule that stops a walk and marks the stack as truncated. */
FrameRule *frame_rule_unknown(void);

void frame_rule_free(FrameRule *rule);

/* For a GHashTable of rules. */
guint frame_rule_hash(gconstpointer rule);
gboolean frame_rule_equal(gconstpointer left, gconstpointer right);
