/* ExportProfilesServiceRequest, as of opentelemetry-proto 1.10.0: the fields that are read. */
#pragma once

#include "decoder/push/proto_schema.h"

#define OTLP_VERSION_ADVICE                                                                        \
    "this server reads OTLP profiles as opentelemetry-proto 1.10 has them, and earlier versions "  \
    "differ, so upgrade the sender"

// clang-format off
enum { OTLP_RESOURCE_PROFILES = 1, OTLP_DICTIONARY = 2 };
enum { OTLP_RESOURCE = 1, OTLP_SCOPE_PROFILES = 2 };
enum { OTLP_RESOURCE_ATTRIBUTES = 1 };
enum { OTLP_PROFILES = 2 };
enum { OTLP_SAMPLE_TYPE = 1, OTLP_SAMPLES = 2, OTLP_TIME = 3, OTLP_DURATION = 4,
       OTLP_PERIOD_TYPE = 5, OTLP_PERIOD = 6, OTLP_PROFILE_ID = 7 };
enum { OTLP_TYPE_NAME = 1, OTLP_TYPE_UNIT = 2 };
enum { OTLP_SAMPLE_STACK = 1, OTLP_SAMPLE_ATTRIBUTES = 2, OTLP_SAMPLE_LINK = 3,
       OTLP_SAMPLE_VALUES = 4, OTLP_SAMPLE_TIMES = 5 };

/* The dictionary's fields. */
typedef enum { OTLP_MAPPINGS = 1, OTLP_LOCATIONS, OTLP_FUNCTIONS, OTLP_LINKS, OTLP_STRINGS,
               OTLP_ATTRIBUTES, OTLP_STACKS, OTLP_TABLE_COUNT } OtlpTable;
enum { OTLP_MAPPING_START = 1, OTLP_MAPPING_LIMIT = 2, OTLP_MAPPING_OFFSET = 3,
       OTLP_MAPPING_FILE = 4, OTLP_MAPPING_ATTRIBUTES = 5 };
enum { OTLP_LOCATION_MAPPING = 1, OTLP_LOCATION_ADDRESS = 2, OTLP_LOCATION_LINES = 3,
       OTLP_LOCATION_ATTRIBUTES = 4 };
enum { OTLP_LINE_FUNCTION = 1, OTLP_LINE_NUMBER = 2 };
enum { OTLP_FUNCTION_NAME = 1, OTLP_FUNCTION_SYSTEM_NAME = 2, OTLP_FUNCTION_FILE = 3 };
enum { OTLP_LINK_TRACE = 1, OTLP_LINK_SPAN = 2 };
enum { OTLP_STACK_LOCATIONS = 1 };

/* A resource's attribute has either form of key, and the dictionary's has its index first. */
enum { OTLP_KEY = 1, OTLP_VALUE = 2, OTLP_KEY_INDEX = 3, OTLP_TABLE_KEY_INDEX = 1 };
enum { OTLP_AS_STRING = 1, OTLP_AS_BOOL = 2, OTLP_AS_INTEGER = 3, OTLP_AS_DOUBLE = 4,
       OTLP_AS_STRING_INDEX = 8 };
// clang-format on

extern const ProtoSchema otlp_schema;
