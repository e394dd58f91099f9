/* Grid Engine asks the gate and closes the queue itself, so nodevet never drains here. */
#include <stdlib.h>

#include "gridengine.h"

#ifdef WHOLE_DRIVER
/* Passes on what settings.sh sets, since it has no place in the config. */
static void add_environment(const struct scheduler_settings *settings, struct strings *variables)
{
	static const char *const names[] = {"SGE_CELL", "SGE_QMASTER_PORT"};

	(void)settings;
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const char *value = getenv(names[i]);

		if (value)
			strings_add_format(variables, "%s=%s", names[i], value);
	}
}
#endif

const struct scheduler gridengine_scheduler = {
	.name = "gridengine",
	.title = "Grid Engine",
#ifdef GATE
	.gate = &gridengine_gate,
#endif
#ifdef WHOLE_DRIVER
	.conf_variable = "SGE_ROOT",
	.add_environment = add_environment,
	.list = gridengine_list_nodes,
	.read_held = gridengine_read_held,
	.write_held = gridengine_write_held,
	.software =
		&(const struct node_software){
			.daemons = {"sge_execd"},
			.shepherd = "sge_shepherd",
			.title_prefix = "sge_shepherd-",
			.id_terminators = " ",
		},
#endif
};
