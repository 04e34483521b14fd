// A skeleton's finished bake as the pose of every link in every frame: the server's joints, over
// what the clip and the shot give. The rig's file is read here too, for its clips.
#ifndef IKCTL_MOTION_H
#define IKCTL_MOTION_H

#include "client/cli/job.h"
#include "iksolve/rig.h"

typedef struct Motion {
    const Job *job;
    const IkRig *rig;
    uint32_t frame_count;
    IkTransform *locals; // of each link, in the frame that was posed last
} Motion;

bool motion_open(const Job *job, Motion *motion);
void motion_close(Motion *motion);

// `frame` counts from the first that was baked.
bool motion_pose(Motion *motion, uint32_t frame);

#endif
