libnodevet_a_SOURCES += \
	src/system/cgroup_limits.c \
	src/system/epilog.c \
	src/system/gpu_reset.c \
	src/system/job_map.c \
	src/system/jobs.c \
	src/system/kmsg.c \
	src/system/kmsg_redact.c \
	src/system/kmsg_scan.c \
	src/system/matcher.c \
	src/system/meminfo.c \
	src/system/network.c \
	src/system/bond.c \
	src/system/offenders.c \
	src/system/owners.c \
	src/system/part.c \
	src/system/pci.c \
	src/system/pods.c \
	src/system/pollers.c \
	src/system/process_tree.c \
	src/system/processes.c \
	src/system/reboot_signs.c \
	src/system/shortage.c \
	src/system/smbios_table.c \
	src/system/topology.c \
	src/system/users.c
