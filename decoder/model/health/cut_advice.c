#include "decoder/model/health/cut_advice.h"

#define WITHOUT_DUMPS                                                                              \
    "build with -fno-omit-frame-pointer and record with -g, or on Intel processors with "          \
    "`--call-graph lbr`"

bool profile_has_jvm(const Profile *profile) {
    for (uint32_t i = 1; i < profile->modules.count; i++)
        if (g_str_has_prefix(path_base_name(profile_text(profile, profile->modules.at[i].path)),
                             "libjvm.so"))
            return true;
    return false;
}

static CutAdvice advice(const char *cause, const char *fix) {
    return (CutAdvice){g_strdup(cause), g_strdup(fix)};
}

static CutAdvice for_dump(uint32_t size) {
    /* The kernel shortens the largest dump to fit a record, by the size of the other fields. */
    const uint32_t usual = 8192, largest = 65528, shortened = 60000;
    if (size >= shortened)
        return advice("even the largest stack dump does not hold it", WITHOUT_DUMPS);
    uint32_t next = usual;
    while (next <= size)
        next *= 2;
    return (CutAdvice){g_strdup_printf("a stack dump of %u bytes does not hold it", size),
                       g_strdup_printf("record more of each stack, with `--call-graph dwarf,%u`",
                                       MIN(next, largest))};
}

static CutAdvice for_code(const Profile *profile, const CutReason *reason) {
    if (!reason->module)
        return advice("it leads outside every recorded mapping",
                      "to miss no mapping, record with `-m 16M`; if none was lost, " WITHOUT_DUMPS);
    if (reason->module->kind == MODULE_JIT)
        return advice("code that a runtime compiled has neither unwind rules nor frame pointers",
                      profile_has_jvm(profile)
                          ? JVM_FRAMES_FIX
                          : "have the runtime keep frame pointers, or write unwind rules into a "
                            "jitdump, as `python3 -X perf_jit` does");
    const char *name = path_base_name(profile_text(profile, reason->module->path));
    if (cut_lacks_a_file(reason))
        return (CutAdvice){g_strdup_printf("unwinding needs the file %s", name),
                           g_strdup(name[0] == '['
                                        ? "send it from the recording machine with `stackyard push`"
                                        : "put the very file that ran in a --symbol-path folder")};
    if (reason->cut.cause == CUT_BY_RULE)
        return (CutAdvice){
            g_strdup_printf("the unwind rules of %s lead to no caller, or to another stack", name),
            g_strdup(WITHOUT_DUMPS)};
    return (CutAdvice){
        g_strdup_printf("code in %s has no unwind rules", name),
        g_strdup_printf("build %s with -fasynchronous-unwind-tables or -g, or install its "
                        "debug package if it has one",
                        name)};
}

CutAdvice cut_advice(const Profile *profile, const CutReason *reason) {
    switch (reason->cut.cause) {
    case CUT_AT_END_OF_DUMP:
        return for_dump(reason->cut.dump_size);
    case CUT_AT_UNCOPIED_PAGE:
        return advice("the kernel ended the stack dump at a page that was not in memory",
                      WITHOUT_DUMPS);
    case CUT_BY_SKID:
        return advice("a precise event's registers are from after its instruction",
                      "record an event that is not precise, such as `-e cycles`, or with -g");
    case CUT_WITHOUT_REGISTERS:
        return advice("the recorded registers are too few, or of an unknown architecture",
                      "record without --user-regs, or " WITHOUT_DUMPS);
    default:
        return for_code(profile, reason);
    }
}

void cut_advice_clear(CutAdvice *advice) {
    g_free(advice->cause);
    g_free(advice->fix);
}
