/* `nodevet silence` starts, ends and lists silences. */
#include <stdlib.h>
#include <string.h>

#include "nodevet/runner/overrides.h"
#include "nodevet/runner/runner.h"
#include "nodevet/util/text.h"
#include "override.h"

static int begin(const struct order *order, struct error *error)
{
	if (cli_require_silenceable(order->check, error) < 0)
		return -1;

	int status = silence_begin(order->check, order->duration_ms, error);
	if (status >= 0) {
		cli_note_order(order);
		terminal_line(stdout, "%s is silenced for %s", order->check,
			      units_duration(order->duration_ms).text);
	}
	return status;
}

/* Whether the id matches every check of the silence.  *overlaps is whether it matches any. */
static bool covers(const struct result *result, const char *id, const char *silence, bool *overlaps)
{
	bool covers_all = true;

	*overlaps = false;
	FOR_EACH_IN(record, result->records, result->count) {
		const char *check = record->id;

		if (check_id_matches(silence, check)) {
			*overlaps |= check_id_matches(id, check);
			covers_all &= check_id_matches(id, check);
		}
	}
	return strcmp(id, silence) == 0 || (*overlaps ? covers_all : check_id_matches(id, silence));
}

/* A silence that also covers other checks cannot be ended for only some. */
static int choose_to_end(const char *id, struct strings *ending, struct error *error)
{
	struct pairs silences = {0};
	struct result result = {0};
	const char *wider = NULL;
	int status = silences_read(&silences, error);

	result_load_own(&result);
	FOR_EACH(silence, &silences) {
		bool overlaps;

		if (covers(&result, id, silence->name, &overlaps))
			strings_add(ending, silence->name);
		else if (overlaps)
			wider = silence->name;
	}
	if (status == 0 && wider)
		status = error_set(error,
				   "the silence of %s covers other checks too; end that one first",
				   wider);
	else if (status == 0 && !ending->count)
		status = error_set(error, "%s is not silenced; nodevet silence lists what is", id);
	result_free(&result);
	pairs_free(&silences);
	return status;
}

static int end(struct order order, struct error *error)
{
	struct strings ending = {0};
	int status = choose_to_end(order.check, &ending, error);

	if (status == 0)
		status = silences_end(&ending, error);
	for (size_t i = 0; status >= 0 && i < ending.count; i++) {
		text_copy(order.check, sizeof(order.check), ending.items[i]);
		cli_note_order(&order);
		terminal_line(stdout, "%s is not silenced any more", order.check);
	}
	strings_free(&ending);
	return status;
}

static int change(void *context, struct error *error)
{
	const struct order *order = context;

	return order->ends ? end(*order, error) : begin(order, error);
}

static int give(const struct invocation *call, struct error *error)
{
	struct order order;

	if (cli_silence_order(call, &order, error) < 0 || cli_override(change, &order, error) < 0)
		return -1;
	return order.ends ? 0 : cli_signal_head_node(error);
}

static int list(enum format format, struct error *error)
{
	struct pairs silences = {0};
	json_t *all = json_array();
	int status = silences_read(&silences, error);

	FOR_EACH(silence, &silences) {
		json_array_append_new(all, json_pack("{so ss}", "id", json_text(silence->name),
						     "left", silence->value));
		if (format != FORMAT_JSON)
			terminal_line(stdout, "%s is silenced for %s more", silence->name,
				      silence->value);
	}
	if (status == 0 && format == FORMAT_JSON)
		json_print(stdout, json_incref(all));
	else if (status == 0 && !silences.count)
		puts("nothing is silenced");
	json_decref(all);
	pairs_free(&silences);
	return status;
}

static int run(const struct invocation *call, struct error *error)
{
	if (call->arguments.count && cli_flag(call, "format"))
		return error_set(error, "--format is for the list, which has no ID");
	if (call->arguments.count)
		return give(call, error);
	if (cli_flag(call, "for") || cli_flag(call, "why"))
		return error_set(error, "say which check to silence; nodevet status lists them");
	return list(call->format, error);
}

const struct command silence_command = {
	.name = "silence",
	.arguments = "[ID --for DURATION]",
	.help = "let a check only warn for a time; alone, list the silences",
	.flags = FLAGS(SILENCE_FLAGS),
	.max_arguments = ANY_NUMBER,
	.takes = TAKES_FORMAT,
	.run = run,
};
