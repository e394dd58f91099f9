/*
 * On Kubernetes, node-problem-detector asks the gate and sets a condition of the node.  A pod is
 * not a job, since some always run.  The jobs of a Slurm that runs in pods are found as Slurm's.
 */
#include <string.h>

#include "kubernetes.h"
#include "nodevet/scheduler/scheduler.h"

#define PODS_CGROUP "kubepods"

#ifdef WHOLE_DRIVER
/*
 * The kubelet's two cgroup drivers name a pod like this.  A guaranteed pod has no class.
 *
 *     /kubepods/burstable/podUID
 *     /kubepods.slice/kubepods-burstable.slice/kubepods-burstable-podUID.slice
 */
static size_t pod_length(const char *cgroup)
{
	for (const char *at = strstr(cgroup, PODS_CGROUP); at && (at = strstr(at + 1, "pod"));)
		if (at[-1] == '/' || at[-1] == '-')
			return (size_t)(strchrnul(at, '/') - cgroup);
	return 0;
}
#endif

const struct scheduler kubernetes_scheduler = {
	.name = "kubernetes",
	.title = "Kubernetes",
#ifdef GATE
	.gate = &kubernetes_gate,
#endif
#ifdef WHOLE_DRIVER
	.copies_holds = true,
	.doctor = &kubernetes_doctor,
	.software =
		&(const struct node_software){
			.daemons = {"node-problem-de"}, /* as the kernel cuts the name */
			.service_cgroup = PODS_CGROUP,
			.pod_length = pod_length,
		},
#endif
};
