/*
 * The format is "nodevet-reply VERSION|KEY=VALUE|...|HASH".  Unknown keys are ignored, since the
 * nodes of one cluster run different releases during an upgrade.
 */
#pragma once

#include "nodevet/report/reply.h"

#define REPLY_START REPLY_PREFIX "1|"
#define FACT_MARK '.'
#define ORDER_MARK "order."

static const char *const sign_keys[REBOOT_SIGN_COUNT] = {
	[REBOOT_SIGN_NOLOGIN] = "nologin",   [REBOOT_SIGN_TIMER] = "timer",
	[REBOOT_SIGN_SCRIPT] = "script",     [REBOOT_SIGN_REQUIRED] = "reboot_required",
	[REBOOT_SIGN_KERNEL] = "new_kernel",
};
