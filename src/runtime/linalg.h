/* Dense linear algebra with LAPACK's conventions, on row-major matrices. An item is one matrix of the batch. */
#pragma once

#include "runtime/task.h"

/* After the operands and results come these captures: the sizes m, n and r that the list below uses, and options. */
enum { LINALG_M, LINALG_N, LINALG_R, LINALG_OPTIONS };

enum {
    LINALG_UPPER = 1, /* the triangle that is read */
    LINALG_RIGHT = 2, /* solve x a = b */
    LINALG_TRANSPOSE = 4,
    LINALG_CONJUGATE = 8,
    LINALG_UNIT_DIAGONAL = 16,
    LINALG_VALUES_ONLY = 32, /* the results that would hold vectors are zeros */
};

#define LINALG_TASKS(name)                                                                                             \
    ROUTINE Task linalg_##name##_f32, linalg_##name##_f64, linalg_##name##_c64, linalg_##name##_c128

/* Operands -> results, where k is the lesser of m and n. Pivots and info are int32, and count from one. */
LINALG_TASKS(cholesky); /* a[n, n] -> the factor, zero in the other triangle; all NaN if there is none */
LINALG_TASKS(potrf);    /* a[n, n] -> a with the factor in its triangle, info */
LINALG_TASKS(trsm);     /* a[r, r], b[m, n] -> x[m, n] */
LINALG_TASKS(getrf);    /* a[m, n] -> L and U, pivots[k], info */
LINALG_TASKS(gtsv);     /* lower[m], diagonal[m], upper[m], b[m, n] -> three bands of U, x[m, n], info */
LINALG_TASKS(geqrf);    /* a[m, n] -> R and the reflectors, tau[k] */
LINALG_TASKS(orgqr);    /* reflectors[m, n], tau[r] -> Q[m, n]; m >= n >= r */
LINALG_TASKS(syevd);    /* a[n, n] -> eigenvectors in columns, ascending real eigenvalues[n], info */
/* a[m, n] -> a, descending real values[k], U, V^H, info. They are [m, k] and [k, n] if r is k, and square if r is the
 * greater of m and n. */
LINALG_TASKS(gesdd);

/* The scratch holds some matrices of the task's type, and LINALG_SCRATCH_PER_LINE bytes for each of m + n + 1. */
typedef enum {
    SCRATCH_NO_MATRIX,    /* getrf, gtsv */
    SCRATCH_ONE_MATRIX,   /* m n: cholesky, potrf, trsm, geqrf, orgqr */
    SCRATCH_TWO_MATRICES, /* 2 m n: syevd */
    SCRATCH_SINGULAR,     /* m n + 2 k k, and r max(m, n) unless values only: gesdd */
} LinalgScratch;
enum { LINALG_SCRATCH_PER_LINE = 64 };
