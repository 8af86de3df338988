#include "sim/video.h"

#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct container {
    const char *ending, *format, *codec, *pixels;
} container;

static const container CONTAINERS[] = {
    {".mp4", "mp4", "h264", "yuv420p"},
    {".mkv", "matroska", "h264", "yuv420p"},
    {".webm", "webm", "vp9", "yuv420p"},
    {".gif", "gif", "gif", "rgb8"},
};

static int start_encoder(waza_video *video, const container *kind, int input, int width, int height, int rate) {
    char size[32], pace[16], target[PATH_MAX + 8];
    snprintf(size, sizeof size, "%dx%d", width, height);
    snprintf(pace, sizeof pace, "%d", rate);
    snprintf(target, sizeof target, "file:%s", video->output.written); // so that no name is read as an option or a URL
    const char *program = access(WAZA_FFMPEG, X_OK) == 0 ? WAZA_FFMPEG : "ffmpeg";
    // clang-format off
    const char *arguments[] = {
        program, "-loglevel", "error", "-y", "-f", "rawvideo", "-pixel_format", "rgb24", "-video_size", size,
        "-framerate", pace, "-i", "pipe:0", "-vf", "vflip", "-c:v", kind->codec, "-pix_fmt", kind->pixels, "-b:v", "4M",
        "-g", "10", "-fflags", "+bitexact", "-f", kind->format, target, NULL};
    // clang-format on
    posix_spawn_file_actions_t actions;
    int fault = posix_spawn_file_actions_init(&actions);
    if (fault) return fault;
    fault = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (!fault) fault = posix_spawn_file_actions_adddup2(&actions, video->complaints, STDOUT_FILENO);
    if (!fault) fault = posix_spawn_file_actions_adddup2(&actions, video->complaints, STDERR_FILENO);
    if (!fault) fault = posix_spawnp(&video->encoder, program, &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return fault;
}

waza_status waza_video_open(waza_video *video, const char *path, int width, int height, int rate, waza_error *err) {
    const container *kind = CONTAINERS;
    while (!waza_ends_with(path, kind->ending))
        if (++kind == CONTAINERS + WAZA_COUNT(CONTAINERS))
            return waza_fail(err, WAZA_ERR_ARGUMENT, "%s: a video's name must end in .mp4, .mkv, .webm or .gif", path);
    WAZA_TRY(waza_output_open(&video->output, path, err));
    video->frame_size = (size_t)width * (size_t)height * 3;
    video->complaints = memfd_create("ffmpeg", MFD_CLOEXEC);
    // A socket, because writing to a pipe whose reader has died would kill the host with SIGPIPE.
    int ends[2] = {-1, -1};
    const bool ready = video->complaints >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    const int fault = ready ? start_encoder(video, kind, ends[1], width, height, rate) : errno;
    if (ready) close(ends[1]);
    video->frames = ends[0];
    if (!fault) return WAZA_OK;
    if (ready) close(video->frames);
    if (video->complaints >= 0) close(video->complaints);
    return waza_output_close(&video->output,
                             waza_fail(err, WAZA_ERR_SYSTEM, "cannot start ffmpeg: %s", strerror(fault)), err);
}

static waza_status report_failure(const waza_video *video, waza_error *err) {
    char text[400] = "";
    const ssize_t length = pread(video->complaints, text, sizeof text - 1, 0);
    return waza_fail(err, WAZA_ERR_SYSTEM, "ffmpeg could not write %s: %.*s", video->output.name,
                     length > 0 ? (int)strcspn(text, "\n") : 0, text);
}

waza_status waza_video_add(waza_video *video, const unsigned char *pixels, waza_error *err) {
    for (size_t sent = 0; sent < video->frame_size;) {
        const ssize_t count = send(video->frames, pixels + sent, video->frame_size - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) return report_failure(video, err);
        if (count > 0) sent += (size_t)count;
    }
    return WAZA_OK;
}

waza_status waza_video_close(waza_video *video, waza_status status, waza_error *err) {
    if (status != WAZA_OK) kill(video->encoder, SIGKILL);
    close(video->frames);
    int outcome = 0;
    while (waitpid(video->encoder, &outcome, 0) < 0 && errno == EINTR) {
    }
    if (status == WAZA_OK && !(WIFEXITED(outcome) && WEXITSTATUS(outcome) == 0)) status = report_failure(video, err);
    close(video->complaints);
    return waza_output_close(&video->output, status, err);
}
