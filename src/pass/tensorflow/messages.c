/* Assertions and printing. A string is never a tensor: it is a message, made of fixed text and tensors to write out. */
#include <string.h>

#include "dialect/stablehlo/custom_call.h"
#include "dialect/tf/types.h"
#include "pass/array/rows.h"
#include "pass/tensorflow/frontend.h"

/* Joining strings can double them at each step. */
enum { LONGEST_MESSAGE = 1 << 20, MOST_MESSAGE_TENSORS = 1024 };

typedef struct {
    VECTOR(const Attribute *) texts; /* the one before each tensor */
    VECTOR(Value *) tensors;
    Text rest;
    int64_t summarize; /* how many entries to show at each end of an axis; negative for all */
} Message;

static Message *message_new(const Call *call)
{
    Message *message = NEW(call->scratch, Message);
    message->rest.arena = call->scratch;
    message->summarize = integer_attribute(call, "summarize", 3);
    return message;
}

static void append_text(const Call *call, Message *message, const char *text, size_t size)
{
    EXPECT(call, message->rest.size + size < LONGEST_MESSAGE, "makes a message that is too long");
    text_append_bytes(&message->rest, text, size);
}

static void append_string(const Call *call, Message *message, const char *text)
{
    append_text(call, message, text, strlen(text));
}

static void append_tensor(const Call *call, Message *message, Value *tensor)
{
    EXPECT(call, message->tensors.count < MOST_MESSAGE_TENSORS, "makes a message that is too long");
    PUSH(call->scratch, message->texts, attribute_string(call->cx, text_string(&message->rest)));
    PUSH(call->scratch, message->tensors, tensor);
    message->rest = (Text){.arena = call->scratch};
}

static void append_operand(const Call *call, Message *message, int index)
{
    const Message *part = map_get(&((Handles *)call->user)->messages, call->operands.at[index]);
    if (!part) {
        append_tensor(call, message, operand(call, index));
        return;
    }
    for (int i = 0; i < part->tensors.count; i++) {
        append_string(call, message, part->texts.at[i]->bytes.at);
        append_tensor(call, message, part->tensors.at[i]);
        message->summarize = part->summarize;
    }
    append_string(call, message, text_string(&part->rest));
}

static Value *as_handle(const Call *call, Message *message)
{
    map_put(call->scratch, &((Handles *)call->user)->messages, op_result(call->op), message);
    return op_result(call->op);
}

static const char *string_attribute(const Call *call, const char *name, const char *otherwise)
{
    const Attribute *string = find_attribute(call, name);
    return string && string->kind == ATTRIBUTE_STRING ? string->bytes.at : otherwise;
}

static Value *lower_constant(Call *call)
{
    if (!tf_type_is(op_result(call->op)->type, TF_TYPE_STRING)) {
        call->lowering = shared_lowering(call, call->name);
        return call->lowering->lower(call);
    }
    const Attribute *strings = find_attribute(call, "value");
    Message *message = message_new(call);
    for (int i = 0; strings->kind == ATTRIBUTE_DENSE && i < strings->count; i++) {
        append_string(call, message, i ? " " : "");
        append_string(call, message, strings->items[i]->bytes.at);
    }
    return as_handle(call, message);
}

static Value *lower_format(Call *call)
{
    Message *message = message_new(call);
    const char *rest = string_attribute(call, "template|strtemplate", "%s");
    const char *placeholder = string_attribute(call, "placeholder", "%s");
    for (int i = 0; i < call->operands.count; i++) {
        const char *found = strstr(rest, placeholder);
        EXPECT(call, found, "has %d inputs, but a template with %d placeholders", call->operands.count, i);
        append_text(call, message, rest, (size_t)(found - rest));
        append_operand(call, message, i);
        rest = found + strlen(placeholder);
    }
    append_string(call, message, rest);
    return as_handle(call, message);
}

static Message *joined(const Call *call, const char *start, int first, const char *separator)
{
    Message *message = message_new(call);
    append_string(call, message, start);
    for (int i = first; i < call->operands.count; i++) {
        append_string(call, message, i > first || *start ? separator : "");
        append_operand(call, message, i);
    }
    return message;
}

static Value *lower_join(Call *call)
{
    return as_handle(call, joined(call, "", 0, string_attribute(call, "separator", "")));
}

static void build_message(Builder *builder, const char *target, Message *message)
{
    Context *cx = builder->cx;
    PUSH(builder->scratch, message->texts, attribute_string(cx, text_string(&message->rest)));
    const Attribute *attributes =
        attribute_dictionary(cx, FIELDS({"texts", attribute_list(cx, message->texts.at, message->texts.count)},
                                        {"summarize", attribute_i64(cx, message->summarize)}));
    build_custom_call(builder, target, (Values){message->tensors.at, message->tensors.count}, NO_TYPES, attributes);
}

/* Inside a branch, so that an assertion that holds costs no call. */
static void build_assertion(Call *call, Value *conditions, Message *message)
{
    Value *holds = reduce_over(call, OP_AND, conditions, dims_range(call->scratch, 0, value_rank(conditions)));
    Builder failure = build_unless(call->builder, settled(call, holds));
    build_message(&failure, FAIL_TARGET, message);
}

static Value *lower_assert(Call *call)
{
    EXPECT(call, type_is_bool(operand(call, 0)->type), "has a condition that is not a boolean");
    build_assertion(call, operand(call, 0), joined(call, string_attribute(call, "message", ""), 1, " "));
    return NULL;
}

static Value *lower_check_numerics(Call *call)
{
    Value *x = float_operand(call, 0);
    Message *message = message_new(call);
    append_string(call, message, string_attribute(call, "message", ""));
    append_string(call, message, ": the tensor holds NaN or infinity");
    build_assertion(call, is_finite(term(call->builder, x)).value, message);
    return x;
}

static Value *lower_print(Call *call)
{
    bool forwards = call->results.count > 0;
    Message *message = joined(call, string_attribute(call, "message", ""), forwards, " ");
    append_string(call, message, string_attribute(call, "end", "\n"));
    build_message(call->builder, PRINT_TARGET, message);
    return forwards ? operand(call, 0) : NULL;
}

const Lowering MESSAGE_LOWERINGS[] = {
#include "dialect/array/messages.def"
    {"tf.Const", lower_constant},
    {NULL},
};
