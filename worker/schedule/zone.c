#include "schedule/zone.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

/* No zone changes its offset and changes it back within a day. */
enum { PROBE_SECONDS = 86400 };

/* The colon tells libc that a file's name follows, and not a POSIX rule. */
#define PREFIX "TZ=:"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char variable[sizeof PREFIX + BS_ZONE_NAME_MAX] = PREFIX "UTC";
static const char *inherited;

static void take_variable(void)
{
    inherited = getenv("TZ");
    if (putenv(variable) != 0)
        abort(); /* out of memory at start-up; carrying on would run every schedule in UTC */
    tzset();
}

void bs_zone_setup(void)
{
    pthread_once(&once, take_variable);
}

const char *bs_zone_inherited(void)
{
    bs_zone_setup();
    return inherited;
}

bool bs_zone_is_utc(const char *zone)
{
    return !zone || strcasecmp(zone, "UTC") == 0 || strcasecmp(zone, "Etc/UTC") == 0;
}

static bool is_zone_name(const char *zone)
{
    size_t size =
        strspn(zone, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/_+-");

    /* The zones under right/ count leap seconds, which the system's clock does not. */
    return zone[size] == '\0' && size <= BS_ZONE_NAME_MAX && zone[0] != '/'
           && strncmp(zone, "right/", strlen("right/")) != 0;
}

static bool has_zone_file(const char *zone)
{
    const char *directory = getenv("TZDIR");
    char path[PATH_MAX];
    char magic[4];

    (void)snprintf(path, sizeof path, "%s/%s",
                   directory && *directory ? directory : "/usr/share/zoneinfo", zone);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    bool found = fread(magic, sizeof magic, 1, file) == 1 && !memcmp(magic, "TZif", sizeof magic);
    (void)fclose(file);
    return found;
}

bool bs_zone_check(const char *zone, bs_error *err)
{
    static const char remedy[] = "use an IANA name such as Europe/Berlin, capitals included";

    if (bs_zone_is_utc(zone))
        return true;
    if (!is_zone_name(zone))
        return bs_fail(err, BS_ERR_CONFIG, remedy, "not the name of a time zone");
    if (has_zone_file(zone))
        return true;
    if (!has_zone_file("Etc/UTC"))
        return bs_fail(err, BS_ERR_CONFIG, "install the tzdata package, or use UTC",
                       "unknown time zone \"%s\": this system has no zone database", zone);
    return bs_fail(err, BS_ERR_CONFIG, remedy, "unknown time zone \"%s\"", zone);
}

/* Only the value is rewritten: a getenv on another thread compares no further than the "=". */
static void lock_in_zone(const char *zone)
{
    char *value = variable + strlen(PREFIX);

    bs_zone_setup();
    pthread_mutex_lock(&lock);
    if (strcmp(value, zone) != 0) {
        (void)snprintf(value, BS_ZONE_NAME_MAX + 1, "%s", zone);
        tzset();
    }
}

static int64_t offset_at(int64_t at)
{
    time_t time = (time_t)at;
    struct tm local;

    return localtime_r(&time, &local) ? local.tm_gmtoff : 0;
}

int64_t bs_zone_offset(const char *zone, int64_t at)
{
    if (!zone)
        return 0;
    lock_in_zone(zone);
    int64_t offset = offset_at(at);
    pthread_mutex_unlock(&lock);
    return offset;
}

/* `before` has this offset and `after` has another. */
static int64_t bisect(int64_t offset, int64_t before, int64_t after)
{
    while (after - before > 1) {
        int64_t middle = before + (after - before) / 2;

        if (offset_at(middle) == offset)
            before = middle;
        else
            after = middle;
    }
    return after;
}

bool bs_zone_next_change(const char *zone, int64_t from, int64_t to, int64_t *change)
{
    bool found = false;

    if (!zone)
        return false;
    lock_in_zone(zone);
    for (int64_t offset = offset_at(from); from < to && !found; from += PROBE_SECONDS) {
        int64_t probe = to - from < PROBE_SECONDS ? to : from + PROBE_SECONDS;

        found = offset_at(probe) != offset;
        if (found)
            *change = bisect(offset, from, probe);
    }
    pthread_mutex_unlock(&lock);
    return found;
}
