/* tensel opt */
#include <stdlib.h>

#include "options.h"
#include "output.h"

int opt_command(const Options *options)
{
    if (options->list_passes) {
        for (int i = 0; i < tensel_pass_count(); i++)
            printf("  --%-40s %s\n", tensel_pass_at(i).name, tensel_pass_at(i).summary);
        return EXIT_SUCCESS;
    }

    tensel_optimize_options optimize = options->optimize;
    optimize.environment = command_environment();
    optimize.passes = options->passes.at;
    optimize.pass_count = options->passes.count;
    optimize.log = stream_sink(stderr);

    Destination destination;
    if (!destination_open(&destination, options->output))
        return EXIT_FAILURE;
    bool complete = succeeded(tensel_optimize(options->file, &optimize, stream_sink(destination.stream)));
    return destination_close(&destination, complete) ? EXIT_SUCCESS : EXIT_FAILURE;
}
