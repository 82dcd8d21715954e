## The files that let build systems find Tutti, and the manual.

EXTRA_DIST += docs packaging

pkgconfig_DATA = tutti.pc

cmakedir = $(libdir)/cmake/Tutti
cmake_DATA = TuttiConfig.cmake TuttiConfigVersion.cmake
CLEANFILES += $(cmake_DATA)
$(cmake_DATA): Makefile $(srcdir)/packaging/cmake/TuttiConfig.cmake.in \
	    $(srcdir)/packaging/cmake/TuttiConfigVersion.cmake.in
	$(AM_V_GEN)sed -e 's|@libdir[@]|$(libdir)|' -e 's|@includedir[@]|$(includedir)|' \
	    -e 's|@VERSION[@]|$(VERSION)|' $(srcdir)/packaging/cmake/$@.in >$@

dist_doc_DATA = README.md

## README.md links to docs/, so the directory keeps its name.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(docdir)/docs'
	$(INSTALL_DATA) $(srcdir)/docs/* '$(DESTDIR)$(docdir)/docs'

uninstall-hook:
	rm -rf '$(DESTDIR)$(docdir)/docs'
