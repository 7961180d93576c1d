/* How many cores this process may keep busy. */
#include "runtime/pool.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

/* Reads the first two words of a file as numbers; a missing one, or "max", is 0. */
static void read_numbers(const char *folder, const char *name, int64_t numbers[2])
{
    char path[PATH_MAX], line[64] = "", *rest = line;
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = length < (int)sizeof path ? fopen(path, "re") : NULL;
    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = 0;
        (void)fclose(file);
    }
    for (int i = 0; i < 2; i++)
        numbers[i] = strtoll(rest, &rest, 10);
}

/* By either version of cgroups; INT_MAX where there is no quota. */
static int64_t quota_in_cores(const char *folder)
{
    int64_t quota[2], period[2];
    read_numbers(folder, "cpu.max", quota);
    if (quota[0] <= 0) {
        read_numbers(folder, "cpu.cfs_quota_us", quota);
        read_numbers(folder, "cpu.cfs_period_us", period);
        quota[1] = period[0];
    }
    return quota[0] > 0 && quota[1] > 0 ? divide_up(quota[0], quota[1]) : INT_MAX;
}

/* A quota on any ancestor binds too. */
static int64_t least_quota(const char *root, const char *group)
{
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s%s", root, group);
    int64_t cores = quota_in_cores(folder);
    for (char *slash; (slash = strrchr(folder + strlen(root), '/'));) {
        *slash = 0;
        cores = min64(cores, quota_in_cores(folder));
    }
    return cores;
}

static int64_t cgroup_cores(void)
{
    int64_t cores = INT_MAX;
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return cores;
    /* A line is "number:controllers:group"; version 2 lists no controllers. */
    for (char line[PATH_MAX / 2]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = 0;
        const char *group = strchr(line, '/');
        if (group && strstr(line, "::/"))
            cores = min64(cores, least_quota(CGROUP_ROOT, group));
        else if (group && (strstr(line, "cpu:/") || strstr(line, "cpu,")))
            cores = min64(cores, least_quota(CGROUP_ROOT "/cpu", group));
    }
    (void)fclose(file);
    return cores;
}

int pool_default_threads(void)
{
    cpu_set_t allowed;
    int64_t cores =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)clamp64(cores, 1, cgroup_cores());
}
