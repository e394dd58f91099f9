/*
 * What the commands of each scheduler list: nodes, jobs, reservations and labels.  The names
 * that come out must be safe to pass back, and only an operator's reservation can be a rollout's.
 */
#include "node.h"
#include "nodevet/scheduler/job_runs.h"
#include "nodevet/scheduler/reservation.h"
#include "nodevet/util/hostlist.h"
#include "nodevet/util/long_text.h"
#include "scheduler/flux/flux.h"
#include "scheduler/label_ops.h"

#define LSF_STATUS "STATUS CPUF JL/U MAX NJOBS RUN SSUSP USUSP RSV DISPATCH_WINDOW\n"

SEEDS("bhosts\nHOST  n1\n" LSF_STATUS "closed_Adm 1.00 - 4 1 1 0 0 0 -\n\n"
      " ADMIN ACTION COMMENT: \"nodevet: mount /home: not mou\n  nted [nv:6beae1] | was: a\"\n\n"
      "HOST  n2\n" LSF_STATUS "unavail 1.00 - 4 0 0 0 0 0 -\nADMIN ACTION COMMENT:\n\nLockId a\n",
      "bhist\nJob <1[2]>, User <a>\nMon Jan  4 01:08:31: Dispatched to <2*n1> <n\n"
      "                     2>;\nMon Jan  4 01:08:33: Pending: pre-exec\n"
      "Mon Jan  4 01:08:35 2027: [2] dispatched to <n1>;\nMon Jan  4 01:08:45: Exited;\n",
      "squeue\nRUNNING|1-02:03:04|n[1-2]\nSUSPENDED|UNLIMITED|n3\nPENDING|5:00|\nCOMPLETING|0:00|"
      "n4\n",
      "scontrol\nReservationName=nodevet-os-2 StartTime=2027-03-14T02:00:00 "
      "EndTime=2027-03-14T04:00:00 Nodes=n[1-2] Flags=MAINT,IGNORE_JOBS\n"
      "ReservationName=class StartTime=2027-03-14T01:00:00 EndTime=Unknown Nodes=(null)\n",
      "squeue\n1|1_2|RUNNING|1798894800|1798898400|n[1-2]|1\n"
      "\fsacct\n1|1_2|REQUEUED|1798890000|1798894000|n3\n",
      "sinfo\nn1|ib,nodevet_class_io|ib\nn1|ib|ib\nn2|(null)|(null)\n",
      "sinfo\nn1|idle+drain|24.05.3|nodevet: a\0371798894800|rack 7\036\n",
      "qstat\nJob Id: 1.srv\n    job_state = R\n    exec_host = n1/0*2+\n\tn2/0\n"
      "    Resource_List.walltime = 02:00:00\n    resources_used.walltime = 00:10:00\n\n"
      "Job Id: 2.srv\n    job_state = Q\n",
      "pbs_rstat\nResv ID: M7.srv\nReserve_Name = nodevet-os-1\n"
      "reserve_start = Sun Mar 14 02:00:00 2027\nreserve_end = Sun Mar 14 04:00:00 2027\n"
      "Resource_List.select = host=n1:ncpus=2+host=n2:ncpus=4\n\nResv ID: R8.srv\n"
      "Reserve_Name = nodevet-os-2\nresv_nodes = (n1:ncpus=2)+(n2[0]:ncpus=1+n2[1]:ncpus=1)\n"
      "\fpbsnodes\nn2[0]\n     state = free\n     resources_available.host = n2\n",
      "pbsnodes\nn1\n     state = offline\n     properties = ib,nodevet_class_io\n"
      "     resources_available.nodevet_class = io\n     note = nodevet: a\n\n"
      "\fqmgr\nNode n1\n    resources_available.nodevet_class = io\n",
      "flux\nexclude|n0||\036\nallocated|n[1-2]||\036\ndraining*|n1|1799025846.0|fan|2\nb\036\n"
      "drained|n2|1799025842.0|prolog failed for job \306\2228Ruk\036\n",
      "condor_status\nn1\tundefined\ttrue\tfalse\theld: fan\nn2\ttrue\tfalse\ttrue\t\n"
      "\fcondor_config_val\n-,n1\n",
      "qhost\n<host name='n1'>\n<hostvalue name='mem_used'>1M</hostvalue>\n"
      "<resourcevalue name='nodevet_unhealthy'>1.0</resourcevalue>\n"
      "<resourcevalue name='nodevet_reason'>a &amp; b</resourcevalue>\n</host>\n</qhost>\n"
      "\fqconf\nlimit hosts n1 to slots=0\n",
      "flux\nRUN|0.0|n1\nCLEANUP|1799029440.39|n[1-2]\n",
      "flux\nf6cyu5tb|213959835648|1799025837.71|1799025838.0|FAILED|n[1-2]\n",
      "flux\n{\"name\":\"drain\",\"context\":{\"nodelist\":\"n[1-2]\",\"reason\":\"a \\\"b\\n\","
      "\"overwrite\":0}}\n{\"name\":\"undrain\",\"context\":{\"nodelist\":\"n2\"}}\n")

static void take_job(void *context, const char *node, int64_t left_ms, bool is_suspended)
{
	(void)context, (void)is_suspended;
	assert(!strchr(node, '\n') && left_ms <= JOB_UNLIMITED_MS && left_ms >= -JOB_UNLIMITED_MS);
}

static void find_job(const struct scheduler_settings *settings)
{
	struct job_runs runs = {0};
	struct error error;

	scheduler_find_job(settings, "1", &runs, &error);
	FOR_EACH(run, &runs)
		assert(runs.is_known && run->began_ms);
	job_runs_free(&runs);
}

static void list_nodes(const struct scheduler *scheduler, const struct scheduler_settings *settings)
{
	struct node_states states = {0};
	struct error error;

	scheduler->list(settings, &states, &error);
	FOR_EACH(state, &states)
		assert(hostlist_is_name(state->name));
	free(states.items);
}

static void list_held(const struct scheduler *scheduler, const struct scheduler_settings *settings)
{
	struct strings nodes = {0};
	struct error error;

	scheduler->read_held(settings, &nodes, &error);
	FOR_EACH_STRING(node, &nodes)
		assert(hostlist_is_name(node));
	strings_free(&nodes);
}

static void list_reservations(const struct scheduler_settings *settings)
{
	struct reservations list;
	struct error error;

	if (reservations_list(settings, "os", &list, &error) == 0) {
		FOR_EACH(window, &list) {
			assert(strcmp(window->name, TEXT("nodevet-os-%u", window->number)) == 0);
			assert(*window->id == 'M' || strcmp(window->id, window->name) == 0);
			assert(window->start_ms > 0 && window->end_ms > 0);
			assert(window == list.items || window[-1].start_ms <= window->start_ms);
			FOR_EACH_STRING(node, &window->nodes)
				assert(hostlist_is_name(node));
		}
		FOR_EACH_IN(other, list.others, list.other_count)
			assert(!*other->name && other->end_ms > 0);
	}
	reservations_free(&list);
}

static void list_labels(const struct label_ops *labels, const struct scheduler_settings *settings)
{
	struct label_listing nodes = {0};
	struct error error;

	labels->read(settings, NULL, &nodes, &error);
	FOR_EACH(node, &nodes) {
		struct strings edits = {0};

		assert(!strpbrk(node->name, " ,/\"';"));
		labels->plan(node, &(struct strings){0}, &edits);
		strings_free(&edits);
		strings_free(&node->words);
		strings_free(&node->active);
	}
	free(nodes.items);
	free(nodes.text);
}

static void find_hidden_drains(void)
{
	const struct strings nodes = {(char *[]){(char *)"n1", (char *)"n2"}, 2};
	struct pairs hidden = {0};
	struct error error;

	flux_find_hidden_drains(&(struct scheduler_settings){"flux"}, &nodes, &hidden, &error);
	FOR_EACH(node, &hidden)
		assert(strings_contain(&nodes, node->name));
	pairs_free(&hidden);
}

static void fuzz(char *text, size_t length)
{
	struct error error;

	(void)length;
	if (!fuzz_ranges_are_small(text))
		return;
	free(job_id_plain(text));
	node_begin(text);
	find_hidden_drains();
	FOR_EACH_SCHEDULER(scheduler) {
		const struct scheduler_settings settings = {scheduler->name};

		if (!scheduler->list)
			continue;
		list_nodes(scheduler, &settings);
		if (scheduler->read_held)
			list_held(scheduler, &settings);
		if (!scheduler->change)
			continue;
		scheduler_list_jobs(&settings, take_job, NULL, &error);
		find_job(&settings);
		list_reservations(&settings);
		if (scheduler->labels)
			list_labels(scheduler->labels, &settings);
	}
	node_end();
}
