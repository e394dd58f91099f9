/*
 * What slurmctld makes of a node's registration: the reasons that it writes for an invalid one, the
 * time of the boot, and whether it expected that.  The source is validate_node_specs() in its
 * node_mgr.c.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "slurm.h"

/* Slurm works a boot's time out anew at each registration, in whole seconds. */
#define BOOT_TIME_ERROR_S 1

/* As of 23.02 to 26.05.  In these, ? stands for a word: the bytes up to the one that follows. */
static const char *const complaints[] = {
	"Low socket*core*thread count",
	"Low CPUs",
	"Low RealMemory (reported:? < ? of configured:?)",
	"Low TmpDisk",
	"CoreSpec differ",
	"Could not unpack gres data",
	"? count reported lower than configured (? < ?)",
	"? count too low (? < ?)",
	"? count changed and jobs are using them (? != ?)",
	"? type changed and jobs are using them",
	"? type (?) reported but not configured",
	"? GRES core specification ? for node ? doesn't match socket boundaries. "
	"(Socket ? is cores ?)",
	"? GRES autodetected core affinity ? on node ? doesn't match socket boundaries. "
	"(Socket ? is cores ?). Consider setting SlurmdParameters=l3cache_as_socket (recommended) "
	"or override this by manually specifying core affinity in gres.conf.",
	"? GRES autodetected core affinity ? on node ? doesn't match socket boundaries. "
	"(Socket ? is cores ?). See Socket Affinity section of gres.html for more information.",
	"RestrictedCoresPerGPU=? but no gpus on node ?",
	"RestrictedCoresPerGPU=? but the gpus given don't have any topology on node ?",
	"RestrictedCoresPerGPU: We can't restrict ? core(s) per gpu. GPU ? doesn't have access to "
	"that many unique cores (?).",
	"Reported active features (?) are not a superset of currently active changeable features "
	"(?)",
	"Failed to parse dynamic_conf nodeline",
	"Failed to set topology '?'",
};

/* Returns what follows the complaint, or NULL if the text does not start with it. */
static const char *after_complaint(const char *text, const char *complaint)
{
	for (; *complaint; complaint++) {
		if (*complaint != '?' && *text++ != *complaint)
			return NULL;
		while (*complaint == '?' && isgraph((unsigned char)*text) &&
		       *text != complaint[1] && !text_after(text, ", "))
			text++;
	}
	return text;
}

/* Whether the text up to `end` is only complaints, with commas between them. */
static bool is_complaint_list(const char *text, const char *end)
{
	for (size_t i = 0; i < COUNT_OF(complaints); i++) {
		const char *rest = after_complaint(text, complaints[i]);

		if (rest && rest < end && text_after(rest, ", "))
			return is_complaint_list(rest + strlen(", "), end);
		if (rest == end)
			return true;
	}
	return false;
}

bool slurm_is_registration_reason(const char *reason)
{
	return !reason_after_mark(reason) &&
	       is_complaint_list(reason, reason + reason_words_length(reason));
}

/*
 * slurmctld sets LastBusyTime when a node returns from a reboot or a power-up that it had asked
 * for, and whenever a node is put in service.  It does not when a drained node merely registers.
 */
bool slurm_shows_unasked_boot(const char *node, int64_t since_ms)
{
	uint64_t boot = text_number_after(node, " BootTime=", 0);
	uint64_t last_busy = text_number_after(node, " LastBusyTime=", 0);

	return last_busy && last_busy < boot && boot - last_busy > BOOT_TIME_ERROR_S &&
	       boot >= (uint64_t)(since_ms / SECOND_MS);
}

/* With ReturnToService=2, no release of Slurm keeps a node out for a crash. */
static int keeps_crashed_nodes_out(const struct scheduler_settings *settings, struct error *error)
{
	char *config = SLURM_ASK(settings, SCHEDULER_READ_MS, error, "scontrol", "show", "config");
	const char *line = config ? strstr(config, "\nReturnToService ") : NULL;
	int keeps = config ? !line || text_number_after(line, "= ", 0) != 2 : -1;

	free(config);
	return keeps;
}

int slurm_has_crashed(const struct scheduler_settings *settings, const char *node, int64_t since_ms,
		      struct error *error)
{
	char *text = SLURM_ASK(settings, SCHEDULER_READ_MS, error, IN_SECONDS, "scontrol", "show",
			       "node", node);
	int unasked = text ? slurm_shows_unasked_boot(text, since_ms) : -1;

	free(text);
	return unasked > 0 ? keeps_crashed_nodes_out(settings, error) : unasked;
}

/* The reason and the comment come after BootTime, so they cannot hide a node's true one. */
void slurm_parse_boots(char *text, boot_visitor *visit, void *context)
{
	for (char *line; (line = text_next_line(&text));) {
		uint64_t boot_s = text_number_after(line, " BootTime=", 0);
		char *name = (char *)text_after(line, "NodeName=");

		if (name && boot_s && boot_s <= UINT32_MAX)
			visit(context, strsep(&name, " "), (int64_t)boot_s * SECOND_MS);
	}
}

/* sinfo has no field for this.  For 10,000 nodes it takes 0.1 s. */
int slurm_list_boots(const struct scheduler_settings *settings, boot_visitor *visit, void *context,
		     struct error *error)
{
	char *text = SLURM_ASK(settings, SCHEDULER_LIST_MS, error, IN_SECONDS, "scontrol", "-a",
			       "-o", "show", "nodes");

	if (!text)
		return -1;
	slurm_parse_boots(text, visit, context);
	free(text);
	return 0;
}
