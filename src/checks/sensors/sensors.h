/* Shared by the files of the sensors kind. */
#pragma once

#include "nodevet/check/inventory.h"

struct input_counts {
	size_t judged;
	size_t reliable; /* those of them that can fail the check */
	size_t ignored;  /* those that would be reliable, if the config did not ignore them */
};

/* Checks the inputs that the section selects, and counts them.  Returns -1 after an error. */
int chips_judge(struct probe *probe, struct inventory *inventory, struct input_counts *counts);

/* Checks how long heat has throttled each CPU package.  Returns false if there are no counts. */
bool throttle_judge(struct probe *probe);
