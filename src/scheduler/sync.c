/*
 * Bringing the scheduler in line with the result.  A node that is healthy and not drained by us is
 * "settled" for the rest of its hour, and asks nothing.  That mark goes before any drain is sent,
 * since a drain that timed out can still take effect.
 */
#include "nodevet/sync.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/clock.h"
#include "nodevet/decision.h"
#include "nodevet/file.h"
#include "nodevet/host.h"
#include "nodevet/hostlist.h"
#include "nodevet/journal.h"
#include "nodevet/paths.h"
#include "nodevet/text.h"

#define SETTLED_FOLDER "settled"

const char *sync_node_name(const struct head *head)
{
	if (head->scheduler.node)
		return head->scheduler.node;
	return head->node ? head->node : host_short_name();
}

/* The name goes into file names and command lines, where a list would mean other nodes. */
static int require_name(const char *node, struct error *error)
{
	errno = EINVAL;
	return hostlist_is_name(node) ? 0 : error_set(error, "\"%s\" is not a node's name", node);
}

int sync_lock(const char *node, int64_t wait_ms, struct error *error)
{
	struct path path;

	if (require_name(node, error) < 0 || paths_prepare_state(error) < 0)
		return -1;
	char *name = xformat("sync-%s.lock", node);
	int lock = file_lock(path_in_state(&path, name), wait_ms);
	free(name);
	if (lock < 0 && errno == EWOULDBLOCK)
		return error_set(error, "another change to %s is under way", node);
	return lock < 0 ? error_set(error, "cannot lock %s: %m", path.text) : lock;
}

/* The mark is a link whose text names the boot, the hour and the policy, so one call reads it. */
struct mark {
	struct path path;
	char text[96];
};

/* A drain that was not ours to release may be so once these settings change. */
static uint64_t hash_policy(const struct scheduler_settings *settings)
{
	const char *resume_down = settings->resume_down ? settings->resume_down : "";
	uint64_t hash = text_hash(resume_down, strlen(resume_down));

	for (size_t i = 0; i < settings->adopt_count; i++)
		hash += text_hash(settings->adopt[i], strlen(settings->adopt[i]));
	return hash;
}

static char *append_number(char *end, uint64_t number)
{
	for (*end++ = '+'; number; number /= 10)
		*end++ = (char)('0' + number % 10);
	*end = '\0';
	return end;
}

static void describe_mark(struct mark *mark, const struct head *head, const char *node)
{
	struct path folder;
	char *end = stpcpy(mark->text, clock_boot_id());

	end = append_number(end, (uint64_t)clock_period(clock_now_ms(), HOUR_MS, node));
	append_number(end, hash_policy(&head->scheduler));
	path_join(&mark->path, path_in_state(&folder, SETTLED_FOLDER), node);
}

bool sync_is_needed(const struct head *head, const char *node)
{
	struct mark mark;
	char found[sizeof(mark.text)];

	if (!verdict_is_healthy(head->verdict))
		return true;
	if (!head->releases)
		return head->built_in && sync_has_flag(SYNC_HOLD_RELEASED);
	describe_mark(&mark, head, node);
	ssize_t length = readlink(mark.path.text, found, sizeof(found));
	return length != (ssize_t)strlen(mark.text) ||
	       memcmp(found, mark.text, (size_t)length) != 0;
}

static void settle(const struct head *head, const char *node)
{
	struct path folder;
	struct mark mark;

	describe_mark(&mark, head, node);
	mkdir(path_in_state(&folder, SETTLED_FOLDER), 0755);
	unlink(mark.path.text);
	if (symlink(mark.text, mark.path.text) < 0)
		journal_log(LOG_WARNING, "cannot write %s: %m", mark.path.text);
}

void sync_unsettle(void)
{
	struct strings nodes = {0};
	struct path folder;
	struct path mark;

	file_list(&nodes, "%s", path_in_state(&folder, SETTLED_FOLDER));
	for (size_t i = 0; i < nodes.count; i++)
		unlink(path_join(&mark, folder.text, nodes.items[i]));
	strings_free(&nodes);
}

int sync_set_flag(const char *flag, bool set, struct error *error)
{
	struct path path;

	path_in_state(&path, flag);
	if (!set)
		return unlink(path.text) == 0 || errno == ENOENT
			       ? 0
			       : error_set(error, "cannot remove %s: %m", path.text);
	if (paths_prepare_state(error) < 0)
		return -1;
	int fd = open(path.text, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
	if (fd < 0)
		return error_set(error, "cannot write %s: %m", path.text);
	close(fd);
	sync_unsettle();
	return 0;
}

bool sync_has_flag(const char *flag)
{
	struct path path;

	return access(path_in_state(&path, flag), F_OK) == 0;
}

static void assess(struct health *health, const struct sync_request *request,
		   const struct head *head)
{
	bool (*awaits_registration)(void) = request->scheduler->awaits_registration;

	health_from_head(health, head);
	health->may_release &= !request->drain_only;
	health->before_registration =
		request->at_daemon_start || (awaits_registration && awaits_registration());
	health->caused_prolog_error = sync_has_flag(SYNC_CAUSED_PROLOG_ERROR);
	health->hold_released = sync_has_flag(SYNC_HOLD_RELEASED);
}

static void describe(struct buffer *outcome, struct decision decision, const char *node,
		     const char *reason, bool dry_run)
{
	if (decision.action == ACTION_DRAIN)
		buffer_format(outcome, "%s %s: %.*s", dry_run ? "would drain" : "drained", node,
			      reason_words_length(reason), reason);
	else if (decision.action == ACTION_UNDRAIN || decision.action == ACTION_RESUME)
		buffer_format(outcome, "%s %s: %s", dry_run ? "would release" : "released", node,
			      decision.why);
	else
		buffer_format(outcome, "left %s alone: %s", node, decision.why);
}

/* Called once the scheduler agrees with the result. */
static void conclude(const struct sync_request *request, const struct head *head,
		     const struct health *health, bool changed)
{
	bool healthy = verdict_is_healthy(health->verdict);
	struct error ignored;

	/* A Prolog's own failure reaches the controller only after this has run. */
	if (!changed && (request->drain_only || !healthy))
		return;
	if (health->caused_prolog_error)
		sync_set_flag(SYNC_CAUSED_PROLOG_ERROR, false, &ignored);
	if (health->hold_released)
		sync_set_flag(SYNC_HOLD_RELEASED, false, &ignored);
	if (healthy)
		settle(head, request->node);
}

int sync_node(const struct sync_request *request, const struct head *head, struct buffer *outcome,
	      struct error *error)
{
	const struct scheduler *scheduler = request->scheduler;
	struct node_state state;
	struct health health;

	if (require_name(request->node, error) < 0)
		return -1;
	assess(&health, request, head);
	if (!request->dry_run && !verdict_is_healthy(health.verdict))
		sync_unsettle();
	if (scheduler->read(&head->scheduler, request->node, &state, error) < 0) {
		error_prefix(error, "cannot read the state of %s", request->node);
		journal_log(LOG_ERR, "%s", error->text);
		return -1;
	}

	struct decision decision = decide(&state, &health, &head->scheduler);
	describe(outcome, decision, state.name, health.reason, request->dry_run);
	if (request->dry_run || decision.action == ACTION_WAIT)
		return 0;
	if (decision.action != ACTION_NONE) {
		if (scheduler->change(&head->scheduler, state.name, decision.action, health.reason,
				      error) < 0) {
			error_prefix(error, "cannot %s %s",
				     decision.action == ACTION_DRAIN ? "drain" : "release",
				     state.name);
			journal_log(LOG_ERR, "%s", error->text);
			return -1;
		}
		journal_event(LOG_NOTICE, "%s", buffer_text(outcome));
	}
	conclude(request, head, &health, decision.action != ACTION_NONE);
	return 0;
}
