/* Keeps markers for what the next event must cause. */
#include "nodevet/state/spared.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "nodevet/state/kept_events.h"
#include "nodevet/state/marker.h"
#include "nodevet/state/paths.h"
#include "nodevet/state/settled.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/long_text.h"

#define ASKED "asked"
#define SIGNALS "signals"
#define KEEPS_EVENTS "keeps-events"

/* If no sync has come for so long, the head node has stopped, and would not see a signal. */
#define TURN_LIMIT_MS (3 * HOUR_MS)

void spared_end(void)
{
	struct path path;

	marker_set(SPARED_FOLDER, SPARED_KEY, NULL);
	marker_set(SPARED_FOLDER, SIGNALS, NULL);
	marker_set(SPARED_FOLDER, KEEPS_EVENTS, NULL);
	unlink(path_in_state(&path, SIGNAL_IS_DUE));
	marker_set(SPARED_FOLDER, ASKED, TEXT("%" PRId64, clock_now_ms()));
}

void spared_begin(bool signals, bool keeps_events)
{
	marker_set(SPARED_FOLDER, SPARED_KEY, "");
	if (signals)
		marker_set(SPARED_FOLDER, SIGNALS, "");
	if (keeps_events) {
		marker_set(SPARED_FOLDER, KEEPS_EVENTS, "");
		kept_events_enable_at_boot();
	}
}

int64_t spared_asked_ms(void)
{
	return marker_read_number(SPARED_FOLDER, ASKED);
}

bool spared_depends_on_signal(void)
{
	return state_has_file(NODE_IS_SPARED) && !state_has_file(SPARED_FOLDER "/" KEEPS_EVENTS) &&
	       clock_now_ms() - spared_asked_ms() < TURN_LIMIT_MS;
}

/* The rename uses the marker up, so any number of events cause one signal. */
void spared_note_event(bool is_news)
{
	struct path marker;
	struct path due;

	if (is_news && rename(path_in_state(&marker, SPARED_FOLDER "/" SIGNALS),
			      path_in_state(&due, SIGNAL_IS_DUE)) == 0)
		settled_clear();
	if (state_has_file(SPARED_FOLDER "/" KEEPS_EVENTS))
		kept_events_save(spared_asked_ms());
	else if (!spared_asked_ms())
		kept_events_save_after_boot();
}
