/* The hold and the silences, as they are stored. */
#include "nodevet/overrides.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "nodevet/clock.h"
#include "nodevet/store.h"
#include "nodevet/units.h"

int hold_read(char **text, struct error *error)
{
	struct pairs entries = {0};
	int status = store_read("hold", &entries, error);
	const char *stored = pairs_get(&entries, "text");

	*text = stored ? xstrdup(stored) : NULL;
	pairs_free(&entries);
	return status;
}

int hold_write(const char *text, struct error *error)
{
	struct pairs entries = {0};

	if (text)
		pairs_add(&entries, "text", text);
	int status = store_write("hold", &entries, error);
	pairs_free(&entries);
	return status;
}

/*
 * A silence is stored as "DURATION END-ON-BOOT-CLOCK END-ON-WALL-CLOCK BOOT".  The wall clock
 * counts only in a later boot, and even a wrong one cannot make a silence last for ever.
 */
static int64_t time_left_ms(char *stored)
{
	int64_t duration_ms = strtoll(stored, &stored, 10);
	int64_t end_ms = strtoll(stored, &stored, 10);
	int64_t end_wall_ms = strtoll(stored, &stored, 10);

	if (*stored && strcmp(stored + 1, clock_boot_id()) == 0)
		return end_ms - clock_now_ms();
	return MIN(end_wall_ms - clock_wall_ms(), duration_ms - clock_now_ms());
}

int silences_read(struct pairs *silences, struct error *error)
{
	struct pairs stored = {0};
	int status = store_read("silences", &stored, error);

	for (size_t i = 0; status == 0 && i < stored.count; i++) {
		int64_t left_ms = time_left_ms(stored.items[i].value);

		if (left_ms > 0)
			pairs_add(silences, stored.items[i].name, units_duration(left_ms).text);
	}
	pairs_free(&stored);
	return status;
}

int silence_write(const char *id, int64_t duration_ms, struct error *error)
{
	struct pairs stored = {0};
	struct pairs kept = {0};
	int status = store_read("silences", &stored, error);

	for (size_t i = 0; i < stored.count; i++)
		if (strcmp(stored.items[i].name, id) != 0 &&
		    time_left_ms(stored.items[i].value) > 0)
			pairs_add(&kept, stored.items[i].name, stored.items[i].value);
	if (duration_ms) {
		char *value = xformat("%" PRId64 " %" PRId64 " %" PRId64 " %s", duration_ms,
				      clock_now_ms() + duration_ms, clock_wall_ms() + duration_ms,
				      clock_boot_id());

		pairs_add(&kept, id, value);
		free(value);
	}
	if (status == 0)
		status = store_write("silences", &kept, error);
	pairs_free(&stored);
	pairs_free(&kept);
	return status;
}
