// Gives a motion its pace, robot and limits.
#include "base/linalg.h"
#include "base/options.h"
#include "base/text.h"
#include "data/demos.h"
#include "motion/joints.h"

#include <math.h>

static const waza_option OPTIONS[] = {
    WAZA_NUMBER(waza_setup_options, duration, "duration", 0, 1e-6, 1e9,
                "Seconds that the motion takes (the recordings' mean)"),
    WAZA_TEXT(waza_setup_options, joints, "joints", "Columns in the robot's joint order, or joint=column pairs"),
    WAZA_FLAG(waza_setup_options, degrees, "degrees", "The joint angles are in degrees"),
    WAZA_TEXT(waza_setup_options, min, "min", "Lowest position: one number, or one for each channel, where _ skips"),
    WAZA_TEXT(waza_setup_options, max, "max", "Highest position, in the form of --min"),
    WAZA_TEXT(waza_setup_options, max_speed, "max-speed", "Speed limit, for each second, in the form of --min"),
    WAZA_TEXT(waza_setup_options, max_acceleration, "max-acceleration", "Acceleration limit, in the form of --min"),
};
const waza_option_table waza_setup_table = WAZA_TABLE(waza_setup_options, OPTIONS, NULL);

static waza_status set_limit(waza_motion *motion, const char *option, const char *list, size_t offset,
                             waza_error *err) {
    if (!list) return WAZA_OK;
    double values[WAZA_MAX_CHANNELS];
    bool skip[WAZA_MAX_CHANNELS];
    size_t count = 0;
    WAZA_TRY(waza_parse_numbers(option, list, motion->channel_count, values, skip, &count, err));
    if (count != 1 && count != motion->channel_count)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "%s has %zu values; give one, or one for each of the %zu channels",
                         option, count, motion->channel_count);
    for (size_t c = 0; c < motion->channel_count; c++) {
        waza_track *track = &motion->tracks[c];
        const size_t i = count == 1 ? 0 : c;
        if (skip[i] || (track->kind != WAZA_TRACK_SMOOTH && count < motion->channel_count)) continue;
        if (track->kind != WAZA_TRACK_SMOOTH)
            return waza_fail(err, WAZA_ERR_ARGUMENT, "%s: a gripper or quaternion takes no limits; write _ for %s",
                             option, track->name);
        if (offset >= offsetof(waza_limits, speed) && values[i] <= 0)
            return waza_fail(err, WAZA_ERR_ARGUMENT, "%s is %g; it must be above 0", option, values[i]);
        *(double *)((char *)&track->asked + offset) = values[i];
    }
    return WAZA_OK;
}

static waza_status take_robot(waza_motion *motion, const waza_robot *robot, const waza_setup_options *options,
                              const waza_monitor *monitor, waza_error *err) {
    WAZA_TRY(waza_assign_joints(motion, robot, options, monitor, err));
    const char *frame = robot->tool_frame ? robot->tool_frame : "";
    bool same_tool = motion->robot && strcmp(motion->robot, robot->name) == 0 && strcmp(motion->tool_frame, frame) == 0;
    for (size_t i = 0; i < 3; i++) same_tool = same_tool && motion->tool_offset[i] == robot->tool_offset[i];
    if (motion->marker_count && !same_tool) {
        waza_note(monitor, "the robot or its tool has changed, so earlier tool markers stay only as joint via-points");
        motion->marker_count = 0;
    }
    motion->robot = waza_motion_keep_text(motion, robot->name);
    motion->tool_frame = waza_motion_keep_text(motion, frame);
    memcpy(motion->tool_offset, robot->tool_offset, sizeof motion->tool_offset);
    for (waza_track *track = motion->tracks; track < motion->tracks + motion->channel_count; track++) {
        track->rated = WAZA_NO_LIMITS;
        const waza_joint *joint = robot->joints, *end = joint + robot->joint_count;
        while (joint < end && strcmp(joint->name, track->joint) != 0) joint++;
        if (joint == end) *track->joint = *track->unit = '\0';
        const double per_si = 1 / waza_track_to_si(track);
        if (joint < end)
            track->rated = (waza_limits){joint->min * per_si, joint->max * per_si, joint->max_speed * per_si, INFINITY};
    }
    return WAZA_OK;
}

static waza_status set_up(waza_motion *motion, const waza_robot *robot, const waza_setup_options *given,
                          const waza_monitor *monitor, waza_error *err) {
    waza_setup_options options;
    WAZA_TRY(waza_options_take(&waza_setup_table, given, &options, err));
    if (options.duration > 0) motion->duration = options.duration;
    if (robot) WAZA_TRY(take_robot(motion, robot, &options, monitor, err));
    else if (options.joints || options.degrees)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "--joints and --degrees need --robot");
    WAZA_TRY(set_limit(motion, "min", options.min, offsetof(waza_limits, min), err));
    WAZA_TRY(set_limit(motion, "max", options.max, offsetof(waza_limits, max), err));
    WAZA_TRY(set_limit(motion, "max-speed", options.max_speed, offsetof(waza_limits, speed), err));
    WAZA_TRY(set_limit(motion, "max-acceleration", options.max_acceleration, offsetof(waza_limits, acceleration), err));
    for (waza_track *track = motion->tracks; track < motion->tracks + motion->channel_count; track++)
        if (!waza_track_settle_limits(track))
            return waza_fail(err, WAZA_ERR_ARGUMENT,
                             "the limits of %s leave no room: from %g to %g, at up to %g a second", track->name,
                             track->limits.min, track->limits.max, track->limits.speed);
    return WAZA_OK;
}

waza_status waza_motion_setup(const waza_skill *skill, const waza_robot *robot, const waza_setup_options *options,
                              const waza_monitor *monitor, waza_skill **out, waza_error *err) {
    waza_motion *motion = NULL;
    waza_status status = waza_motion_copy_of(skill, &motion, err);
    if (status == WAZA_OK) status = set_up(motion, robot, options, monitor, err);
    return waza_motion_finish(motion, status, out, err);
}
