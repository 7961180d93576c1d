/* The part of PJRT's C interface that the plugin uses, declared from its published definition (version 0.104).
 *
 * Every entry takes one struct and returns an error or NULL. The caller's struct may be longer than ours. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PJRT_MAJOR = 0, PJRT_MINOR = 104 };

/* The caller sees these only as pointers. */
typedef struct Error Error;
typedef struct Event Event;
typedef struct Client Client;
typedef struct Buffer Buffer;
typedef struct Executable Executable;

typedef Error *Entry(void *arguments);

typedef enum {
    CODE_INVALID_ARGUMENT = 3,
    CODE_RESOURCE_EXHAUSTED = 8,
    CODE_UNIMPLEMENTED = 12,
} ErrorCode;

typedef struct {
    size_t size;
    const void *extensions;
} Head;

typedef struct {
    const void *at;
    size_t count;
} Span;

typedef struct {
    const int64_t *at;
    size_t count;
} Integers;

/* Most entries ask one thing of one object. The caller has room only for the member that fits the question. */
typedef struct {
    Head head;
    void *subject;
    union {
        bool flag;
        int number;
        size_t count;
        const void *object;
        Span span;
        struct {
            size_t count;
            const void *at, *sizes;
        } list;
    };
} Query;

/* An answer whose bytes the caller gives back. */
typedef struct {
    Head head;
    void *subject;
    Span span;
    void *owner;
    void (*release)(void *owner);
} LoanQuery;

typedef enum { VALUE_INTEGER = 1, VALUE_INTEGERS = 2 } ValueKind;

typedef struct {
    Head head;
    Span name;
    ValueKind kind;
    union {
        int64_t integer;
        const int64_t *integers;
    };
    size_t count;
} NamedValue;

typedef struct {
    Head head;
    Span attributes;
} PluginAttributes;

typedef struct {
    Head head;
    const Event *event;
    void (*callback)(Error *error, void *user);
    void *user;
} OnReady;

typedef struct {
    Head head;
    const NamedValue *options;
    size_t option_count;
    void *key_value_store[4];
    Client *client;
} CreateClient;

typedef struct {
    Head head;
    Client *client;
    int id;
    void *device;
} LookUpDevice;

typedef struct {
    Head head;
    Client *client;
    int replicas, partitions;
    size_t capacity;
    int *devices;
} AssignDevices;

typedef struct {
    Head head;
    Span code, format;
} Program;

typedef struct {
    Head head;
    Client *client;
    const Program *program;
    Span options;
    Executable *executable;
} Compile;

typedef struct {
    Head head;
    Client *client;
    Span code;
    Executable *executable;
} Deserialize;

typedef struct {
    Head head;
    const Executable *executable;
    int64_t code_bytes, argument_bytes, output_bytes, alias_bytes, temporary_bytes;
    int64_t on_host[5];
    int64_t peak_bytes, total_bytes, total_allocation_bytes, indefinite_allocations, peak_unpadded_bytes;
} MemoryStatistics;

typedef struct {
    Head head;
    void *send_callbacks, *receive_callbacks;
    size_t send_count, receive_count;
    int launch;
    Integers not_donatable;
} ExecuteOptions;

/* The lists have a row for each device. */
typedef struct {
    Head head;
    Executable *executable;
    const ExecuteOptions *options;
    Buffer *const *const *inputs;
    size_t device_count, input_count;
    Buffer **const *outputs;
    const Event **done; /* may be NULL */
} Execute;

typedef struct {
    Head head;
    Head inner;
    Integers values; /* the axes from minor to major, or the strides in bytes */
    const void *tiles, *tile_ranks;
    size_t tile_count;
    enum { LAYOUT_AXES, LAYOUT_STRIDES } kind;
} MemoryLayout;

typedef struct {
    Head head;
    Client *client;
    const void *data;
    int element;
    Integers shape, strides;
    int semantics;
    void *device, *memory;
    const MemoryLayout *layout;
    const Event *done;
    Buffer *buffer;
} FromHost;

typedef struct {
    Head head;
    Buffer *buffer;
    const MemoryLayout *layout;
    void *destination; /* NULL asks for the size */
    size_t size;
    const Event *done;
} ToHost;

typedef struct {
    Head head;
    Buffer *buffer;
    void *place; /* a device or a memory */
    Buffer *copy;
} CopyBuffer;

typedef struct {
    Head head;
    Client *client;
    Integers shape;
    int element;
    const MemoryLayout *layout;
    void *device, *memory;
    Buffer *buffer;
} CreateBuffer;

typedef struct {
    Head head;
    void *subject;
    int element;
    Integers shape;
    const void *layout;
} DefaultLayout;

enum { EXTENSION_LAYOUTS = 4 };

typedef struct {
    size_t size;
    int kind;
    const void *next;
    Entry *destroy, *serialize, *default_of_client, *of_buffer, *default_of_topology, *of_outputs, *of_inputs;
} LayoutsExtension;
