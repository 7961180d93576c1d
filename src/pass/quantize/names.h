/* What the user calls a layer or a tensor. */
#pragma once

#include "pass/quantize/quantizer.h"

/* Such as "stablehlo.add", or a composite's name. */
const char *op_kind_title(const Op *op);
/* The name in the op's location, or else that of its kind. */
const char *op_title(Arena *arena, const Op *op);
/* "file:line:column" of the innermost frame; "" if no line is known. */
const char *op_position_text(Context *cx, Arena *arena, const Op *op);
/* Whether its kind, or any name or position in its location, contains `text`. */
bool op_answers_to(Context *cx, Arena *arena, const Op *op, const char *text);

/* Such as "the input 'image'" or "the result of 'dense/MatMul'". */
const char *signal_title(Arena *arena, const Signal *signal);
/* May be NULL. */
const Location *signal_location(Context *cx, const Signal *signal);
