/* The part of version 1 of QEMU's plugin interface that is used. Debian installs no header. */
#ifndef BENCH_SIMULATOR_QEMU_H
#define BENCH_SIMULATOR_QEMU_H

#include <stddef.h>
#include <stdint.h>

struct qemu_block;
struct qemu_instruction;

constexpr int QEMU_NO_REGISTERS = 0;
constexpr int QEMU_LOADS_AND_STORES = 3;

typedef void qemu_translate_fn(uint64_t plugin, struct qemu_block *block);
typedef void qemu_thread_fn(uint64_t plugin, unsigned thread);
typedef void qemu_execute_fn(unsigned thread, void *data);
typedef void qemu_access_fn(unsigned thread, uint32_t access, uint64_t address, void *data);
typedef void qemu_syscall_fn(uint64_t plugin, unsigned thread, int64_t number, uint64_t, uint64_t,
                             uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
typedef void qemu_return_fn(uint64_t plugin, unsigned thread, int64_t number, int64_t result);

size_t qemu_plugin_tb_n_insns(const struct qemu_block *block);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_block *block);
struct qemu_instruction *qemu_plugin_tb_get_insn(const struct qemu_block *block, size_t index);
size_t qemu_plugin_insn_size(const struct qemu_instruction *instruction);
const void *qemu_plugin_insn_data(const struct qemu_instruction *instruction);
bool qemu_plugin_mem_is_store(uint32_t access);

void qemu_plugin_register_vcpu_init_cb(uint64_t plugin, qemu_thread_fn *callback);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, qemu_translate_fn *callback);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t plugin, qemu_syscall_fn *callback);
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t plugin, qemu_return_fn *callback);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_block *block, qemu_execute_fn *callback,
                                          int flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_instruction *instruction,
                                            qemu_execute_fn *callback, int flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_instruction *instruction,
                                      qemu_access_fn *callback, int flags, int kinds, void *data);

/* Defined by the plugin. */
[[gnu::visibility("default")]] extern int qemu_plugin_version;
[[gnu::visibility("default")]] int qemu_plugin_install(uint64_t plugin, const void *info,
                                                       int argument_count, char **arguments);

#endif
