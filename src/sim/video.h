// Encodes frames by piping them to the ffmpeg program, whose libraries would add 125 ms to every start.
#pragma once

#include "base/file.h"

#include <sys/types.h>

typedef struct waza_video {
    waza_output output;
    pid_t encoder;
    int frames, complaints; // file descriptors
    size_t frame_size;
} waza_video;

// Once this succeeds, waza_video_close() must follow.
waza_status waza_video_open(waza_video *video, const char *path, int width, int height, int rate, waza_error *err);
// RGB, bottom row first.
waza_status waza_video_add(waza_video *video, const unsigned char *pixels, waza_error *err);
// Puts the file in place if `status` is WAZA_OK, and otherwise removes it. Returns the first failure.
waza_status waza_video_close(waza_video *video, waza_status status, waza_error *err);
