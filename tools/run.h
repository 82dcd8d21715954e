/* Starting a program on Tutti. */
#ifndef TUTTI_RUN_H
#define TUTTI_RUN_H

void set_variable(const char *name, const char *value);
/* Prepends `path` to the colon-separated list in the environment variable `name`. */
void prepend_path(const char *name, const char *path);
/* Sets the environment so that programs started afterwards load Tutti as their OpenMP runtime. */
void select_tutti(void);
/* Calls execvp. On failure, prints an error and returns the exit status that a shell would use. */
int execute_program(char **argv);

#endif
