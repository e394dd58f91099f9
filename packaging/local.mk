EXTRA_DIST += packaging/debian packaging/nodevet.spec.in packaging/stage packaging/wire

# With a spec at its top, the tarball is all that `rpmbuild -tb` needs.
dist-hook: dist-spec
dist-spec:
	$(SED) 's|@VERSION[@]|$(VERSION)|' $(srcdir)/packaging/nodevet.spec.in >$(distdir)/nodevet.spec
.PHONY: dist-spec
