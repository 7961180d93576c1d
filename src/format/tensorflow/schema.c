#include "format/tensorflow/schema.h"

#include "dialect/tf/types.h"

static const ProtoField FIELDS_BY_NAME[] = {
#define MESSAGE(id)
#define SCALAR(message, id, name, tag, kind) {MESSAGE_##message, name, tag, PROTO_##kind},
#define NESTED(message, id, name, tag, inner) {MESSAGE_##message, name, tag, PROTO_MESSAGE, MESSAGE_##inner},
#include "format/tensorflow/schema.def"
};

/* DT_FLOAT, DT_FLOAT_REF and so on. */
static bool enumerate(Bytes name, uint64_t *number)
{
    Bytes prefix;
    if (!wire_take_bytes(&name, strlen("DT_"), &prefix) || !bytes_are(prefix, "DT_"))
        return false;
    size_t suffix = strlen("_REF");
    bool reference = name.size > suffix && memcmp(name.at + name.size - suffix, "_REF", suffix) == 0;
    int type = tf_data_type_named((Bytes){name.at, name.size - (reference ? suffix : 0)});
    *number = (uint64_t)type + (reference ? TF_FIRST_REFERENCE : 0);
    return type || bytes_are(name, "INVALID");
}

const ProtoSchema TENSORFLOW_SCHEMA = {FIELDS_BY_NAME, COUNT_OF(FIELDS_BY_NAME), enumerate};
