/* What a decode learns of why a module lacks names, for the advice that is given later. It is kept
 * in the profile's details, by the module's path. */
#pragma once

#include "decoder/model/profile.h"

#define MODULE_FACTS "module_facts"

#define FACT_LISTED_ID "disproved_id" /* the build-id that perf listed, which is not its own */
#define FACT_INODE "inode"            /* in decimal; comes with the above */
#define FACT_BY_LAYOUT "by_layout"    /* "yes" if that build's segments disproved it */
#define FACT_RUNTIME "runtime"        /* a Runtime's name */
#define FACT_HIDDEN "hidden"          /* "yes" if the kernel hid its addresses from perf */

void module_fact_set(Profile *profile, const Module *module, const char *fact, const char *value);

/* An object of the module's facts, or NULL. Borrowed. */
const json_t *module_facts(const Profile *profile, const Module *module);

/* NULL if the fact is not there. `facts` may be NULL. */
static inline const char *module_fact(const json_t *facts, const char *fact) {
    return json_string_value(json_object_get(facts, fact));
}

/* Whether a distribution's package is likely to have installed the file. */
bool path_is_packaged(const char *path);

/* A program that compiles code while it runs. */
typedef struct {
    const char *name;
    const char *files[3]; /* patterns for the base names of its program and library */
    const char *how;      /* to make it write a perf map */
} Runtime;

/* NULL if the file is of no runtime that we know. */
const Runtime *runtime_of_file(const char *base_name);

/* How to get a perf map for the module with these facts. */
const char *perf_map_advice(const json_t *facts);
