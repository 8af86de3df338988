#include "motion/joints.h"

#include "base/linalg.h"
#include "data/demos.h"
#include "data/names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

// Letters and digits only, in lower case, without "joint" and "pos": "Wrist_1_joint" and "wrist1.pos" are the same.
static void bare_name(waza_text name, char bare[WAZA_NAME_SIZE]) {
    size_t length = 0;
    for (size_t i = 0; i < name.length && length + 1 < WAZA_NAME_SIZE; i++)
        if (isalnum((unsigned char)name.at[i]) || (unsigned char)name.at[i] >= 0x80)
            bare[length++] = (char)tolower((unsigned char)name.at[i]);
    bare[length] = '\0';
    const char *const endings[] = {"position", "pos", "joint"};
    for (size_t i = 0; i < WAZA_COUNT(endings); i++)
        if (waza_ends_with(bare, endings[i]) && length > strlen(endings[i])) bare[length -= strlen(endings[i])] = '\0';
}

// 2 for the same name, 1 if one is the other with a prefix such as the robot's name, else 0.
static int name_likeness(waza_text column, const char *joint) {
    char ours[WAZA_NAME_SIZE], theirs[WAZA_NAME_SIZE];
    bare_name(column, ours);
    bare_name(waza_text_of(joint), theirs);
    if (strcmp(ours, theirs) == 0) return 2;
    return strlen(ours) >= 4 && strlen(theirs) >= 4 && (waza_ends_with(ours, theirs) || waza_ends_with(theirs, ours));
}

static waza_status bind_joint(waza_track *track, const waza_joint *joint, waza_error *err) {
    if (track->kind != WAZA_TRACK_SMOOTH)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "%s is %s, so it cannot drive the joint %s", track->name,
                         track->kind == WAZA_TRACK_GRIPPER ? "open or shut (--grippers none learns it as a joint)"
                                                           : "part of a quaternion",
                         joint->name);
    if (*track->joint)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "%s would drive both %s and %s; pair them with --joints", track->name,
                         track->joint, joint->name);
    if (snprintf(track->joint, sizeof track->joint, "%s", joint->name) >= (int)sizeof track->joint)
        return waza_fail(err, WAZA_ERR_INPUT, "the name of the joint %s is too long", joint->name);
    return WAZA_OK;
}

static waza_track *driver_of(const waza_motion *motion, const waza_joint *joint) {
    for (waza_track *track = motion->tracks; track < motion->tracks + motion->channel_count; track++)
        if (strcmp(track->joint, joint->name) == 0) return track;
    return NULL;
}

static waza_status assign_listed(waza_motion *motion, const waza_robot *robot, const char *list, waza_error *err) {
    const waza_joint *next = robot->joints, *end = next + robot->joint_count;
    waza_text rest = waza_text_of(list), item, first;
    while (waza_text_next(&rest, ',', &item)) {
        waza_text column = item;
        waza_text_next(&column, '=', &first);
        const waza_joint *joint = column.at ? robot->joints : next;
        while (joint < end && (column.at ? name_likeness(first, joint->name) < 2 : !joint->moves_tool)) joint++;
        if (joint == end || driver_of(motion, joint))
            return waza_fail(err, WAZA_ERR_ARGUMENT, "joints: %s has no further joint for \"%.*s\"", robot->name,
                             WAZA_QUOTE(item));
        if (!column.at) next = joint + 1;
        column = column.at ? waza_text_trim(column) : first;
        waza_track *track = motion->tracks;
        while (!waza_text_is(column, track->name))
            if (++track == motion->tracks + motion->channel_count)
                return waza_fail(err, WAZA_ERR_ARGUMENT, "joints: the motion has no channel \"%.*s\"",
                                 WAZA_QUOTE(column));
        WAZA_TRY(bind_joint(track, joint, err));
    }
    return WAZA_OK;
}

static waza_status assign_by_name(waza_motion *motion, const waza_robot *robot, size_t *assigned, waza_error *err) {
    for (const waza_joint *joint = robot->joints; joint < robot->joints + robot->joint_count; joint++) {
        waza_track *best = NULL, *rival = NULL;
        int best_likeness = 0;
        for (waza_track *track = motion->tracks; track < motion->tracks + motion->channel_count; track++) {
            const int likeness = name_likeness(waza_name_split(track->name).stem, joint->name);
            if (likeness == best_likeness) rival = track;
            if (likeness > best_likeness) best = track, rival = NULL, best_likeness = likeness;
        }
        if (!best || (!joint->moves_tool && (best_likeness < 2 || best->kind != WAZA_TRACK_SMOOTH))) continue;
        if (rival)
            return waza_fail(err, WAZA_ERR_ARGUMENT, "both %s and %s could drive %s; choose with --joints", best->name,
                             rival->name, joint->name);
        WAZA_TRY(bind_joint(best, joint, err));
        *assigned += joint->moves_tool;
    }
    return WAZA_OK;
}

// The number in "q3" or "q[3]", with the length of what leads up to it; −1 if there is none.
static long number_in(const char *name, size_t *lead) {
    *lead = strcspn(name, "0123456789");
    return name[*lead] ? strtol(name + *lead, NULL, 10) : -1;
}

static waza_status assign_in_order(waza_motion *motion, const waza_robot *robot, const waza_monitor *monitor,
                                   waza_error *err) {
    waza_track *free_tracks[WAZA_MAX_CHANNELS];
    size_t count = 0, needed = 0, lead = 0, first_lead = 0;
    bool numbered = true;
    for (waza_track *track = motion->tracks; track < motion->tracks + motion->channel_count; track++) {
        const waza_name name = waza_name_split(track->name);
        if (track->kind != WAZA_TRACK_SMOOTH || *track->joint || waza_name_axis(name) >= 0 || waza_names_gripper(name))
            continue;
        free_tracks[count++] = track;
        number_in(free_tracks[0]->name, &first_lead);
        numbered = numbered && number_in(track->name, &lead) >= 0 && lead == first_lead &&
                   strncmp(track->name, free_tracks[0]->name, lead) == 0;
    }
    for (size_t j = 0; j < robot->joint_count; j++) needed += robot->joints[j].moves_tool;
    if (count != needed)
        return waza_fail(err, WAZA_ERR_ARGUMENT,
                         "%s has %zu joints, but the motion has %zu joint-like channels, and none "
                         "is named after a joint; list them in the robot's order with --joints",
                         robot->name, needed, count);
    // Numbered columns go by their numbers, whatever order the file had them in.
    for (size_t i = 1; numbered && i < count; i++)
        for (size_t j = i; j > 0 && number_in(free_tracks[j]->name, &lead) < number_in(free_tracks[j - 1]->name, &lead);
             j--) {
            waza_track *swapped = free_tracks[j];
            free_tracks[j] = free_tracks[j - 1], free_tracks[j - 1] = swapped;
        }
    char order[400] = "";
    for (size_t j = 0, next = 0; j < robot->joint_count && next < count; j++) {
        if (!robot->joints[j].moves_tool) continue;
        waza_list_add(order, sizeof order, free_tracks[next]->name);
        WAZA_TRY(bind_joint(free_tracks[next++], &robot->joints[j], err));
    }
    waza_note(monitor, "taking %s as the joints of %s, in that order; --joints gives another", order, robot->name);
    return WAZA_OK;
}

static waza_status refuse_undriven(const waza_robot *robot, const waza_joint *joint, waza_error *err) {
    return waza_fail(err, WAZA_ERR_ARGUMENT, "no channel drives the joint %s of %s; pair them with --joints",
                     joint->name, robot->name);
}

static bool already_fits(const waza_motion *motion, const waza_robot *robot) {
    for (size_t j = 0; j < robot->joint_count; j++)
        if (robot->joints[j].moves_tool && !driver_of(motion, &robot->joints[j])) return false;
    return motion->robot != NULL;
}

waza_status waza_assign_joints(waza_motion *motion, const waza_robot *robot, const waza_setup_options *options,
                               const waza_monitor *monitor, waza_error *err) {
    if (options->joints || !already_fits(motion, robot)) {
        for (size_t c = 0; c < motion->channel_count; c++) *motion->tracks[c].joint = '\0';
        size_t by_name = 0;
        WAZA_TRY(options->joints ? assign_listed(motion, robot, options->joints, err)
                                 : assign_by_name(motion, robot, &by_name, err));
        if (!options->joints && by_name == 0) WAZA_TRY(assign_in_order(motion, robot, monitor, err));
    }
    for (const waza_joint *joint = robot->joints; joint < robot->joints + robot->joint_count; joint++) {
        waza_track *track = driver_of(motion, joint);
        if (!track && joint->moves_tool) return refuse_undriven(robot, joint, err);
        if (!track) continue;
        const bool degrees = options->degrees || track->period == 360 || strcmp(track->unit, "deg") == 0 ||
                             waza_names_degrees(waza_name_split(track->name));
        snprintf(track->unit, sizeof track->unit, "%s", !joint->rotates ? "m" : degrees ? "deg" : "rad");
    }
    return WAZA_OK;
}

waza_status waza_body_init(waza_body *body, const waza_motion *motion, const waza_robot *robot, const char *purpose,
                           waza_arena *arena, waza_error *err) {
    if (!robot || !motion->robot)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "%s needs a robot, with which the motion is set up: give --robot",
                         purpose);
    *body = (waza_body){robot, WAZA_NEW(arena, const waza_track *, robot->joint_count)};
    if (!body->tracks) return waza_out_of_memory(err);
    for (size_t j = 0; j < robot->joint_count; j++) {
        body->tracks[j] = driver_of(motion, &robot->joints[j]);
        if (!body->tracks[j] && robot->joints[j].moves_tool) return refuse_undriven(robot, &robot->joints[j], err);
    }
    return WAZA_OK;
}

void waza_body_joints(const waza_body *body, size_t order, double factor, const double *latent, size_t stride,
                      double *joints) {
    for (size_t j = 0; j < body->robot->joint_count; j++) {
        const waza_track *track = body->tracks[j];
        const waza_joint *joint = &body->robot->joints[j];
        if (track) joints[j] = factor * waza_track_to_si(track) * latent[track->latent * stride];
        else joints[j] = order == 0 ? waza_clamp(0, joint->min, joint->max) : 0;
    }
}
