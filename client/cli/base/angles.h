// Roll, pitch and yaw: turns about the fixed X, then Y, then Z, as in URDF.
#ifndef IKCTL_ANGLES_H
#define IKCTL_ANGLES_H

#include <math.h>

#define RADIANS_PER_DEGREE (M_PI / 180)
#define LARGEST_LIKELY_RADIANS (4 * M_PI) // a larger angle was probably meant in degrees

void quaternion_from_rpy(const double rpy[3], double xyzw[4]);

// Where the pitch is a quarter turn, and roll and yaw do the same, the roll is 0.
void rpy_from_quaternion(const double xyzw[4], double rpy[3]);

#endif
