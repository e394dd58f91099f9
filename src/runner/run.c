/* One run: the config in force, the checks that are due, and a published result. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/clock.h"
#include "nodevet/cpus.h"
#include "nodevet/host.h"
#include "nodevet/judge.h"
#include "nodevet/paths.h"
#include "private.h"
#include "stragglers.h"
#include "workers.h"

/* No run waits longer than this for a check. */
#define FOREGROUND_LIMIT_MS (30 * SECOND_MS)
#define DEFAULT_MAX_AGE_MS (5 * MINUTE_MS)

struct run {
	const struct run_request *request;
	struct config *config; /* NULL if there is no usable one */
	struct result previous;
	struct result *result; /* its first records are the config's checks, in order */
	int64_t checks_began_ms;
};

static bool is_slow(const struct config *config, const struct check *check)
{
	return check->timeout_ms > FOREGROUND_LIMIT_MS ||
	       (check->every_ms && check->timeout_ms > section_duration(config->top, "timeout"));
}

static void judge(const struct run *run, size_t number, struct finding *finding)
{
	struct record *record = &run->result->records[number];
	struct check check = run->config->checks[number];

	/* What comes up late at boot has not been flapping, and has nothing to live down. */
	if (run->request->booting) {
		check.recover_after = 1;
		record->track.failures = 0;
	}
	judge_finding(record, &check, finding, clock_now_ms());
}

static bool is_due(const struct run *run, size_t number)
{
	const struct record *record = &run->result->records[number];

	return run->request->all || (run->request->booting && record->track.failing) ||
	       judge_is_due(record, &run->config->checks[number], run->config->node,
			    clock_now_ms());
}

/* Takes what an earlier run's worker has to say, and tells whether the check may start now. */
static bool collect_straggler(const struct run *run, size_t number)
{
	struct finding finding = {0};
	enum straggler state = straggler_collect(&run->config->checks[number], false, &finding);

	/* An answer counts even if none is due: `run --all` asked for it. */
	if (state == STRAGGLER_ANSWERED || (state == STRAGGLER_STUCK && is_due(run, number)))
		judge(run, number, &finding);
	finding_free(&finding);
	return state == STRAGGLER_NONE || state == STRAGGLER_ANSWERED;
}

static void run_due_checks(const struct run *run)
{
	const struct config *config = run->config;
	struct task *tasks = xcalloc(config->check_count, sizeof(*tasks));
	bool stragglers = stragglers_exist();
	size_t count = 0;

	for (size_t i = 0; i < config->check_count; i++) {
		struct record *record = &run->result->records[i];
		bool cleared =
			run->request->clear && check_id_matches(run->request->clear, record->id);

		if (cleared)
			judge_forget(record);
		if ((!stragglers || collect_straggler(run, i)) && is_due(run, i))
			tasks[count++] =
				(struct task){&config->checks[i], &record->finding,
					      is_slow(config, &config->checks[i]), cleared};
	}
	workers_run(tasks, count, false);
	for (size_t i = 0; i < count; i++)
		if (tasks[i].answered)
			judge(run, (size_t)(tasks[i].check - config->checks), &tasks[i].finding);
	free(tasks);

	for (size_t i = 0; i < config->check_count; i++) {
		struct finding *finding = &run->result->records[i].finding;

		if (!finding->summary.data) {
			finding->status = STATUS_UNKNOWN;
			buffer_add_text(&finding->summary, "its first run has not finished");
		}
	}
}

static void add_own_records(struct run *run, enum config_source source, const struct error *fault)
{
	if (run->config)
		labels_add_record(run->result, run->config);
	if (source == CONFIG_UNUSABLE)
		records_add_own(run->result, &run->previous, CONFIG_RECORD, STATUS_FAIL,
				fault->text);
	if (source == CONFIG_LAST_GOOD) {
		records_add_own(run->result, &run->previous, CONFIG_RECORD, STATUS_WARN,
				fault->text);
		buffer_add_text(&run->result->records[run->result->count - 1].note,
				"the last good config stays in force");
	}
	if (run->request->rescue)
		records_add_own(run->result, &run->previous, CRON_RECORD, STATUS_WARN,
				"is not running nodevet; the gate had to");
}

static void keep_scheduler(struct result *result, struct scheduler_settings settings)
{
	const char **texts[] = {&settings.type, &settings.node, &settings.bin_dir, &settings.conf,
				&settings.resume_down};

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = result_keep(result, *texts[i]);
	for (size_t i = 0; i < settings.adopt_count; i++)
		settings.adopt[i] = result_keep(result, settings.adopt[i]);
	result->published.head.scheduler = settings;
}

/* The gate may have to start a run like this one, from another folder. */
static const char *keep_config_path(struct result *result, const char *path)
{
	char *folder = path && *path != '/' ? getcwd(NULL, 0) : NULL;
	char *absolute = folder ? xformat("%s/%s", folder, path) : NULL;
	const char *kept = result_keep(result, absolute ? absolute : path);

	free(absolute);
	free(folder);
	return kept;
}

static void fill_head(const struct run *run, int64_t started_us)
{
	const struct config *config = run->config;
	struct result *result = run->result;
	const char *asked_node = run->request->config.node;

	result->published.head = (struct head){
		.built_in = config && config->built_in,
		.node = result_keep(result, config ? config->node : asked_node),
		.config = keep_config_path(result, config_named_path(&run->request->config)),
		.boot = clock_boot_id(),
		.published_ms = clock_now_ms(),
		.published_wall_ms = clock_wall_ms(),
		.max_age_ms =
			config ? section_duration(config->top, "max_age") : DEFAULT_MAX_AGE_MS,
		.duration_us = clock_now_us() - started_us,
	};
	if (!result->published.head.node)
		result->published.head.node = host_short_name();

	/* With no config, the way to the scheduler is still the one last known. */
	keep_scheduler(result,
		       config ? config_scheduler(config) : run->previous.published.head.scheduler);
}

/* A repair is counted in the result before it starts, so that a crash cannot repeat it. */
static int conclude(const struct run *run, struct error *error)
{
	size_t count = run->config ? run->config->check_count : 0;
	bool *repairs = xcalloc(count, sizeof(*repairs));
	enum status *before = publish_snapshot(run->result);

	publish_prepare(run->result);
	for (size_t i = 0; i < count; i++) {
		const struct section *options = run->config->checks[i].options;

		/* A finding that was only carried over may name pids that are others' by now. */
		repairs[i] = run->result->records[i].track.ran_ms >= run->checks_began_ms &&
			     section_has(options, "repair") &&
			     judge_wants_repair(&run->result->records[i],
						section_duration(options, "repair_timeout"),
						clock_now_ms());
	}
	int status = publish_and_log(run->result, before, error);
	for (size_t i = 0; status == 0 && i < count; i++)
		if (repairs[i])
			repair_start(&run->config->checks[i], &run->result->records[i],
				     run->config->node);
	free(before);
	free(repairs);
	return status;
}

int runner_run(const struct run_request *request, struct result *result, struct config **config,
	       struct error *error)
{
	struct run run = {.request = request, .result = result};
	struct error config_fault;
	int64_t started_us = clock_now_us();

	*config = NULL;
	if (paths_prepare_state(error) < 0)
		return -1;

	/* Before the lock, so that a run that hangs on its config holds up no other. */
	enum config_source source =
		config_in_force(&request->config, true, &run.config, &config_fault);
	*config = run.config;
	if (run.config)
		cpus_confine(section_list(run.config->top, "cpus"));
	int lock = runner_lock(error);
	if (lock < 0)
		return -1;
	run.checks_began_ms = clock_now_ms();
	result_load_own(&run.previous);
	if (run.config) {
		records_carry_over(result, run.config->checks, run.config->check_count,
				   &run.previous);
		run_due_checks(&run);
	}
	add_own_records(&run, source, &config_fault);
	if (!run.config)
		records_keep_all(result, &run.previous);
	fill_head(&run, started_us);

	int status = conclude(&run, error);
	close(lock);
	result_free(&run.previous);
	return status;
}

int runner_run_again(struct run_request request, const struct head *last, struct result *result,
		     struct error *error)
{
	struct config *config;

	if (!config_named_path(&request.config))
		request.config.path = last->config;
	if (!request.config.node)
		request.config.node = last->node;
	int status = runner_run(&request, result, &config, error);
	config_destroy(config);
	return status;
}
