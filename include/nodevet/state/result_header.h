/*
 * The header of a result: the verdict, and all else that the gate needs, in one short read however
 * many checks follow.  docs/result.md has the format.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "nodevet/util/buffer.h"
#include "nodevet/util/error.h"

#define HEADER_SIZE_LIMIT 4096
#define REASON_LIMIT 200
#define ADOPT_LIMIT 8

/* The id of the record, and so the start of the reason, of a node that waits for its tests. */
#define TESTS_RECORD "tests"

/* What such a node returns from, if it has only booted: see diskless.h. */
#define TESTS_AFTER_BOOT "a diskless boot"

/* Follows a reason that would not otherwise show that the node owes its tests. */
#define TESTS_DUE_WORDS "tests due)"
#define TESTS_DUE " (+" TESTS_DUE_WORDS

/* The values are the exit codes of a Nagios plugin, and of `nodevet status`. */
enum verdict {
	VERDICT_OK,
	VERDICT_WARN,
	VERDICT_FAIL,
	VERDICT_NONE,
};

const char *verdict_name(enum verdict verdict);
int verdict_parse(const char *name, enum verdict *verdict);

static inline bool verdict_is_healthy(enum verdict verdict)
{
	return verdict == VERDICT_OK || verdict == VERDICT_WARN;
}

/* The config's `scheduler` section, which travels here since the gate reads no config. */
struct scheduler_settings {
	const char *type;
	const char *node;
	const char *bin_dir;
	const char *conf;
	const char *resume_down;
	const char *adopt[ADOPT_LIMIT];
	size_t adopt_count;
};

/* Every string is borrowed, and NULL where it is not set. */
struct result_header {
	enum verdict verdict;
	const char *reason; /* printable ASCII, without "nodevet: " */
	const char *hold;   /* the admin's words, while the node is held */
	bool releases;      /* whether this result may put a drained node back in service */
	int64_t built_in;   /* whether it rests on the built-in default config */

	/* Why a node that is healthy, and was not before, may not return yet. */
	const char *kept_out;

	const char *node;
	int64_t node_was_given; /* by --node */
	int64_t trial_since_ms; /* while the result is of another config than the one named here */
	const char *config;     /* the file that the runner was given, if it was given one */
	int64_t config_hash;    /* of the checks and their options; 0 with no config */
	const char *missed_daemon; /* the scheduler's daemon, if the first fault is about it */
	const char *untested;      /* the tests with no outcome in this boot, with commas; or "*" */
	int64_t tests_are_due;     /* the node waits for one that should start now */
	const char *parts_had;     /* these two on a diskless node: see part_counts.h */
	const char *parts_open;
	const char *boot;
	int64_t published_ms; /* on the boot clock */
	int64_t published_wall_ms;
	int64_t max_age_ms;
	int64_t duration_us;
	int64_t body_version; /* of a result that was read */
	struct scheduler_settings scheduler;
};

/* Why a scheduler that keeps no drain must start no job on the node, or NULL if it may. */
const char *result_why_closed(const struct result_header *header);

/* The place and checksum of the body, which show a copy that is cut off or damaged. */
struct body_checksum {
	uint64_t offset;
	uint64_t length;
	uint64_t hash;
};

/* Writes a whole result.  Fails if the header is over the limit. */
int result_header_write(const struct result_header *header, const struct buffer *body,
			struct buffer *out, struct error *error);

/* Parses the header in place, and allocates nothing.  Returns -1 if it is damaged. */
int result_header_parse(char *text, size_t length, struct result_header *header,
			struct body_checksum *checksum);
