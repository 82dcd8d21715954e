/* Locates the runtime and the command's modules, in a build tree or in an installation. The paths
 * are relative to the executable, so an installation can be relocated. */
#ifndef TUTTI_LAYOUT_H
#define TUTTI_LAYOUT_H

/* Each returns an absolute path that the caller frees. Exits if the file is missing. */
char *get_runtime_path(void);
char *get_module_path(const char *name);

#endif
