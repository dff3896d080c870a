/* Describes a protobuf message, so that its wire format can be checked and its JSON converted. */
#pragma once

#include "decoder/base/cursor.h"

typedef enum {
    PROTO_MESSAGE,
    PROTO_INTEGER,
    PROTO_BOOL,
    PROTO_FIXED64,
    PROTO_DOUBLE,
    PROTO_STRING,
    PROTO_BYTES,   /* base64 in JSON */
    PROTO_HEX,     /* bytes that are hexadecimal in JSON, as OTLP's ids are */
    PROTO_RETIRED, /* a name in JSON that only an older version has */
} ProtoType;

/* A message's fields end with a zeroed one. No message contains itself. */
typedef struct ProtoField {
    const char
        *name; /* in lowerCamelCase. Case and underscores are ignored, as JSON allows both. */
    unsigned number;
    ProtoType type;
    bool is_repeated;
    const struct ProtoField *fields; /* of a message */
} ProtoField;

typedef struct {
    const char *name;
    const ProtoField *fields;
    const char *version_advice; /* for a field that suggests another version; may be NULL */
} ProtoSchema;

/* Fails if the message is damaged, or a known field has another wire type. */
bool proto_check(const ProtoSchema *schema, Cursor message, GError **error);

/* Reads protobuf's JSON mapping, and ignores unknown members. */
GBytes *proto_from_json(const ProtoSchema *schema, Cursor text, GError **error);
