/* An empty FUSE filesystem that hangs on demand.
 *
 *     hangfs MOUNTPOINT
 *
 * After SIGUSR1 it reads each request and withholds the answer, so that callers survive SIGKILL.
 * SIGUSR2 fails the held requests with EIO and heals it. Its exit releases every caller too.
 */
#define FUSE_USE_VERSION 31
#include <errno.h>
#include <fuse_lowlevel.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
	MAX_HELD = 4096
};

static fuse_req_t held[MAX_HELD];
static size_t held_count;
static bool hung;

static bool withhold(fuse_req_t request)
{
	if (hung && held_count < MAX_HELD)
		held[held_count++] = request;
	else if (hung)
		fuse_reply_err(request, EIO);
	return hung;
}

static void on_getattr(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
	struct stat folder = {.st_ino = inode, .st_mode = S_IFDIR | 0755, .st_nlink = 2};

	(void)file;
	if (!withhold(request))
		fuse_reply_attr(request, &folder, 0);
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	(void)parent, (void)name;
	if (!withhold(request))
		fuse_reply_err(request, ENOENT);
}

static void on_statfs(fuse_req_t request, fuse_ino_t inode)
{
	struct statvfs half = {.f_bsize = 4096, .f_blocks = 1000, .f_bfree = 500, .f_bavail = 500};

	(void)inode;
	if (!withhold(request))
		fuse_reply_statfs(request, &half);
}

static void on_opendir(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
	(void)inode;
	if (!withhold(request))
		fuse_reply_open(request, file);
}

static void on_access(fuse_req_t request, fuse_ino_t inode, int mask)
{
	(void)inode, (void)mask;
	if (!withhold(request))
		fuse_reply_err(request, 0);
}

static void serve(struct fuse_session *session, int signals)
{
	struct pollfd fds[] = {{signals, POLLIN, 0}, {fuse_session_fd(session), POLLIN, 0}};
	struct fuse_buf message = {0};
	struct signalfd_siginfo info;

	while (poll(fds, 2, -1) > 0) {
		if (fds[0].revents && read(signals, &info, sizeof info) == sizeof info) {
			hung = info.ssi_signo == SIGUSR1;
			while (!hung && held_count)
				fuse_reply_err(held[--held_count], EIO);
		} else if (fuse_session_receive_buf(session, &message) > 0) {
			fuse_session_process_buf(session, &message);
		} else {
			break;
		}
	}
}

int main(int argc, char **argv)
{
	const struct fuse_lowlevel_ops operations = {.getattr = on_getattr,
						     .lookup = on_lookup,
						     .statfs = on_statfs,
						     .opendir = on_opendir,
						     .access = on_access};
	struct fuse_args args = FUSE_ARGS_INIT(1, argv);
	struct fuse_session *session;
	sigset_t signals;

	if (argc != 2) {
		fputs("usage: hangfs MOUNTPOINT\n", stderr);
		return 2;
	}
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigaddset(&signals, SIGUSR2);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	session = fuse_session_new(&args, &operations, sizeof operations, NULL);
	if (!session || fuse_session_mount(session, argv[1]))
		return 1;
	serve(session, signalfd(-1, &signals, 0));
	_exit(0);
}
