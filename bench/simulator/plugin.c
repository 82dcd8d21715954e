/* Instruments the guest's code, and passes QEMU's events to the model. */
#define _GNU_SOURCE
#include "qemu.h"
#include "simulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int64_t INSTRUCTION_PS = 200;
constexpr int64_t FENCE_PS = 6 * PS_PER_NS;
constexpr int64_t CLOCK_READ_PS = 20 * PS_PER_NS;
constexpr int64_t START_TIME_PS = 1'000'000 * PS_PER_NS;

int qemu_plugin_version = 1;
struct machine machine;
struct mailbox *mailbox; /* Null until the simulation starts. */

/* data holds the block's instruction count above the low 32 bits of its address. */
static void on_block(unsigned thread, void *data)
{
    if (!mailbox)
        return;
    struct core *core = &cores[thread];
    if (!core->has_started) {
        switch_context(core, nullptr);
        core->has_started = true;
        end_quiet_interval(core);
    }
    enter_block(core, (uint32_t)(uintptr_t)data);
    advance_clock(core, (int64_t)((uintptr_t)data >> 32) * INSTRUCTION_PS);
}

static void on_pause(unsigned thread, void *)
{
    if (mailbox)
        execute_pause(&cores[thread]);
}

static void on_fence(unsigned thread, void *)
{
    if (!mailbox)
        return;
    struct core *core = &cores[thread];
    if (core->stores_complete_ps > core->clock_ps)
        core->clock_ps = core->stores_complete_ps;
    core->clock_ps += FENCE_PS;
    end_quiet_interval(core);
    yield_if_ahead(core);
}

static void access_mailbox(struct core *core, uint64_t address)
{
    if (address == (uintptr_t)&mailbox->work_ns) {
        core->clock_ps += mailbox->work_ns * PS_PER_NS;
        end_quiet_interval(core);
    } else if (address == (uintptr_t)&mailbox->clock_request) {
        /* A time that the guest has seen must not be rolled back. */
        advance_clock(core, CLOCK_READ_PS);
        yield_if_ahead(core);
        mailbox->now_ns = core->clock_ps / PS_PER_NS;
        mailbox->miss_count = miss_count;
    }
}

/* QEMU calls this after the access. */
static void on_access(unsigned thread, uint32_t access, uint64_t address, void *)
{
    if (address - (uintptr_t)mailbox < sizeof *mailbox)
        access_mailbox(&cores[thread], address);
    else if (mailbox)
        access_memory(&cores[thread], address, qemu_plugin_mem_is_store(access) ? STORE : LOAD);
}

static void on_atomic_access(unsigned thread, uint32_t, uint64_t address, void *)
{
    if (mailbox)
        access_memory(&cores[thread], address, ATOMIC);
}

/* An instruction with a lock prefix, or an xchg with a memory operand. */
static bool is_atomic_instruction(const uint8_t *code, size_t size)
{
    const uint8_t *opcode = code + (code[0] == 0x66);
    if (opcode[0] == 0xf0)
        return true;
    opcode += size > 1 && (opcode[0] & 0xf0) == 0x40;
    return opcode + 1 < code + size && (opcode[0] & 0xfe) == 0x86 && opcode[1] >> 6 != 3;
}

static void instrument_instruction(struct qemu_instruction *instruction)
{
    static const uint8_t pause[] = {0xf3, 0x90};
    static const uint8_t mfence[] = {0x0f, 0xae, 0xf0};
    const uint8_t *code = qemu_plugin_insn_data(instruction);
    size_t size = qemu_plugin_insn_size(instruction);
    bool is_atomic = is_atomic_instruction(code, size);
    if (size == sizeof pause && memcmp(code, pause, size) == 0)
        qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_pause, QEMU_NO_REGISTERS, nullptr);
    if (is_atomic || (size == sizeof mfence && memcmp(code, mfence, size) == 0))
        qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_fence, QEMU_NO_REGISTERS, nullptr);
    qemu_plugin_register_vcpu_mem_cb(instruction, is_atomic ? on_atomic_access : on_access,
                                     QEMU_NO_REGISTERS, QEMU_LOADS_AND_STORES, nullptr);
}

/* QEMU discards the uninstrumented code when the guest creates its first thread. */
static bool has_created_thread;

static void on_translate(uint64_t, struct qemu_block *block)
{
    if (!has_created_thread)
        return;
    size_t count = qemu_plugin_tb_n_insns(block);
    uintptr_t data = count << 32 | (uint32_t)qemu_plugin_tb_vaddr(block);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    qemu_plugin_register_vcpu_tb_exec_cb(block, on_block, QEMU_NO_REGISTERS, (void *)data);
    for (size_t i = 0; i < count; i++)
        instrument_instruction(qemu_plugin_tb_get_insn(block, i));
}

/* The core that is in a system call, and so the creator of a new thread. */
static struct core *calling_core;

static void on_thread_creation(uint64_t, unsigned thread)
{
    if (mailbox)
        create_core((int)thread, calling_core->clock_ps);
    else if (thread > 0)
        has_created_thread = true;
}

static void start_simulation(uint64_t mailbox_address)
{
    mailbox = (struct mailbox *)mailbox_address; /* NOLINT(performance-no-int-to-ptr) */
    mailbox->cpu_count = machine.core_count;
    create_core(0, START_TIME_PS);
    cores[0].has_started = true;
    suspend_until(&cores[0], START_TIME_PS);
}

static void on_syscall(uint64_t, unsigned thread, int64_t number, uint64_t first, uint64_t second,
                       uint64_t third, uint64_t fourth, uint64_t, uint64_t, uint64_t, uint64_t)
{
    if (number == START_SYSCALL) {
        start_simulation(first);
    } else if (mailbox) {
        enter_syscall(&cores[thread], number, (uint64_t[]){first, second, third, fourth});
        calling_core = &cores[thread];
    }
}

static void on_syscall_return(uint64_t, unsigned thread, int64_t, int64_t)
{
    if (mailbox)
        leave_syscall(&cores[thread]);
}

static bool parse_argument(const char *argument)
{
    static const struct {
        const char *prefix;
        int *value;
    } parameters[] = {
        {"core_count=", &machine.core_count},
        {"cores_per_l3=", &machine.cores_per_l3},
        {"cores_per_socket=", &machine.cores_per_socket},
        {"l3_latency_ns=", &machine.l3_latency_ns},
        {"socket_latency_ns=", &machine.socket_latency_ns},
        {"remote_latency_ns=", &machine.remote_latency_ns},
        {"is_scattered=", &machine.is_scattered},
        {"is_exact=", &machine.is_exact},
        {"time_limit_ms=", &machine.time_limit_ms},
    };
    for (size_t i = 0; i < sizeof parameters / sizeof *parameters; i++) {
        size_t length = strlen(parameters[i].prefix);
        if (strncmp(argument, parameters[i].prefix, length) == 0) {
            *parameters[i].value = (int)strtol(argument + length, nullptr, 10);
            return true;
        }
    }
    fprintf(stderr, "simulator: unknown plugin argument %s\n", argument);
    return false;
}

int qemu_plugin_install(uint64_t plugin, const void *, int argument_count, char **arguments)
{
    for (int i = 0; i < argument_count; i++)
        if (!parse_argument(arguments[i]))
            return -1;
    if (machine.cores_per_l3 < 1 || machine.cores_per_socket < machine.cores_per_l3 ||
        machine.core_count < machine.cores_per_socket || machine.core_count > MAX_CORE_COUNT)
        exit_with_error("expected 1 <= cores_per_l3 <= cores_per_socket <= core_count <= 256");
    if (!can_switch_contexts())
        exit_with_error("the host lacks the FSGSBASE instructions, which need Linux 5.9");
    qemu_plugin_register_vcpu_init_cb(plugin, on_thread_creation);
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translate);
    qemu_plugin_register_vcpu_syscall_cb(plugin, on_syscall);
    qemu_plugin_register_vcpu_syscall_ret_cb(plugin, on_syscall_return);
    return 0;
}
