/* The owners of processes and sockets. */
#include "nodevet/users.h"

#include <pwd.h>
#include <stdlib.h>

#include "nodevet/file.h"
#include "nodevet/text.h"

#define LOGIN_DEFS_LIMIT ((size_t)1 << 20)
#define USUAL_MIN_UID 1000
#define NOBODY 65534

static struct user {
	uid_t uid;
	char *name;
} * known_users;
static size_t known_count;

const char *users_name(uid_t uid)
{
	if (uid == 0)
		return "root";
	for (size_t i = 0; i < known_count; i++)
		if (known_users[i].uid == uid)
			return known_users[i].name;

	const struct passwd *account = getpwuid(uid);
	char *name = account ? xstrdup(account->pw_name) : xformat("%u", uid);
	*ARRAY_APPEND(known_users, known_count) = (struct user){uid, name};
	return name;
}

static uint64_t configured_min_uid(void)
{
	static uint64_t min_uid;
	struct buffer contents = {0};

	if (min_uid)
		return min_uid;
	file_read("/etc/login.defs", LOGIN_DEFS_LIMIT, &contents);
	for (char *rest = contents.data, *line; (line = text_next_line(&rest));) {
		const char *value = text_after(text_trim(line), "UID_MIN");

		if (value)
			min_uid = strtoull(value, NULL, 0);
	}
	buffer_free(&contents);
	if (!min_uid)
		min_uid = USUAL_MIN_UID;
	return min_uid;
}

bool users_is_person(const struct section *options, uid_t uid)
{
	if (uid == 0 || uid == NOBODY)
		return false;
	if (section_has(options, "min_uid"))
		return uid >= section_count(options, "min_uid");
	return uid >= configured_min_uid();
}
