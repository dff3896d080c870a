/* Why a stack stops short, and what would make it whole. */
#pragma once

#include "decoder/model/profile.h"

#define JVM_FRAMES_FIX "start java with -XX:+PreserveFramePointer, and record with -g"

typedef enum {
    CUT_NONE,
    CUT_WITHOUT_RULE, /* the code has none, or its file is missing */
    CUT_BY_RULE,      /* which leads to no caller, or to another stack */
    CUT_AT_END_OF_DUMP,
    CUT_AT_UNCOPIED_PAGE,  /* the kernel stopped copying before the dump was full */
    CUT_BY_SKID,           /* a precise event's registers do not fit its address */
    CUT_WITHOUT_REGISTERS, /* too few were recorded, or of an architecture that is not known */
    CUT_AT_DEPTH_LIMIT,
    CUT_CAUSE_COUNT,
} CutCause;

typedef struct {
    CutCause cause;
    uint32_t dump_size; /* for CUT_AT_END_OF_DUMP */
} Cut;

typedef struct {
    Cut cut;
    const Module *module; /* of the last frame, where its code is the cause and is mapped */
} CutReason;

static inline bool cut_lacks_a_file(const CutReason *reason) {
    return reason->module && reason->module->kind == MODULE_USER && !reason->module->has_executable;
}

typedef struct {
    char *cause, *fix; /* the cause follows "because" */
} CutAdvice;

CutAdvice cut_advice(const Profile *profile, const CutReason *reason);
void cut_advice_clear(CutAdvice *advice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CutAdvice, cut_advice_clear)

/* Whether a Java virtual machine is among the modules. */
bool profile_has_jvm(const Profile *profile);
