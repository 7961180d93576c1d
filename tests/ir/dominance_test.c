/* Dominance in random control flow, against its definition. */
#include "fixture/fixture.h"
#include "ir/dominance.h"

static void mark_reachable(Arena *arena, Map *reached, Block *block, const Block *avoided)
{
    if (block == avoided || map_get(reached, block))
        return;
    map_put(arena, reached, block, block);
    for (int i = 0; i < block->last->successor_count; i++)
        mark_reachable(arena, reached, block->last->successors[i], avoided);
}

static Region *random_region(Context *cx, Random *random)
{
    enum { BLOCKS = 10 };
    Region *region = NEW(cx->arena, Region);
    Block *blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = block_new(cx, region);
    FOR_EACH_BLOCK (block, region) {
        Op *branch = op_create(cx, &(OpState){.name = "test.branch"});
        branch->successor_count = (int)random_between(random, 1, 3);
        branch->successors = NEW_ARRAY(cx->arena, Block *, branch->successor_count);
        for (int i = 0; i < branch->successor_count; i++)
            branch->successors[i] = blocks[random_between(random, 1, BLOCKS - 1)];
        op_insert(branch, block, NULL);
    }
    return region;
}

static void a_block_dominates_those_that_cannot_be_reached_without_it(void **state)
{
    Context *cx = *state;
    Random random = {1};
    for (int round = 0; round < 300; round++) {
        Region *region = random_region(cx, &random);
        Dominance dominance = dominance_new(cx->arena, region);
        FOR_EACH_BLOCK (first, region) {
            Map reached = {0};
            mark_reachable(cx->arena, &reached, region->first, first);
            FOR_EACH_BLOCK (second, region)
                assert_int_equal(dominates(&dominance, first, second), !map_get(&reached, second));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {CONTEXT_TEST(a_block_dominates_those_that_cannot_be_reached_without_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
