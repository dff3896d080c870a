/* The events and fields that the reader uses. They are found by name in each chunk's metadata,
 * which alone gives their ids, order and encoding. */
#pragma once

#include "decoder/formats/common/span.h"

/* Those before JFR_SAMPLE_KIND_COUNT have a stack and a weight. */
typedef enum {
    JFR_CPU_TIME_SAMPLE,
    JFR_EXECUTION_SAMPLE,
    JFR_WALL_CLOCK_SAMPLE,
    JFR_NATIVE_METHOD_SAMPLE,
    JFR_IN_NEW_TLAB,
    JFR_OUTSIDE_TLAB,
    JFR_ALLOCATION_SAMPLE,
    JFR_LIVE_OBJECT,
    JFR_MALLOC,
    JFR_MONITOR_ENTER,
    JFR_THREAD_PARK,
    JFR_MONITOR_WAIT,
    JFR_THREAD_SLEEP,
    JFR_NATIVE_LOCK,
    JFR_SAMPLE_KIND_COUNT,
    JFR_FREE = JFR_SAMPLE_KIND_COUNT,
    JFR_ACTIVE_SETTING,
    JFR_JVM_INFORMATION,
    JFR_THREAD_START,
    JFR_SAMPLES_LOST,
    JFR_DATA_LOSS,
    JFR_OTHER_KIND,
} JfrKind;

/* What a field means. Types that call one thing by different names share a role. */
typedef enum {
    JFR_START_TIME,
    JFR_DURATION,
    JFR_THREAD,
    JFR_PARENT_THREAD,
    JFR_STACK_TRACE,
    JFR_STATE,
    JFR_SAMPLES,
    JFR_TIME_SPAN,
    JFR_SIZE,
    JFR_TLAB_SIZE,
    JFR_ADDRESS,
    JFR_ID,
    JFR_NAME,
    JFR_VALUE,
    JFR_ARGUMENTS,
    JFR_OS_NAME,
    JFR_IS_VIRTUAL,
    JFR_IS_TRUNCATED,
    JFR_FRAMES,
    JFR_METHOD,
    JFR_LINE,
    JFR_TYPE,
    JFR_DESCRIPTOR,
    JFR_CONTEXT_ID,
    JFR_SPAN_ID,
    JFR_SPAN_NAME,
    JFR_OTHER_ROLE,
} JfrRole;

JfrKind jfr_kind_named(Text type_name);
const char *jfr_kind_name(JfrKind kind);
JfrRole jfr_role_named(Text field_name);
