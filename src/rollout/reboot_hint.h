/* Whether a rollout's action may reboot its node. */
#ifndef NODEVET_ROLLOUT_REBOOT_HINT_H
#define NODEVET_ROLLOUT_REBOOT_HINT_H

#include <stdbool.h>

/* Looks for words such as "reboot" in the command line, and in each script that it names. */
bool command_mentions_reboot(const char *command);

#endif
