/* Fits waves into windows.  Pure: what is booked comes in, and what to book goes out. */
#include "nodevet/timetable.h"

#include <stdlib.h>
#include <sys/param.h>

#include "nodevet/calendar.h"

/* Where the next window may go. */
struct cursor {
	size_t start;
	size_t window;
};

/* Gives the highest number in use. */
static unsigned keep_unended(struct reservations *booked, int64_t now_ms, struct reservations *kept)
{
	unsigned highest = 0;

	for (size_t i = 0; i < booked->count; i++) {
		struct reservation *old = &booked->items[i];

		highest = MAX(highest, old->number);
		if (old->end_ms > now_ms) {
			*ARRAY_APPEND(kept->items, kept->count) = *old;
			old->nodes = (struct strings){0};
		}
	}
	reservations_free(booked);
	return highest;
}

static bool is_taken(const struct reservations *windows, int64_t start_ms, int64_t end_ms)
{
	for (size_t i = windows->count; i-- > 0;)
		if (windows->items[i].start_ms < end_ms && start_ms < windows->items[i].end_ms)
			return true;
	return false;
}

/* The start of the next window that is free, or 0 if there are no more. */
static int64_t next_free(const struct timetable_request *request,
			 const struct reservations *windows, struct cursor *cursor)
{
	for (; cursor->start < request->start_count; cursor->start++, cursor->window = 0) {
		while (cursor->window < request->windows_per_start) {
			int64_t start_ms = request->starts_ms[cursor->start] +
					   (int64_t)cursor->window++ * request->duration_ms;

			if (!is_taken(windows, start_ms, start_ms + request->duration_ms))
				return start_ms;
		}
	}
	return 0;
}

static void index_nodes(const struct reservations *windows, struct index *nodes)
{
	for (size_t i = 0; i < windows->count; i++) {
		const struct strings *names = &windows->items[i].nodes;

		for (size_t j = 0; j < names->count; j++)
			index_add(nodes, names->items[j], names->items[j]);
	}
}

/* Says whether there were any.  `unbooked` may be NULL. */
static bool add_unbooked(const struct strings *wave, const struct index *booked,
			 struct strings *unbooked)
{
	bool any = false;

	for (size_t i = 0; i < wave->count; i++) {
		if (index_find(booked, wave->items[i]))
			continue;
		any = true;
		if (unbooked)
			strings_add(unbooked, wave->items[i]);
	}
	return any;
}

int timetable_plan(const struct timetable_request *request, const struct waves *waves,
		   struct reservations *booked, struct timetable *timetable, struct error *error)
{
	struct reservations *windows = &timetable->windows;
	unsigned number = keep_unended(booked, request->now_ms, windows);
	struct index booked_nodes = {0};
	struct cursor cursor = {0};
	int status = 0;

	timetable->old_count = windows->count;
	index_nodes(windows, &booked_nodes);
	for (size_t i = 0; status == 0 && i < waves->count; i++) {
		if (!add_unbooked(&waves->items[i], &booked_nodes, NULL))
			continue;

		int64_t start_ms = next_free(request, windows, &cursor);
		if (!start_ms) {
			add_unbooked(&waves->items[i], &booked_nodes, &timetable->left_over);
		} else if (start_ms < request->now_ms) {
			status = error_set(error, "%s has passed", calendar_text(start_ms).text);
		} else {
			struct reservation *window = ARRAY_APPEND(windows->items, windows->count);

			reservation_name(window, request->rollout, ++number);
			window->start_ms = start_ms;
			window->end_ms = start_ms + request->duration_ms;
			add_unbooked(&waves->items[i], &booked_nodes, &window->nodes);
		}
	}
	index_free(&booked_nodes);
	return status;
}

void timetable_free(struct timetable *timetable)
{
	reservations_free(&timetable->windows);
	strings_free(&timetable->left_over);
}
