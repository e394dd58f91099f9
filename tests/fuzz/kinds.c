/*
 * The kinds of check that parse sysfs, /proc or a command's output themselves.  The first line of
 * the input names the check.  It runs twice, so that it also parses its own memory.  It must report
 * each time, and a fault that has not changed must keep its summary.
 */
#include "checks/sensors/sensors.h"
#include "node.h"
#include "nodevet/check/probe.h"
#include "nodevet/config/config.h"
#include "nodevet/state/store.h"
#include "nodevet/system/processes.h"
#include "nodevet/util/clock.h"

#define EDAC "\f/sys/devices/system/edac/mc/mc0/"
#define MD "\f/sys/block/md0/md/"
#define NET "\f/sys/class/net/bond0/"
#define CPU "\f/sys/devices/system/cpu/cpu0/"
#define PCI "\f/sys/bus/pci/devices/0000:3b:00.0/"
#define BEEGFS "\f/proc/fs/beegfs/1-A-n1/"
#define NODE "\f/sys/devices/system/node/"
#define CXI "\f/sys/class/cxi/cxi0/device/"
#define NVME "\f/sys/class/nvme/nvme0/"

SEEDS("memory\f/proc/meminfo\nMemTotal: 4096 kB\nMemFree: 1 kB\nMemAvailable: 2048 kB\nSwapTotal: "
      "8 kB\n"
      "Hugepagesize: 2048 kB\nHardwareCorrupted: 4 kB\n"
      "\f/sys/kernel/mm/transparent_hugepage/enabled\nalways [madvise] never\n",
      "memory\f/proc/meminfo\nMemTotal: 4096 kB\nMemAvailable: 2048 kB\n" NODE
      "has_normal_memory\n0" NODE
      "node1/meminfo\nNode 1 MemTotal: 1024 kB\nNode 1 MemFree: 512 kB\n",
      "edac" EDAC "ce_count\n3" EDAC "ue_count\n1" EDAC "ce_noinfo_count\n0" EDAC
      "dimm0/dimm_ce_count\n3" EDAC "dimm0/dimm_ue_count\n1" EDAC "dimm0/dimm_label\nA1",
      "raid" MD "array_state\nclean" MD "sync_action\nrecover" MD "degraded\n1" MD "uuid\n1-a" MD
      "dev-sda/state\nfaulty" MD "dev-sdb/state\nspare",
      "lustre\f/sys/fs/lustre/health_check\nhealthy"
      "\f/sys/fs/lustre/osc/a-b-OST0003-osc-ff/ost_server_uuid\na-b-OST0003_UUID\tREPLAY"
      "\f/sys/kernel/debug/lnet/nis\nnid status\n0@lo up\n1.2.3.4@o2ib down -1\n1.2.3.5@tcp up 0\n"
      "\f/sys/fs/lustre/mgc/MGC1.2.3.1@tcp/mgs_server_uuid\nMGS\tFULL",
      "beegfs" BEEGFS "config\nsysMgmtdHost = m1\n" BEEGFS
      "meta_target_state\n[Target ID: 1] @ m [meta:1]: Offline / Good \n" BEEGFS
      "storage_target_state\n[Target ID: 2] @ s [storage:1]: Probably-offline / Good \n",
      "weka\f/proc/wekafs/interface\nGW driver_state: DRIVER_ACCEPTING\n"
      "Container=a FE 0: Connected frontend pid 7\nContainer=a FE 1: Frontend is not connected\n",
      "gpfs\fmmgetstate\nm::HEADER:state:\nm::0:active:\n\fmmfsadm\nVERBS RDMA status: stopped\n"
      "\fmmdiag\nm:waiters:HEADER:threadName:waitTime:\nm:waiters:0:A:400.5:\n"
      "\fmmhealth\nm:State:HEADER:component:entityname:entitytype:status:\n"
      "m:Event:HEADER:component:entityname:event:severity:\nm:State:0:FILESYSTEM:n:NODE:FAILED:\n"
      "m:State:0:FILESYSTEM:a:FILESYSTEM:FAILED:\nm:Event:0:FILESYSTEM:a:stale_mount:ERROR:\n",
      "slingshot" CXI "port/link\nup" CXI "port/speed\nBJ_100G" CXI "link_restarts/time_0\n9" CXI
      "properties/pcie_uncorr_err\n2" CXI "properties/current_esm_link_speed\n25.0 GT/s",
      "smart\fsmartctl\n{\"devices\":[{\"name\":\"/dev/sda\"},{\"name\":\"/dev/bus/0\",\"type\":"
      "\"megaraid,1\"}],\"smart_status\":{\"passed\":false},\"ata_smart_attributes\":{\"table\":"
      "[{\"id\":5,\"name\":\"Realloc\",\"when_failed\":\"now\",\"raw\":{\"string\":\"8\"}}]}}",
      "smart\f/sys/block/sda/removable\n0\fsmartctl\n{\"smart_status\":{\"passed\":false,"
      "\"scsi\":{\"asc\":93,\"ascq\":115}},\"scsi_grown_defect_list\":3}",
      "load\f/proc/loadavg\n9.50 3.00 1.25 4/321 77\n",
      "load\f/proc/loadavg\n1 1 1 -9223372036854775808/1 1\n",
      "interface:bond0" NET "operstate\nup" NET "speed\n1000" NET "duplex\nfull" NET "mtu\n1500" NET
      "bonding/slaves\neth0 eth1\f/sys/class/net/eth0/operstate\ndown",
      "pci" PCI "vendor\n0x15b3" PCI "device\n0x101b" PCI "class\n0x020700" PCI
      "current_link_width\n8" PCI "max_link_width\n16" PCI "current_link_speed\n8.0 GT/s PCIe" PCI
      "max_link_speed\n16.0 GT/s" PCI "aer_dev_fatal\nTOTAL_ERR_FATAL 1" PCI
      "aer_dev_nonfatal\nUnsupReq 2\nTOTAL_ERR_NONFATAL 3",
      "nvme" NVME "state\ndead" NVME "serial\nS1" NVME "transport\npcie" NVME
      "address\n0000:3b:00.0" NVME "model\nM 1",
      "module:a\f/sys/module/a/initstate\nlive\f/sys/module/a/parameters/b\nY",
      "sensors" CPU "thermal_throttle/package_throttle_total_time_ms\n4" CPU
      "thermal_throttle/core_throttle_count\n4" CPU "topology/physical_package_id\n0" CPU
      "topology/thread_siblings_list\n0,8",
      "sysctl:kernel.sem\f/proc/sys/kernel/sem\n250\t32000 32\n",
      "service:*\fsystemctl\nId=a.service\nActiveState=failed\nResult=signal\nNRestarts=3\n\n"
      "Id=b.service\nActiveState=activating\nSubState=auto-restart\nMainPID=7\n",
      "version:os\f/etc/os-release\nID=rocky\nVERSION_ID=\"9.4\"\n",
      "version:a\fdpkg-query\ninstalled 1:2.0-1\nconfig-files 3\n\f/var/lib/dpkg/status\na")

static const char config_text[] = "memory { total = 4MiB }\n"
				  "edac {}\n"
				  "raid {}\n"
				  "lustre {}\n"
				  "beegfs {}\n"
				  "weka {}\n"
				  "gpfs {}\n"
				  "slingshot {}\n"
				  "smart {}\n"
				  "load { max_1m = 4 per = node }\n"
				  "interface bond0 {}\n"
				  "sensors {}\n"
				  "pci {}\n"
				  "nvme {}\n"
				  "module a { parameters = \"b=1\" }\n"
				  "sysctl \"kernel.sem\" { value = \"250 32000 32\" }\n"
				  "service \"*\" { max_restarts = 1 }\n"
				  "version os { require = \">= 9.4\" }\n"
				  "version a { package = a require = \">= 2\" }\n";

STAND_IN(chips_judge);
STAND_IN(geteuid);
STAND_IN(store_read);

/* libsensors would read the real chips. */
int __wrap_chips_judge(struct probe *probe, struct inventory *inventory,
		       struct input_counts *counts)
{
	(void)probe, (void)inventory, (void)counts;
	return 0;
}

/* gpfs and smart ask nothing unless they run as root. */
uid_t __wrap_geteuid(void)
{
	return 0;
}

/* No inventory is stored. */
int __wrap_store_read(const char *name, struct records *records, struct error *error)
{
	(void)name, (void)records, (void)error;
	return 0;
}

static struct finding observe(const struct check *check, const struct pairs *recalled)
{
	struct probe probe = {check->title, check->options, .read_only = true,
			      .deadline_ms = clock_now_ms() + HOUR_MS, .recalled = recalled};

	check->kind->observe(&probe);
	processes_forget();
	assert(probe.finding.summary.length);
	return probe.finding;
}

/* The input can give two parts one name, which a node cannot.  They then share one counter. */
static bool has_twins(const struct pairs *memory)
{
	FOR_EACH(entry, memory)
		if (pairs_get(memory, entry->name) != entry->value)
			return true;
	return false;
}

static void fuzz(char *text, size_t length)
{
	static struct config *config;
	const char *id = strsep(&text, "\f");
	struct error error;

	(void)length;
	if (!config && !(config = config_parse_text(config_text, "config", &error))) {
		fprintf(stderr, "%s\n", error.text);
		abort();
	}
	FOR_EACH_IN(check, config->checks, config->check_count) {
		if (!text || strcmp(check->id, id) != 0)
			continue;
		node_begin(text);

		struct finding first = observe(check, &(struct pairs){0});
		struct finding second = observe(check, &first.memory);
		if (first.status == STATUS_FAIL && second.status == STATUS_FAIL &&
		    !has_twins(&first.memory))
			assert(strcmp(first.summary.data, second.summary.data) == 0);
		finding_free(&first);
		finding_free(&second);
		node_end();
	}
}
