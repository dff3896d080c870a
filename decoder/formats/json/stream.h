/* Streams a JSON document through YAJL. A reader lists the values that it wants as a table of
 * rules, and is called for each in the file's order. Everything else is skipped. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/formats/common/span.h"
#include "decoder/input/window.h"

enum {
    JSON_FILE = 0, /* the parent of the outermost value; a reader's own fields follow it */
    MAX_JSON_DEPTH = 10000,
    MAX_JSON_TOKEN = 4 << 20, /* YAJL scans a token again for each block that it spans */
};

typedef enum {
    FIELD_OBJECT,
    FIELD_ARRAY,
    FIELD_STRING,
    FIELD_BOOLEAN,
    FIELD_NUMBER,
    FIELD_INDEX, /* a whole number from 0 to UINT32_MAX - 1 */
    FIELD_ID,    /* a string or a FIELD_INDEX, as text */
} FieldType;

/* What a field says about the format of a file. */
typedef enum {
    NO_EVIDENCE,
    WEAK_EVIDENCE, /* enough only if the head ends before the document does */
    STRONG_EVIDENCE,
} FormatEvidence;

/* A table of these ends at a zeroed one. Rules may refer to each other in a cycle. */
typedef struct {
    int parent;
    const char *key; /* NULL for the elements of an array */
    int field;
    FieldType type;
    FormatEvidence evidence;
} JsonRule;

typedef struct {
    Text text;          /* valid during the call; not sanitised */
    long double number; /* finite, and wide enough for 64-bit weights; 0 or 1 for a boolean */
    uint32_t index;     /* 0 unless the number is a FIELD_INDEX */
} JsonValue;

typedef struct {
    const JsonRule *rules;
    /* Called at the start of an object or array. May be NULL. */
    bool (*begin)(void *context, int field, GError **error);
    /* Called for a scalar, and at the end of an object or array. A null member counts as absent. */
    bool (*take)(void *context, int field, const JsonValue *value, GError **error);
    void *context;
} JsonHandler;

/* The first field in `head` that is enough evidence, or JSON_FILE. The document may follow a
 * byte-order mark and a banner. */
int json_identify(Cursor head, const JsonRule *rules);

/* Consumes the input. Fails on bad syntax, a value of the wrong type, or a second document. Input
 * that merely ends early sets `*is_cut`, and its unfinished values are never taken. */
bool json_stream(Window *input, const JsonHandler *handler, bool *is_cut, GError **error);
