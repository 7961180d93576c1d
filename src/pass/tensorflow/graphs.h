/* What the passes on tf_executor graphs share. */
#pragma once

#include "pass/tensorflow/build.h"

/* The sink of a NextIteration.Source; NULL for any other op, or if there is none. */
Op *back_edge_sink(const Op *source);
/* Moves the island's ops to the builder, and gives the island's users their results. */
void empty_island(Op *island, Builder *builder);
