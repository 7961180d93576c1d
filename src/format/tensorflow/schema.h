/* TensorFlow's messages: MESSAGE_NODE is a NodeDef, and TAG_NODE_INPUT the tag of its field "input". */
#pragma once

#include "format/protobuf/text_format.h"
#include "format/protobuf/wire.h"

enum {
#define MESSAGE(id) MESSAGE_##id,
#define SCALAR(...)
#define NESTED(...)
#include "format/tensorflow/schema.def"
#undef MESSAGE
#undef SCALAR
#undef NESTED
};

enum {
#define MESSAGE(id)
#define SCALAR(message, id, name, tag, kind) TAG_##message##_##id = (tag),
#define NESTED SCALAR
#include "format/tensorflow/schema.def"
#undef MESSAGE
#undef SCALAR
#undef NESTED
};

extern const ProtoSchema TENSORFLOW_SCHEMA;
