/*
 * Shared by the files of the gpu kind.  A file for each vendor reads a GPU; judge.c, links.c and
 * pcie.c check it.  GPUs of the same model in one node are called twins.
 */
#pragma once

#include "nodevet/check/counters.h"
#include "nodevet/check/inventory.h"
#include "nodevet/system/pci.h"

#define GPU_PROCESS_LIMIT 16

/* A number that not every GPU has. */
struct gpu_value {
	bool known;
	uint64_t value;
};

struct gpu_memory {
	unsigned ecc_enabled;
	struct gpu_value uncorrected; /* since the GPU's last reset */
	struct gpu_value corrected;
	struct gpu_value deferred; /* uncorrectable, in memory that no program has read */

	/* Uncorrected errors, in a count that a reset of the GPU does not clear. */
	struct gpu_value uncorrected_lasting;
	bool counts_for_life; /* that count and `corrected` include earlier boots */

	struct gpu_value retired_pages;
	uint64_t retired_pages_limit; /* the default for max_retired_pages */
	bool retirement_pending;      /* of a row or a page */
	bool retirement_failed;
};

/* How far a GPU's number of links may differ from its twins' by design. */
enum wiring {
	WIRING_UNEVEN,    /* in any way */
	WIRING_CUBE_MESH, /* a virtual machine may have only a part of the mesh */
	WIRING_BRIDGED,   /* a card without a bridge has none */
	WIRING_EVEN,
};

/* The links between GPUs: NVLink, or AMD's xGMI. */
struct gpu_links {
	bool is_xgmi;
	bool hidden; /* the driver does not show them, as under MIG */
	struct gpu_value active;
	enum wiring wiring;
	unsigned hive_size; /* only xGMI hives of the same size are compared */
	bool to_switch;     /* read only while a GPU of the node is missing from the links */
	bool in_fabric;
	bool fabric_pending;
	struct gpu_value recoveries;
	struct gpu_value failed_recoveries;
	uint64_t new_errors;    /* from a counter that reading it clears */
	double bit_error_ratio; /* of the worst link */
	bool has_symbol_errors; /* which error correction could not repair */
};

/* NVLink-C2C joins a GPU to a Grace CPU. */
struct gpu_c2c {
	uint64_t links;
	uint64_t active;
	struct gpu_value errors;
};

/* From the least specific to the most. */
enum slowdown {
	SLOWDOWN_NONE,
	SLOWDOWN_OTHER,
	SLOWDOWN_PROCHOT,
	SLOWDOWN_POWER_BRAKE,
	SLOWDOWN_TOO_HOT,
	SLOWDOWN_COUNT,
};

/* Some GPUs count the time that they were slowed, which shows what happens between runs. */
struct slowdown_counters {
	uint64_t clock; /* all of the time, in the same unit; 0 if there are no counters */
	uint64_t slowed[SLOWDOWN_COUNT];
};

struct gpu {
	char address[PCI_NAME_SIZE]; /* "" if the GPU cannot report it */
	char label[64];              /* begins each report: "GPU 3 (0000:3b:00.0): " */
	char model[96];
	char serial[96];
	char driver[96]; /* its version */
	bool unusable;   /* already reported; the fields below are not valid */
	bool incomplete; /* a read failed, so a missing value proves nothing */

	struct gpu_memory memory;
	struct gpu_links links;
	struct gpu_c2c c2c;
	bool partitioned; /* by MIG, which turns NVLink off */

	char slot_address[PCI_NAME_SIZE]; /* the device whose link goes to the slot */
	unsigned pcie_width;              /* both widths are 0 if unknown */
	unsigned pcie_best_width;
	double pcie_speed;
	bool busy; /* it is computing, so it has no reason to slow its link */

	enum slowdown slowdown;
	struct slowdown_counters slowdown_counters;
	struct gpu_value celsius;
	pid_t processes[GPU_PROCESS_LIMIT];
	size_t process_count;
};

struct gpus {
	struct gpu *items; /* for the caller to free */
	size_t count;
	size_t passed_through; /* reserved for virtual machines, and not among the items */
	size_t driverless;     /* nor are these */
};

/* The addresses of the GPUs on the PCI bus. */
struct bus {
	struct strings nvidia;
	struct strings amd;
	struct strings intel;
	size_t passed_through;
};

/* Lists the GPUs on the bus.  Returns -1 if it cannot be read.  Free the bus either way. */
int bus_scan(struct bus *bus, struct error *error);
void bus_free(struct bus *bus);

/* Reads each GPU through its driver, and reports those that have none. */
void bus_read_gpus(struct probe *probe, const struct bus *bus, struct gpus *gpus);

/* Adds a GPU that its driver shows in sysfs.  Returns it, with its names filled in. */
struct gpu *gpus_add_from_sysfs(struct gpus *gpus, const char *address, const char *vendor);

/*
 * Adds NVIDIA's GPUs, and reports the faults that the driver itself names.  Returns -1 if the
 * driver cannot be asked, which the caller must report.
 */
int nvidia_read(struct probe *probe, struct gpus *gpus, struct error *error);

/* Returns a number that changes when an NVIDIA GPU is lost or its driver is changed. */
uint64_t bus_fingerprint(const struct bus *bus);

/* Whether NVML has lately found all well, and the bus is still as it was then. */
bool nvml_may_rest(const struct probe *probe, const struct bus *bus, uint64_t fingerprint);

/* Call this after a run that asked NVML.  If all is well, the next runs need not ask it. */
void nvml_note_pass(struct probe *probe, uint64_t fingerprint);

/* Adds a GPU that is bound to the amdgpu driver. */
void amd_read(struct probe *probe, const char *address, struct gpus *gpus);

/* Fills in what the bytes of an AMD GPU's gpu_metrics file show.  Ignores an unknown format. */
void amd_parse_metrics(const struct buffer *table, struct gpu *gpu);

/* Reads the GPU's xGMI error counter, which clears it. */
void amd_read_xgmi_errors(struct gpu *gpu);

/* Adds a GPU that is bound to Intel's xe or i915 driver. */
void intel_read(const char *address, struct gpus *gpus);

struct driver_log {
	bool fatal;    /* the check has latched */
	bool is_quiet; /* it was read, and NVIDIA's driver has logged nothing since the last run */
	bool may_read_xgmi_errors; /* reading that counter does not fill the log with complaints */
};

/* Reports the Xids and the other errors that the GPUs' drivers wrote to the kernel's log. */
struct driver_log driver_log_judge(struct probe *probe);

/* Reports the state of NVIDIA's IMEX daemon and its domain, if the daemon runs. */
void imex_judge(struct probe *probe);

/* Checks one of the node's GPUs. */
void gpu_judge(struct probe *probe, struct inventory *inventory, const struct gpus *gpus,
	       const struct gpu *gpu);

/* The parts of that which check the links to other GPUs and a Grace CPU, and the PCIe link. */
void gpu_links_judge(struct probe *probe, struct inventory *inventory, const struct gpus *gpus,
		     const struct gpu *gpu);
void gpu_pcie_judge(struct probe *probe, const struct gpus *gpus, const struct gpu *gpu);

/* Gives inventory_count() the links of all GPUs, once each has been judged. */
void gpu_links_count(struct inventory *inventory, const struct gpus *gpus);

/* Whether some GPU uses MIG or is passed through, so that direct links to it are down. */
bool gpus_lack_peers(const struct gpus *gpus);

/* Returns the number of active links that the GPU should have, judging by its twins. */
uint64_t gpu_expected_links(const struct gpus *gpus, const struct gpu *gpu);

/* Whether `other` is of the same model and can be read.  A GPU is its own twin. */
bool gpu_is_twin(const struct gpu *gpu, const struct gpu *other);

/* Whether ECC is on, and whether it is on in most of the GPU's twins. */
bool gpu_has_ecc(const struct gpu *gpu);
bool gpu_twins_have_ecc(const struct gpus *gpus, const struct gpu *gpu);

/* Adds a measurement of the GPU, if it has that value. */
void gpu_measure(struct probe *probe, const struct gpu *gpu, const char *name,
		 struct gpu_value reading);

/* The same for a counter.  Returns how it has changed. */
struct counter_change gpu_count(struct probe *probe, const struct gpu *gpu, const char *name,
				struct gpu_value reading);

/* Returns the key for something that the check remembers about a GPU. */
#define gpu_key(gpu, what) TEXT("%s %s", what, (gpu)->address)

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument names a variable

/* Declares `twin`, each twin of the GPU in turn, itself included. */
#define FOR_EACH_TWIN(twin, gpus, gpu) \
	FOR_EACH(twin, gpus) \
		if (gpu_is_twin(gpu, twin))

// NOLINTEND(bugprone-macro-parentheses)
