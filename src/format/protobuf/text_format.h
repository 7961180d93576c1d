/* Protocol buffers' text format, turned into the wire format so that one reader serves both. */
#pragma once

#include "ir/location.h"

typedef enum {
    PROTO_MESSAGE,
    PROTO_STRING,
    PROTO_INTEGER, /* any varint: booleans and the names of an enumeration too */
    PROTO_FLOAT,
    PROTO_DOUBLE
} ProtoKind;

/* A field of a message. Messages are numbered by the schema. */
typedef struct {
    int message;
    const char *name;
    int tag;
    ProtoKind kind;
    int inner; /* the message that it holds */
} ProtoField;

/* Fields that it does not list are skipped. */
typedef struct {
    const ProtoField *fields;
    int count;
    /* Gives the number of an enumeration's name; false if there is none. */
    bool (*enumerate)(Bytes name, uint64_t *number);
} ProtoSchema;

/* Whether the text starts with a field of this message. */
bool proto_text_recognize(const ProtoSchema *schema, int message, Bytes text);
/* The result lives as long as the context. */
Status proto_text_to_wire(Context *cx, const ProtoSchema *schema, int message, Bytes text, const char *file,
                          Bytes *wire);
