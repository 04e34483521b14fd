// What the parts of the MJCF reader share.
#ifndef IK_FORMATS_MJCF_H
#define IK_FORMATS_MJCF_H

#include "formats/formats.h"

// A <joint>'s attributes, with angles still in the file's unit.
typedef struct MjcfJoint {
    const char *type, *limited;
    double position[3], axis[3], range[2], reference;
} MjcfJoint;

typedef struct MjcfFrame {
    IkFrame frame;
    int rank; // of the way in which its rotation was given
} MjcfFrame;

// What a default class gives to the elements that belong to it.
typedef struct MjcfClass {
    const char *name;
    MjcfJoint joint;
    MjcfFrame site;
} MjcfClass;

typedef struct Mjcf {
    RigBuilder *builder;
    double radians_per_unit;
    const char *euler_sequence;
    LIST_OF(MjcfClass) classes; // "main" first
    Names class_names;
} Mjcf;

// Puts the content of each included file in the place of its <include>.
IkResult ik__mjcf_expand_includes(RigBuilder *builder, XmlElement *mujoco, const Files *files);

// Reads the <compiler> and <default> sections.
IkResult ik__mjcf_read_settings(Mjcf *mjcf, const XmlElement *mujoco);

// Each replaces only what the element gives.
IkResult ik__mjcf_read_class(Mjcf *mjcf, const XmlElement *element, const char *attribute,
                             int *class_index);
IkResult ik__mjcf_read_frame(Mjcf *mjcf, const XmlElement *element, MjcfFrame *given);
IkResult ik__mjcf_read_joint(Mjcf *mjcf, const XmlElement *element, MjcfJoint *joint);

// How messages speak of an element, as in `joint "knee"`. NULL if memory ran out.
const char *ik__mjcf_owner(Mjcf *mjcf, const XmlElement *element);

#endif
