/* Lets a table of lowerings include its family's file of ops from dialect/array/. */
#pragma once

/* These two read the rows in their own way first. */
#include "dialect/ops.h"
#include "dialect/rule.h"

#define BY(...) __VA_ARGS__
#define TF(id, name, traits, lowering, ...) {"tf." name, lowering},
#define TFL(id, name, traits, lowering, ...) {"tfl." name, lowering},
