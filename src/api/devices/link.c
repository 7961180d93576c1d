#include "api/devices/link.h"

#include <string.h>

enum { FINISHED = 0 };

Link link_new(Arena *arena, tensel_network network)
{
    return (Link){network, NEW_ARRAY(arena, tensel_transfer, network.device_count),
                  NEW_ARRAY(arena, tensel_transfer, network.device_count)};
}

static const char *carry(Link *link, const tensel_exchange *exchange)
{
    bool is_idle = exchange->send_count + exchange->receive_count == 0;
    const char *failure = is_idle ? NULL : link->network.exchange(link->network.user, exchange);
    link->has_failed = failure != NULL;
    return failure;
}

const char *link_exchange(Link *link, const Op *op, int64_t number, const Word *buffers)
{
    Dims sources = op_dims(op, "sources"), parts = op_dims(op, "parts");
    int self = link->network.device, width = sources.count / parts.count;
    size_t size = (size_t)(type_bytes(op_result(op)->type) / width);
    char *from = buffers[0].pointer, *to = buffers[1].pointer;
    tensel_exchange exchange = {FINISHED + 1 + (int)number, link->sends, link->receives};
    for (int i = 0; size > 0 && i < sources.count; i++) {
        int source = (int)sources.at[i], target = i / width;
        if (source != self && target != self)
            continue;
        char *sent = from + (size_t)parts.at[target] * size, *received = to + (size_t)(i % width) * size;
        if (source < 0)
            memset(received, 0, size);
        else if (source == target)
            memcpy(received, sent, size);
        else if (source == self)
            link->sends[exchange.send_count++] = (tensel_transfer){target, sent, size};
        else
            link->receives[exchange.receive_count++] = (tensel_transfer){source, received, size};
    }
    return carry(link, &exchange);
}

const char *link_finish(Link *link)
{
    int count = 0;
    for (int peer = 0; peer < link->network.device_count; peer++)
        if (peer != link->network.device)
            link->sends[count++] = (tensel_transfer){peer};
    return carry(link, &(tensel_exchange){FINISHED, link->sends, link->sends, count, count});
}
