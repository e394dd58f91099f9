/* Preloaded, this answers an NVMe admin command with the contents of a plain file. */
#include <linux/nvme_ioctl.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;

	va_start(arguments, request);
	void *argument = va_arg(arguments, void *);
	va_end(arguments);
	if (request != NVME_IOCTL_ADMIN_CMD)
		return (int)syscall(SYS_ioctl, fd, request, argument);

	const struct nvme_admin_cmd *command = argument;
	return syscall(SYS_read, fd, command->addr, command->data_len) == command->data_len ? 0
											    : -1;
}
