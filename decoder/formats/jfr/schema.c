#include "decoder/formats/jfr/schema.h"

static const char *const kind_names[JFR_OTHER_KIND] = {
    [JFR_CPU_TIME_SAMPLE] = "jdk.CPUTimeSample",
    [JFR_EXECUTION_SAMPLE] = "jdk.ExecutionSample",
    [JFR_WALL_CLOCK_SAMPLE] = "profiler.WallClockSample",
    [JFR_NATIVE_METHOD_SAMPLE] = "jdk.NativeMethodSample",
    [JFR_IN_NEW_TLAB] = "jdk.ObjectAllocationInNewTLAB",
    [JFR_OUTSIDE_TLAB] = "jdk.ObjectAllocationOutsideTLAB",
    [JFR_ALLOCATION_SAMPLE] = "jdk.ObjectAllocationSample",
    [JFR_LIVE_OBJECT] = "profiler.LiveObject",
    [JFR_MALLOC] = "profiler.Malloc",
    [JFR_MONITOR_ENTER] = "jdk.JavaMonitorEnter",
    [JFR_THREAD_PARK] = "jdk.ThreadPark",
    [JFR_MONITOR_WAIT] = "jdk.JavaMonitorWait",
    [JFR_THREAD_SLEEP] = "jdk.ThreadSleep",
    [JFR_NATIVE_LOCK] = "profiler.NativeLock",
    [JFR_FREE] = "profiler.Free",
    [JFR_ACTIVE_SETTING] = "jdk.ActiveSetting",
    [JFR_JVM_INFORMATION] = "jdk.JVMInformation",
    [JFR_THREAD_START] = "jdk.ThreadStart",
    [JFR_SAMPLES_LOST] = "jdk.CPUTimeSamplesLost",
    [JFR_DATA_LOSS] = "jdk.DataLoss",
};

static const struct {
    const char *name;
    JfrRole role;
} roles[] = {
    {"startTime", JFR_START_TIME},
    {"duration", JFR_DURATION},
    {"samplingPeriod", JFR_DURATION},
    {"eventThread", JFR_THREAD},
    {"sampledThread", JFR_THREAD},
    {"parentThread", JFR_PARENT_THREAD},
    {"stackTrace", JFR_STACK_TRACE},
    {"state", JFR_STATE},
    {"samples", JFR_SAMPLES},
    {"lostSamples", JFR_SAMPLES},
    {"timeSpan", JFR_TIME_SPAN},
    {"allocationSize", JFR_SIZE},
    {"weight", JFR_SIZE},
    {"size", JFR_SIZE},
    {"amount", JFR_SIZE},
    {"tlabSize", JFR_TLAB_SIZE},
    {"address", JFR_ADDRESS},
    {"id", JFR_ID},
    {"pid", JFR_ID},
    {"osThreadId", JFR_ID},
    {"name", JFR_NAME},
    {"javaName", JFR_NAME},
    {"string", JFR_NAME},      /* of a symbol */
    {"description", JFR_NAME}, /* of a frame's type */
    {"value", JFR_VALUE},
    {"javaArguments", JFR_ARGUMENTS},
    {"osName", JFR_OS_NAME},
    {"virtual", JFR_IS_VIRTUAL},
    {"truncated", JFR_IS_TRUNCATED},
    {"frames", JFR_FRAMES},
    {"method", JFR_METHOD},
    {"lineNumber", JFR_LINE},
    {"type", JFR_TYPE},
    {"descriptor", JFR_DESCRIPTOR},
    /* Pyroscope's build of async-profiler adds these. */
    {"contextId", JFR_CONTEXT_ID},
    {"spanId", JFR_SPAN_ID},
    {"spanName", JFR_SPAN_NAME},
};

JfrKind jfr_kind_named(Text type_name) {
    JfrKind kind = 0;
    while (kind < JFR_OTHER_KIND && !text_is(type_name, kind_names[kind]))
        kind++;
    return kind;
}

const char *jfr_kind_name(JfrKind kind) {
    return kind_names[kind];
}

JfrRole jfr_role_named(Text field_name) {
    for (size_t i = 0; text_size(field_name) && i < G_N_ELEMENTS(roles); i++)
        if (*field_name.at == *roles[i].name && text_is(field_name, roles[i].name))
            return roles[i].role;
    return JFR_OTHER_ROLE;
}
