/* Lists of CPUs as the kernel writes them, such as 0-3,8. */
#ifndef NODEVET_CPUS_H
#define NODEVET_CPUS_H

#include "nodevet/error.h"
#include "nodevet/list.h"

int cpus_validate(const char *list, struct error *error);

/*
 * Keeps this process and its children on the CPUs of these valid lists.  With none, or none that is
 * online, it stays where it is: a setting for speed must not stop the checks.
 */
void cpus_confine(const struct strings *lists);

#endif
