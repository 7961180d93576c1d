#include "dialect/tf/ports.h"

#include <string.h>

const char *ports_in(int kind)
{
    return op_ports(kind);
}

const char *ports_out(int kind)
{
    return op_ports(kind) ? strchr(op_ports(kind), '>') + 1 : NULL;
}

static Bytes take_word(const char **at)
{
    Bytes word = {*at, strcspn(*at, " :=*.-")};
    *at += word.size;
    return word;
}

static Bytes take_marked_word(const char **at, char mark)
{
    if (**at != mark)
        return (Bytes){0};
    ++*at;
    return take_word(at);
}

bool port_next(const char **at, Port *port)
{
    *at += strspn(*at, " ");
    port->name = take_word(at);
    port->type_attribute = take_marked_word(at, ':');
    port->default_type = take_marked_word(at, '=');
    port->count_attribute = take_marked_word(at, '*');
    port->many = port->count_attribute.size || **at == '.';
    *at += strspn(*at, ".");
    return port->name.size;
}

Status expect_ports(Inference *in, const char *what, const char *at, int count)
{
    int single = 0;
    bool many = false;
    for (Port port; port_next(&at, &port);) {
        single += !port.many;
        many |= port.many;
    }
    REQUIRE(in, many ? count >= single : count == single, "has %d %s; expected %s%d", count, what,
            many ? "at least " : "", single);
    return STATUS_OK;
}
