/* Finds the branches and loops that a graph's Switch, Merge, Enter and Exit nodes spell out, and where each node
 * belongs among them. */
#pragma once

#include "pass/tensorflow/graphs.h"

typedef struct Construct Construct;
typedef struct Node Node;
typedef VECTOR(Node *) Nodes;

/* The arms of a loop. Only Exit nodes read the third. Those of a branch are numbered like a Switch's outputs. */
enum { LOOP_HEADER, LOOP_BODY, LOOP_LEAVING, LOOP_ARMS };

typedef struct {
    Construct *construct; /* NULL at the top of the graph */
    int arm;
} Place;

struct Node {
    Op *op;               /* NULL in the node that stands for a whole construct */
    Construct *construct; /* that one, or the one that the op steers, enters, joins or leaves */
    Place place;
    int *input_of_arm; /* of a branch's Merge */
    Nodes needs;
    int needs_met;
    enum { NODE_WAITING, NODE_OPEN, NODE_SORTED } state;
};

struct Construct {
    Node node;
    Construct *merged_into; /* each Switch starts a branch, and those that share nodes are one */
    bool loops;
    int depth, arm_count;
    Value *predicate; /* of a branch, traced to its source */
    Nodes members;    /* the nodes that name it as their construct */
    Nodes *arms;      /* each in an order in which it can run */
};

/* Gives the nodes at the top of the graph, in such an order. The fetch is left out. */
Status find_nesting(const Editor *editor, Op *graph, Nodes *top);
