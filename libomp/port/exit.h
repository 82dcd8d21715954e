/* A hook into process termination. */
#ifndef KMP_PORT_EXIT_H
#define KMP_PORT_EXIT_H

/* If the calling thread later calls exit, `function` runs before every exit handler and static
 * destructor. It also runs if only the thread terminates. Takes the loader's lock. Does nothing
 * with a C library other than glibc. */
void kmp_port_call_before_exit_handlers(void (*function)(void *));

#endif
