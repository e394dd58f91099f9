# Each NAME here is made from NAME.in and installed in $(pkgdatadir), where it has no effect
# until the site copies it.
CONF_FILES =
CONF_FILES += conf/flux.toml
CONF_FILES += conf/flux-housekeeping
CONF_FILES += conf/flux-prolog
CONF_FILES += conf/flux-rc1
CONF_FILES += conf/htcondor.conf
CONF_FILES += conf/htcondor-manager.conf
CONF_FILES += conf/node-problem-detector.json
CONF_FILES += conf/node-problem-detector-hold.json
CONF_FILES += conf/nodevet.cron
CONF_FILES += conf/nodevet-boot.service
CONF_FILES += conf/nodevet-no-cron.service
CONF_FILES += conf/nodevet.service
CONF_FILES += conf/nodevet.timer
CONF_FILES += conf/slurm.conf
CONF_FILES += conf/torque-epilogue
CONF_FILES += conf/torque-mom.conf

pkgdata_DATA = $(CONF_FILES)
dist_pkgdata_DATA = conf/alerts.yml conf/cpu-cluster.conf conf/gpu-cluster.conf
dist_pkgdata_SCRIPTS = conf/kubernetes-drain
pluginsdir = $(pkgdatadir)/plugins
dist_plugins_SCRIPTS = conf/plugins/check-nccl conf/plugins/check-nvbandwidth conf/plugins/check-opendcdiag
EXTRA_DIST += $(CONF_FILES:=.in)
CLEANFILES += $(CONF_FILES)

# Always remade, since `make install prefix=...` may change bindir.
$(CONF_FILES): FORCE
	@$(MKDIR_P) conf && rm -f $@ && $(SED) 's|@bindir[@]|$(bindir)|g' $(srcdir)/$@.in >$@
.PHONY: FORCE

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = conf/completion/nodevet conf/completion/nodevet-gate
