// XML as a tree of elements and attributes, in a builder's scratch memory.
#ifndef IK_FORMATS_XML_H
#define IK_FORMATS_XML_H

#include <string.h>

#include "base/text.h"
#include "rig/builder.h"

typedef struct XmlElement {
    const char *name;
    const char *file;   // NULL in the main one
    const char *origin; // its file and line, for messages
    struct XmlElement *parent, *first_child, *next;
    const char *attributes[]; // each name and then its value, ending with NULL
} XmlElement;

// `text` is UTF-8, whatever it declares. `file` names it in messages, and may be NULL. Below the
// root, an element that xml.c does not list as read is left out, with all that is inside it.
IkResult ik__xml_parse(RigBuilder *builder, Text text, const char *file, XmlElement **root);

// These accept and return NULL for what is absent.
const char *ik__xml_attribute(const XmlElement *element, const char *name);
XmlElement *ik__xml_child(const XmlElement *element, const char *name);

// The next element in document order that is inside `top`, or NULL. `descend` enters `element`.
XmlElement *ik__xml_following(const XmlElement *element, const XmlElement *top, bool descend);

// Reads exactly `count` numbers, or leaves `numbers` alone if the attribute is absent. `owner`
// says in a message what the element belongs to, as in `joint "elbow"`.
IkResult ik__xml_numbers(RigBuilder *builder, const XmlElement *element, const char *attribute,
                         const char *owner, int count, double *numbers);

static inline bool xml_is(const XmlElement *element, const char *name) {
    return strcmp(element->name, name) == 0;
}

#endif
