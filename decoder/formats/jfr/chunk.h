/* One chunk of a JFR file. It needs no other, and is held in memory while it is read.
 *
 *     header │ event │ event │ checkpoint │ event │ metadata │ checkpoint │ ...
 *
 * The metadata declares the types. Checkpoints fill a pool of constants for each type, such as
 * stacks and methods, and may come after the events that refer to them. */
#pragma once

#include "decoder/formats/jfr/metadata.h"

#define JFR_MAGIC "FLR"                  /* with its NUL */
#define JFR_MAX_TIME (UINT64_C(1) << 62) /* in the year 2116 */

enum {
    JFR_HEADER_SIZE = 68,
    JFR_MAX_CHUNK_SIZE = 1 << 30,
};

typedef struct {
    uint16_t major, minor;
    uint64_t size; /* with the header; 0 if the recorder has not yet written any constants */
    uint64_t start, duration; /* Unix nanoseconds, and nanoseconds */
    uint64_t start_ticks, ticks_per_second;
    bool is_open; /* the recorder is still appending to it */
} JfrHeader;

/* False if `bytes` do not start with a whole header. */
bool jfr_header_read(Cursor bytes, JfrHeader *header);

typedef struct {
    const JfrField *field; /* NULL if the type has no field of this role */
    uint64_t number; /* an integer, a constant's key, or else the value's offset in the chunk */
} JfrValue;

/* An event, or a value that is a struct. */
typedef struct {
    JfrValue of[JFR_OTHER_ROLE + 1];
} JfrRecord;

typedef struct {
    JfrHeader header;
    Cursor bytes; /* from the header to the end of the last whole event */
    JfrMetadata metadata;
    IndexMap constants; /* from a key and a type to an offset */
    IndexMap strings;   /* from the same to the offset of the constant's name */
    GString *text;
    bool is_partial; /* it is cut short or damaged, so constants may be missing */
} JfrChunk;

/* Indexes the constants in `bytes`, which it borrows and which may be fewer than the header says.
 * False if they hold no usable metadata. Clear the chunk either way. */
bool jfr_chunk_init(JfrChunk *chunk, const JfrHeader *header, Cursor bytes);
void jfr_chunk_clear(JfrChunk *chunk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JfrChunk, jfr_chunk_clear)

typedef struct {
    JfrKind kind;
    uint32_t type;
    Cursor fields;
} JfrEvent;

/* Where jfr_next_event starts. */
Cursor jfr_events(const JfrChunk *chunk);

/* Finds the next event of a known kind. False at the end. */
bool jfr_next_event(const JfrChunk *chunk, Cursor *events, JfrEvent *event);

/* False if it is damaged, which makes the chunk partial. */
bool jfr_event_read(JfrChunk *chunk, const JfrEvent *event, JfrRecord *record);

/* False if the value refers to no struct that the chunk has. */
bool jfr_constant_read(const JfrChunk *chunk, JfrValue reference, JfrRecord *record);

/* The structs in an array. */
typedef struct {
    Cursor in;
    uint32_t type;
    uint64_t left;
} JfrArray;

/* Empty if the value is no array of structs. */
JfrArray jfr_array(const JfrChunk *chunk, JfrValue value);

/* Sets only the roles that the elements have, so zero `record` before the first. */
bool jfr_array_next(const JfrChunk *chunk, JfrArray *array, JfrRecord *record);

/* A string, or the name of a struct such as a class or a symbol; otherwise empty. It is valid until
 * the next call. */
Text jfr_text(JfrChunk *chunk, JfrValue value);

/* A span of ticks in nanoseconds, from 0 to INT64_MAX. */
uint64_t jfr_nanoseconds(const JfrChunk *chunk, uint64_t ticks);

/* A timestamp in Unix nanoseconds, from 1 to INT64_MAX. */
uint64_t jfr_time(const JfrChunk *chunk, uint64_t ticks);
