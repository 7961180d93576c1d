/* The iterative method of Cooper, Harvey and Kennedy; the tree is then numbered, so that a query is two comparisons. */
#include "ir/dominance.h"

typedef struct Node Node;

struct Node {
    const Block *block;
    VECTOR(Node *) predecessors;
    int followed;               /* how many successors the search has taken */
    int postorder;              /* the entry has the highest */
    Node *parent;               /* the immediate dominator */
    int first, size, next_free; /* its subtree holds the numbers from `first` to `first + size` */
};

typedef VECTOR(Node *) Nodes;

static Node *discover(Arena *arena, Dominance *dominance, Nodes *path, const Block *block)
{
    Node *node = map_get(&dominance->nodes, block);
    if (!node) {
        node = NEW(arena, Node);
        *node = (Node){block, .size = 1};
        map_put(arena, &dominance->nodes, block, node);
        PUSH(arena, *path, node);
    }
    return node;
}

static Nodes search_in_postorder(Arena *arena, Dominance *dominance, const Block *entry)
{
    Nodes path = {0}, finished = {0};
    discover(arena, dominance, &path, entry);
    do {
        Node *node = path.at[path.count - 1];
        const Op *last = node->block->last;
        if (last && node->followed < last->successor_count) {
            Node *successor = discover(arena, dominance, &path, last->successors[node->followed++]);
            PUSH(arena, successor->predecessors, node);
        } else {
            node->postorder = finished.count;
            PUSH(arena, finished, node);
            path.count--;
        }
    } while (path.count);
    return finished;
}

static Node *common_ancestor(Node *a, Node *b)
{
    while (a != b) {
        if (a->postorder < b->postorder)
            a = a->parent;
        else
            b = b->parent;
    }
    return a;
}

static bool improve_parent(Node *node)
{
    Node *before = node->parent, *parent = NULL;
    for (int i = 0; i < node->predecessors.count; i++) {
        Node *predecessor = node->predecessors.at[i];
        if (predecessor->parent)
            parent = parent ? common_ancestor(parent, predecessor) : predecessor;
    }
    node->parent = parent;
    return parent != before;
}

Dominance dominance_new(Arena *arena, const Region *region)
{
    Dominance dominance = {0};
    Nodes nodes = search_in_postorder(arena, &dominance, region->first);
    int entry = nodes.count - 1;
    nodes.at[entry]->parent = nodes.at[entry];
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = entry - 1; i >= 0; i--)
            changed |= improve_parent(nodes.at[i]);
    }

    for (int i = 0; i < entry; i++)
        nodes.at[i]->parent->size += nodes.at[i]->size;
    nodes.at[entry]->next_free = 1;
    for (int i = entry - 1; i >= 0; i--) {
        Node *node = nodes.at[i];
        node->first = node->parent->next_free;
        node->next_free = node->first + 1;
        node->parent->next_free += node->size;
    }
    return dominance;
}

bool dominates(const Dominance *dominance, const Block *first, const Block *second)
{
    const Node *above = map_get(&dominance->nodes, first), *below = map_get(&dominance->nodes, second);
    return !below || (above && above->first <= below->first && below->first < above->first + above->size);
}
