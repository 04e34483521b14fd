// Protobuf's standard JSON mapping, for any message, in any locale.
#ifndef PROTO_JSON_H
#define PROTO_JSON_H

#include <jansson.h>

#include "proto/arena.h"
#include "proto/buffer.h"
#include "proto/error.h"
#include "proto/field.h"

#define PROTO_JSON_MAX_DEPTH 32

typedef struct ProtoJsonSize {
    size_t depth;
    size_t parsed_bytes; // roughly
} ProtoJsonSize;

// What parsing the text would take, found without parsing it.
ProtoJsonSize proto_json_measure(const char *text, size_t length);

// Returns a message that lives wholly in `arena`, or NULL after filling in `error`. Fields may be
// named in lowerCamelCase or as in the schema, and unknown ones are refused. The arena's cap also
// bounds, roughly, the memory that parsing takes meanwhile.
void *proto_from_json(const ProtobufCMessageDescriptor *type, const char *text, size_t length,
                      ProtoArena *arena, ProtoError *error);

// The same in steps, for callers that edit the JSON or lay it over a message. The caller releases
// the parsed value, in which an integer past 63 bits is a string. Merging replaces single and
// repeated fields, and goes into single messages.
json_t *proto_json_parse(const char *text, size_t length, size_t cap_bytes, ProtoError *error);
bool proto_json_merge(ProtobufCMessage *message, json_t *object, ProtoArena *arena,
                      ProtoError *error);

// The field that either spelling names, or NULL after filling in `error`.
const ProtoField *proto_json_find_field(const ProtobufCMessageDescriptor *type, const char *name,
                                        ProtoError *error);

// These add to `text`, on one line. Running out of memory sets `text->failed`.
void proto_to_json(ProtoBuffer *text, const ProtobufCMessage *message);
void proto_json_quote(ProtoBuffer *text, const char *string); // bad UTF-8 becomes U+FFFD

#endif
