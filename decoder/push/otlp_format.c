#include "decoder/push/otlp_format.h"

static const ProtoField value_fields[] = {
    {"stringValue", OTLP_AS_STRING, PROTO_STRING},
    {"boolValue", OTLP_AS_BOOL, PROTO_BOOL},
    {"intValue", OTLP_AS_INTEGER, PROTO_INTEGER},
    {"doubleValue", OTLP_AS_DOUBLE, PROTO_DOUBLE},
    {"stringValueStrindex", OTLP_AS_STRING_INDEX, PROTO_INTEGER},
    {0},
};

static const ProtoField key_value_fields[] = {
    {"key", OTLP_KEY, PROTO_STRING},
    {"value", OTLP_VALUE, PROTO_MESSAGE, false, value_fields},
    {"keyStrindex", OTLP_KEY_INDEX, PROTO_INTEGER},
    {0},
};

static const ProtoField resource_fields[] = {
    {"attributes", OTLP_RESOURCE_ATTRIBUTES, PROTO_MESSAGE, true, key_value_fields},
    {0},
};

static const ProtoField value_type_fields[] = {
    {"typeStrindex", OTLP_TYPE_NAME, PROTO_INTEGER},
    {"unitStrindex", OTLP_TYPE_UNIT, PROTO_INTEGER},
    {0},
};

static const ProtoField sample_fields[] = {
    {"stackIndex", OTLP_SAMPLE_STACK, PROTO_INTEGER},
    {"attributeIndices", OTLP_SAMPLE_ATTRIBUTES, PROTO_INTEGER, true},
    {"linkIndex", OTLP_SAMPLE_LINK, PROTO_INTEGER},
    {"values", OTLP_SAMPLE_VALUES, PROTO_INTEGER, true},
    {"timestampsUnixNano", OTLP_SAMPLE_TIMES, PROTO_FIXED64, true},
    {0},
};

static const ProtoField profile_fields[] = {
    {"sampleType", OTLP_SAMPLE_TYPE, PROTO_MESSAGE, false, value_type_fields},
    {"samples", OTLP_SAMPLES, PROTO_MESSAGE, true, sample_fields},
    {"timeUnixNano", OTLP_TIME, PROTO_FIXED64},
    {"durationNano", OTLP_DURATION, PROTO_INTEGER},
    {"periodType", OTLP_PERIOD_TYPE, PROTO_MESSAGE, false, value_type_fields},
    {"period", OTLP_PERIOD, PROTO_INTEGER},
    {"profileId", OTLP_PROFILE_ID, PROTO_STRING},
    {"sample", 0, PROTO_RETIRED},
    {0},
};

static const ProtoField scope_profiles_fields[] = {
    {"profiles", OTLP_PROFILES, PROTO_MESSAGE, true, profile_fields},
    {0},
};

static const ProtoField resource_profiles_fields[] = {
    {"resource", OTLP_RESOURCE, PROTO_MESSAGE, false, resource_fields},
    {"scopeProfiles", OTLP_SCOPE_PROFILES, PROTO_MESSAGE, true, scope_profiles_fields},
    {0},
};

static const ProtoField mapping_fields[] = {
    {"memoryStart", OTLP_MAPPING_START, PROTO_INTEGER},
    {"memoryLimit", OTLP_MAPPING_LIMIT, PROTO_INTEGER},
    {"fileOffset", OTLP_MAPPING_OFFSET, PROTO_INTEGER},
    {"filenameStrindex", OTLP_MAPPING_FILE, PROTO_INTEGER},
    {"attributeIndices", OTLP_MAPPING_ATTRIBUTES, PROTO_INTEGER, true},
    {0},
};

static const ProtoField line_fields[] = {
    {"functionIndex", OTLP_LINE_FUNCTION, PROTO_INTEGER},
    {"line", OTLP_LINE_NUMBER, PROTO_INTEGER},
    {0},
};

static const ProtoField location_fields[] = {
    {"mappingIndex", OTLP_LOCATION_MAPPING, PROTO_INTEGER},
    {"address", OTLP_LOCATION_ADDRESS, PROTO_INTEGER},
    {"lines", OTLP_LOCATION_LINES, PROTO_MESSAGE, true, line_fields},
    {"attributeIndices", OTLP_LOCATION_ATTRIBUTES, PROTO_INTEGER, true},
    {"line", 0, PROTO_RETIRED},
    {0},
};

static const ProtoField function_fields[] = {
    {"nameStrindex", OTLP_FUNCTION_NAME, PROTO_INTEGER},
    {"systemNameStrindex", OTLP_FUNCTION_SYSTEM_NAME, PROTO_INTEGER},
    {"filenameStrindex", OTLP_FUNCTION_FILE, PROTO_INTEGER},
    {0},
};

static const ProtoField link_fields[] = {
    {"traceId", OTLP_LINK_TRACE, PROTO_HEX},
    {"spanId", OTLP_LINK_SPAN, PROTO_HEX},
    {0},
};

static const ProtoField attribute_fields[] = {
    {"keyStrindex", OTLP_TABLE_KEY_INDEX, PROTO_INTEGER},
    {"value", OTLP_VALUE, PROTO_MESSAGE, false, value_fields},
    {0},
};

static const ProtoField stack_fields[] = {
    {"locationIndices", OTLP_STACK_LOCATIONS, PROTO_INTEGER, true},
    {0},
};

static const ProtoField dictionary_fields[] = {
    {"mappingTable", OTLP_MAPPINGS, PROTO_MESSAGE, true, mapping_fields},
    {"locationTable", OTLP_LOCATIONS, PROTO_MESSAGE, true, location_fields},
    {"functionTable", OTLP_FUNCTIONS, PROTO_MESSAGE, true, function_fields},
    {"linkTable", OTLP_LINKS, PROTO_MESSAGE, true, link_fields},
    {"stringTable", OTLP_STRINGS, PROTO_STRING, true},
    {"attributeTable", OTLP_ATTRIBUTES, PROTO_MESSAGE, true, attribute_fields},
    {"stackTable", OTLP_STACKS, PROTO_MESSAGE, true, stack_fields},
    {0},
};

static const ProtoField request_fields[] = {
    {"resourceProfiles", OTLP_RESOURCE_PROFILES, PROTO_MESSAGE, true, resource_profiles_fields},
    {"dictionary", OTLP_DICTIONARY, PROTO_MESSAGE, false, dictionary_fields},
    {0},
};

const ProtoSchema otlp_schema = {"OTLP request", request_fields, OTLP_VERSION_ADVICE};
