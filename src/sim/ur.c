// The UR5 and UR5e, from the figures in Universal Robots' ROS 2 description. The base frame is the controller's own.
#include "base/text.h"
#include "sim/robot.h"

#include <math.h>

enum { JOINTS = 6 };

// Standard Denavit-Hartenberg; the centre of mass is in the link's DH frame, and the link is taken as a cylinder.
typedef struct dh_link {
    double d, a, mass, centre[3], inertia_across, inertia_along;
} dh_link;

typedef struct arm {
    const char *name;
    double upper_arm_offset, forearm_offset;
    dh_link links[JOINTS];
} arm;

static const arm ARMS[] = {
    {"ur5",
     0.13585,
     0.0165,
     {{0.089159, 0, 3.7, {0, -0.02561, 0.00193}, 0.014972, 0.010406},
      {0, -0.425, 8.393, {0.2125, 0, 0.11336}, 0.133886, 0.015107},
      {0, -0.39225, 2.33, {0.15, 0, 0.0265}, 0.031217, 0.004095},
      {0.10915, 0, 1.219, {0, -0.0018, 0.01634}, 0.002014, 0.002194},
      {0.09465, 0, 1.219, {0, 0.0018, 0.01634}, 0.001831, 0.002194},
      {0.0823, 0, 0.1879, {0, 0, -0.001159}, 0.0000806, 0.0001321}}},
    {"ur5e",
     0.138,
     0.007,
     {{0.1625, 0, 3.761, {0, -0.02561, 0.00193}, 0.0102675, 0.00666},
      {0, -0.425, 8.058, {0.2125, 0, 0.11336}, 0.133886, 0.015107},
      {0, -0.3922, 2.846, {0.15, 0, 0.0265}, 0.031209, 0.004095},
      {0.1333, 0, 1.37, {0, -0.0018, 0.01634}, 0.00256, 0.002194},
      {0.0997, 0, 1.3, {0, 0.0018, 0.01634}, 0.00256, 0.002194},
      {0.0996, 0, 0.365, {0, 0, -0.001159}, 0.0000989, 0.0001321}}},
};

static const struct {
    const char *joint, *link;
    double twist, range, effort;
} CHAIN[JOINTS] = {
    {"shoulder_pan_joint", "shoulder_link", M_PI / 2, 2 * M_PI, 150},
    {"shoulder_lift_joint", "upper_arm_link", 0, 2 * M_PI, 150},
    {"elbow_joint", "forearm_link", 0, M_PI, 150}, // the joint turns further, but then the arm hits itself
    {"wrist_1_joint", "wrist_1_link", M_PI / 2, 2 * M_PI, 28},
    {"wrist_2_joint", "wrist_2_link", -M_PI / 2, 2 * M_PI, 28},
    {"wrist_3_joint", "wrist_3_link", 0, 2 * M_PI, 28},
};

// For the eye only. Every one lies in its body's x-z plane.
static void add_tube(mjsBody *body, double x0, double z0, double x1, double z1, double radius, bool housing) {
    mjsGeom *geom = mjs_addGeom(body, NULL);
    geom->type = mjGEOM_CYLINDER;
    geom->size[0] = radius;
    memcpy(geom->fromto, (double[]){x0, 0, z0, x1, 0, z1}, sizeof geom->fromto);
    memcpy(geom->rgba, housing ? (float[]){0.42F, 0.62F, 0.80F, 1} : (float[]){0.80F, 0.81F, 0.83F, 1},
           sizeof geom->rgba);
}

static void add_shapes(const arm *ur, mjsBody *base, mjsBody *const bodies[JOINTS]) {
    const dh_link *l = ur->links;
    const double upper = ur->upper_arm_offset, fore = ur->forearm_offset;
    add_tube(base, 0, 0, 0, 0.024, 0.075, false);
    add_tube(bodies[0], 0, 0.024, 0, l[0].d + 0.068, 0.06, true);
    add_tube(bodies[1], 0, 0, 0, upper + 0.066, 0.059, true);
    add_tube(bodies[1], 0, upper, l[1].a, upper, 0.046, false);
    add_tube(bodies[1], l[1].a, 0.07, l[1].a, upper + 0.066, 0.059, true);
    add_tube(bodies[2], 0, fore - 0.042, 0, 0.07, 0.056, true);
    add_tube(bodies[2], 0, fore, l[2].a, fore, 0.038, false);
    add_tube(bodies[2], l[2].a, fore - 0.055, l[2].a, 0.062, 0.041, true);
    add_tube(bodies[3], 0, 0.062, 0, l[3].d, 0.038, false);
    add_tube(bodies[4], 0, -0.055, 0, l[4].d, 0.04, true);
    add_tube(bodies[5], 0, -0.055, 0, l[5].d - 0.03, 0.039, true);
    add_tube(bodies[5], 0, l[5].d - 0.03, 0, l[5].d, 0.032, false);
}

static void add_joint_and_mass(mjsBody *body, size_t i, const dh_link *l) {
    mjsJoint *joint = mjs_addJoint(body, NULL);
    mjs_setName(joint->element, CHAIN[i].joint);
    joint->range[0] = -CHAIN[i].range, joint->range[1] = CHAIN[i].range;
    joint->actfrcrange[0] = -CHAIN[i].effort, joint->actfrcrange[1] = CHAIN[i].effort;
    const double c = cos(CHAIN[i].twist), s = sin(CHAIN[i].twist);
    body->explicitinertial = 1;
    body->mass = l->mass;
    body->ipos[0] = l->a + l->centre[0];
    body->ipos[1] = c * l->centre[1] - s * l->centre[2];
    body->ipos[2] = l->d + s * l->centre[1] + c * l->centre[2];
    for (size_t axis = 0; axis < 3; axis++) body->inertia[axis] = l->inertia_across;
    body->inertia[l->a != 0 ? 0 : 2] = l->inertia_along;
}

mjSpec *waza_builtin_robot(const char *name, double *max_speed) {
    const arm *ur = ARMS;
    while (!waza_text_is(waza_text_of(name), ur->name))
        if (++ur == ARMS + WAZA_COUNT(ARMS)) return NULL;
    *max_speed = M_PI;
    mjSpec *spec = mj_makeSpec();
    spec->compiler.degree = 0;
    mjsBody *base = mjs_findBody(spec, "world"), *bodies[JOINTS], *body = mjs_addBody(base, NULL);
    for (size_t i = 0; i < JOINTS; i++) {
        mjs_setName(body->element, CHAIN[i].link);
        add_joint_and_mass(bodies[i] = body, i, &ur->links[i]);
        body = mjs_addBody(body, NULL);
        body->pos[0] = ur->links[i].a, body->pos[2] = ur->links[i].d;
        body->quat[0] = cos(CHAIN[i].twist / 2), body->quat[1] = sin(CHAIN[i].twist / 2);
    }
    mjs_setName(body->element, "tool0");
    add_shapes(ur, base, bodies);
    return spec;
}
