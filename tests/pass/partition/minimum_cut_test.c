/* The minimum cut, against trying every cut of seeded random graphs. */
#include "pass/partition/minimum_cut.h"

#include "fixture/fixture.h"

enum { MOST_NODES = 10, GRAPH_COUNT = 300 };

/* Bit n of `sides` is set if node n is with the source. */
static int64_t cut_cost(int64_t capacities[MOST_NODES][MOST_NODES], int count, unsigned sides)
{
    int64_t cost = 0;
    for (int from = 0; from < count; from++)
        for (int to = 0; to < count; to++)
            cost += sides >> from & 1 && !(sides >> to & 1) ? capacities[from][to] : 0;
    return cost;
}

static void no_cut_is_cheaper(void **state)
{
    Context *cx = *state;
    Random random = {7};
    for (int trial = 0; trial < GRAPH_COUNT; trial++) {
        int count = (int)random_between(&random, CUT_FIRST_NODE, MOST_NODES);
        int64_t capacities[MOST_NODES][MOST_NODES] = {0};
        CutGraph graph = {cx->arena};
        for (int node = 0; node < count; node++)
            cut_add_node(&graph);
        for (int edge = 0; edge < 3 * count; edge++) {
            int from = (int)random_between(&random, 0, count - 1), to = (int)random_between(&random, 0, count - 1);
            int64_t capacity = random_between(&random, 0, 20);
            capacities[from][to] += capacity;
            cut_add_edge(&graph, from, to, capacity);
        }
        const bool *with_source = minimum_cut(&graph);
        unsigned found = 0;
        for (int node = 0; node < count; node++)
            found |= (unsigned)with_source[node] << node;
        assert_true(with_source[CUT_SOURCE] && !with_source[CUT_SINK]);
        for (unsigned sides = 1U << CUT_SOURCE; sides < 1U << count; sides += 1U << CUT_FIRST_NODE)
            assert_true(cut_cost(capacities, count, found) <= cut_cost(capacities, count, sides));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {CONTEXT_TEST(no_cut_is_cheaper)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
