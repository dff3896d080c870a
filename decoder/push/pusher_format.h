/* The field numbers of push.v1.PushRequest. */
#pragma once

enum {
    PUSH_SERIES = 1
};
enum {
    PUSH_SERIES_LABEL = 1,
    PUSH_SERIES_SAMPLE = 2
};
enum {
    PUSH_LABEL_NAME = 1,
    PUSH_LABEL_VALUE = 2
};
enum {
    PUSH_SAMPLE_PROFILE = 1,
    PUSH_SAMPLE_ID = 2
};
