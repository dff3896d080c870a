/* The one model that every reader fills and every query reads.
 *
 *     Tally ──► Event
 *       ├─────► Thread
 *       ├─────► TagSet ──► Label, Label, ...
 *       └─────► Stack ──► Stack (its caller) ──► ... ──► EMPTY_STACK
 *                 └─────► Location ──► Frame, Frame (inlined), ... ──► Function ──► Module
 *
 * Rows refer to each other by index and are interned, so size follows distinct stacks. A reader may
 * add locations as bare addresses and give them frames once, at the end. Single samples are not
 * kept here: see samples.h. */
#pragma once

#include "decoder/base/text.h"
#include "decoder/model/names.h"

#define UNKNOWN_FUNCTION "[unknown]"
#define TRUNCATED_FUNCTION "[truncated]"
#define SYMBOLS_FROM_INPUT "recording" /* Module.symbols where the input states names */

enum {
    NO_MODULE = 0,
    EMPTY_STACK = 0,
    NO_TAGS = 0,
    MAX_STACK_DEPTH = 4096, /* locations; readers keep the leafward ones */
    MAX_EVENTS = 4096,
    MAX_NAMED_INLINES = 256, /* readers keep no more frames at one location */
    MAX_TAGS = 64,           /* in one set */
    MAX_TAG_SETS = 100000,   /* in one profile, besides the empty one */
};

typedef enum {
    MODULE_USER,
    MODULE_KERNEL,
    MODULE_JIT,
    MODULE_KIND_COUNT,
} ModuleKind;

static inline const char *module_kind_name(ModuleKind kind) {
    static const char *const names[MODULE_KIND_COUNT] = {"user", "kernel", "jit"};
    return names[kind];
}

typedef struct {
    Name path;
    Name build_id; /* lower-case hex */
    Name symbols;  /* where its names came from; NO_NAME if from nowhere */
    ModuleKind kind;
    uint64_t samples, unnamed_samples; /* with their leaf here */
    uint64_t cut_samples;              /* whose stack ends here for want of its executable */
    bool has_executable;

    /* Its first mapping with an address that the input does not name. The size is 0 if there is
     * none, so that no symbol file can help. */
    uint64_t mapping_start, mapping_offset, mapping_size;
    bool has_elf_addresses; /* its locations have the ELF file's addresses, not file offsets */
    bool id_is_listed;      /* perf read the build-id from its path, perhaps after a deployment */
} Module;

typedef struct {
    Name name;
    uint32_t module;
    bool unnamed; /* the name stands in for a missing symbol, as "[libfoo.so]" does */

    /* Each is 0 if unknown. Overloads and static functions can share a name, and so a row: where
     * they disagree, the row is ambiguous and all four are unknown. */
    bool is_ambiguous;
    Name linkage_name;   /* the symbol, if it differs from `name` */
    uint32_t start_line; /* of its definition */
    uint32_t size;       /* of its code, in bytes */
    uint64_t address;    /* of its first byte, in the terms of Location.address */
} Function;

typedef struct {
    uint32_t function;
    Name file;
    uint32_t line; /* 0 if unknown */
} Frame;

/* What a compiler recorded of a source file's content. */
typedef struct {
    uint32_t module;
    Name file;
    Name md5; /* lower-case hex */
} SourceChecksum;

/* Whether a line is known and comes before another, which may not be. */
static inline bool line_precedes(uint32_t line, uint32_t other) {
    return line && (!other || line < other);
}

/* One code address. Its frames start with the real function; the rest were inlined into it. */
typedef struct {
    uint64_t address; /* a file offset, or absolute where there is no file; 0 if unknown */
    uint32_t module;
    uint32_t first_frame, frame_count;
    bool is_return_address; /* it follows a call, so the frames are those of the byte before it */
} Location;

typedef struct {
    uint32_t caller; /* always a lower index */
    uint32_t location;
} Stack;

/* A stack whose leaf has no row yet. Samples are added up without looking for one: see sums.h. */
typedef struct {
    uint32_t callers;
    uint32_t leaf; /* a location, or NO_INDEX if `callers` is the whole stack */
} OpenStack;

static inline OpenStack whole_stack(uint32_t stack) {
    return (OpenStack){stack, NO_INDEX};
}

/* A thread under one name: renaming it makes another row. Unknown ids are -1. */
typedef struct {
    int32_t pid, tid;
    Name comm;
} Thread;

typedef struct {
    Name name, recorded_name, unit;
    uint64_t samples, weight; /* each at most INT64_MAX */
    bool has_memory;          /* its samples describe memory accesses */
    bool is_level;   /* a state such as heap in use; a flow, such as CPU time, adds up over time */
    uint64_t period; /* the weight between two samples; 0 if it varies or is unknown */
} Event;

/* A sum of samples that share an event, a thread, a stack and a set of tags. */
typedef struct {
    uint32_t event, thread, stack, tag_set;
    uint64_t samples, weight;
    uint64_t latency; /* of memory accesses */
} Tally;

typedef struct {
    Name code, message, fix;
    uint32_t module; /* whose file would cure it, or NO_MODULE */
} Warning;

typedef struct {
    Name key, value;
} Label;

/* What samples say of themselves, such as a route or a tenant: a run of `Profile.tags`. */
typedef struct {
    uint32_t first_tag, tag_count;
} TagSet;

typedef struct {
    uint32_t module, index_plus_one;
} FirstFunction;

typedef struct {
    Names names;
    Vec(Module) modules;
    Vec(Function) functions;
    Vec(Frame) frames;
    Vec(SourceChecksum) checksums; /* of the frames' files, where DWARF has them */
    Vec(Location) locations;
    Vec(Stack) stacks;
    Vec(Thread) threads;
    Vec(Event) events;
    Vec(Label) tags;
    Vec(TagSet) tag_sets;
    Vec(Tally) tallies;
    /* In an outline: its own tally for each one that the chunks refer to. */
    Vec(uint32_t) merged_tallies;
    Vec(Warning) warnings;
    Vec(Label) labels; /* what the input says of its origin, such as `host` */

    Name format, command;
    uint32_t default_event;
    uint64_t first_time, last_time; /* of the timed samples, in the recorder's nanoseconds */
    int64_t wall_start, wall_end;   /* Unix nanoseconds; both 0 if the input does not tell */
    json_t *details;                /* members that the profile's description adds as they are */

    /* If samples are sums of records: the event that weighs one for each record, plus one. Only the
     * health checks read it, and it is not stored. */
    uint32_t counting_event;
    /* If the input says so, one count of `samples` stands for `clock_period` nanoseconds of this
     * clock, such as "cpu". Neither is stored. */
    Name clock;
    uint64_t clock_period;
    bool overflowed;                    /* some event's total would have passed INT64_MAX */
    Vec(uint32_t) first_tallies;        /* by stack, plus one; its other tallies are in the index */
    Vec(FirstFunction) first_functions; /* by name, likewise */
    Vec(uint32_t) first_locations;      /* by function, likewise: the first resolved to it alone */
    IndexMap function_index, location_index, stack_index, thread_index, tag_set_index, tally_index;
} Profile;

Profile *profile_new(void);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

static inline const char *profile_text(const Profile *profile, Name name) {
    return names_text(&profile->names, name);
}

static inline Name profile_name(Profile *profile, const char *text) {
    return names_add_string(&profile->names, text);
}

/* Each of these finds or adds a row, and gives its index. A function is found by its name and
 * module, and its row gains whatever else `function` knows. */
uint32_t profile_function(Profile *profile, Function function);
uint32_t profile_location(Profile *profile, uint32_t module, uint64_t address);
uint32_t profile_stack(Profile *profile, uint32_t caller, uint32_t location);
uint32_t profile_thread(Profile *profile, Thread thread);

/* Sorts `tags`, and ignores repeats. The caller keeps to MAX_TAGS and MAX_TAG_SETS. */
uint32_t profile_tag_set(Profile *profile, Label *tags, uint32_t count);

/* The first of a set's tags, which are sorted by the indices of their keys. NULL if it has none. */
static inline const Label *profile_tags(const Profile *profile, uint32_t set) {
    const TagSet *row = &profile->tag_sets.at[set];
    return row->tag_count ? &profile->tags.at[row->first_tag] : NULL;
}

/* NULL if the tag has another key, or an empty value, which counts as none. */
static inline const char *tag_value(const Names *names, Label tag, const char *key) {
    return tag.value != NO_NAME && g_str_equal(names_text(names, tag.key), key)
               ? names_text(names, tag.value)
               : NULL;
}

/* The location with exactly these frames at `key.address` in `key.module`. It is for inputs that
 * give both addresses and names. */
uint32_t profile_resolved_location(Profile *profile, Location key, const Frame *frames,
                                   uint32_t count);

/* As profile_stack, but NO_INDEX if there is no such row. */
uint32_t profile_find_stack(const Profile *profile, uint32_t caller, uint32_t location);

/* Prefetches the hash slot that profile_stack will read. */
static inline void profile_prefetch_stack(const Profile *profile, uint32_t caller,
                                          uint32_t location) {
    index_map_prefetch(&profile->stack_index, caller, location);
}

static inline uint32_t profile_close_stack(Profile *profile, OpenStack stack) {
    return stack.leaf == NO_INDEX ? stack.callers
                                  : profile_stack(profile, stack.callers, stack.leaf);
}

/* The location of a frame that is known by name and not by address. */
uint32_t profile_named_location(Profile *profile, Frame frame);

/* The function that stands for addresses without a symbol: "[libfoo.so]", or "[unknown]". */
uint32_t profile_stand_in(Profile *profile, uint32_t module);

/* The root of stacks that stop short. */
uint32_t profile_truncated_location(Profile *profile);

/* Gives a location its frames, the real function first. */
void profile_set_frames(Profile *profile, uint32_t location, const Frame *frames, uint32_t count);

/* Adds to an event's totals. */
static inline void profile_count(Profile *profile, uint32_t index, uint64_t samples,
                                 uint64_t weight) {
    Event *event = &profile->events.at[index];
    if (G_UNLIKELY(samples > INT64_MAX - event->samples || weight > INT64_MAX - event->weight))
        profile->overflowed = true;
    event->samples += samples;
    event->weight += weight;
}

/* Adds `addend` to the tally with the same key and to its event, and gives the tally's index. */
uint32_t profile_tally(Profile *profile, Tally addend);

/* Frees the largest look-up tables, once no stack or tally will be added. */
void profile_end_samples(Profile *profile);

/* Sets the wall-clock times from the start, once the span of the samples is known. */
void profile_set_wall_clock(Profile *profile, int64_t start);

void profile_add_label(Profile *profile, const char *key, const char *value);
void profile_warn(Profile *profile, const char *code, const char *fix, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

bool profile_has_warning(const Profile *profile, const char *code);

uint64_t profile_sample_count(const Profile *profile);

/* By either of its names. NO_INDEX if there is none. */
uint32_t profile_find_event(const Profile *profile, const char *name);

/* The location at the top of a stack, or NULL for the empty one. */
const Location *profile_leaf(const Profile *profile, uint32_t stack);
