/* The age of a time stamp.  What is remembered is when, on the boot clock, the stamp was made. */
#include "nodevet/age.h"

#include <inttypes.h>
#include <stdlib.h>

#include "nodevet/clock.h"

/* A file server's clock may run this far ahead of ours. */
#define SKEW_MS (5 * SECOND_MS)

struct sighting {
	int64_t stamp_ms;
	int64_t made_ms;
};

static bool recall(const struct probe *probe, const char *key, struct sighting *last)
{
	const char *text = probe_recall(probe, key);
	char *rest;

	if (!text)
		return false;
	last->stamp_ms = strtoll(text, &rest, 10);
	last->made_ms = strtoll(rest, NULL, 10);
	return true;
}

static int64_t settle(struct probe *probe, const char *key, int64_t stamp_ms, int64_t age_ms)
{
	if (age_ms < 0)
		age_ms = 0;
	probe_remember(probe, key, "%" PRId64 " %" PRId64, stamp_ms, clock_now_ms() - age_ms);
	return age_ms;
}

int64_t age_at_least_ms(struct probe *probe, const char *key, int64_t stamp_ms)
{
	int64_t age_ms = clock_wall_ms() - stamp_ms;
	struct sighting last;

	if (recall(probe, key, &last)) {
		/* As if whoever makes the stamps had seen no step, like a file server. */
		int64_t unstepped_ms = clock_now_ms() - last.made_ms - (stamp_ms - last.stamp_ms);
		bool is_future = age_ms < -SKEW_MS;

		if (unstepped_ms >= -SKEW_MS && (unstepped_ms < age_ms || is_future))
			age_ms = unstepped_ms;
	}
	return settle(probe, key, stamp_ms, age_ms);
}

int64_t age_at_most_ms(struct probe *probe, const char *key, int64_t stamp_ms)
{
	int64_t age_ms = clock_wall_ms() - stamp_ms;
	struct sighting last;

	if (recall(probe, key, &last) && last.stamp_ms == stamp_ms &&
	    clock_now_ms() - last.made_ms > age_ms)
		age_ms = clock_now_ms() - last.made_ms;
	return settle(probe, key, stamp_ms, age_ms);
}
