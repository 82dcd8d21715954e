/* Corrects two cases in which a construct's return address maps to the wrong source line.
 *
 * GCC emits no line entry for the call that starts a region or a task, so the call has the line of
 * the preceding code. The outlined body, which is the call's first argument, starts on the pragma's
 * line.
 *
 * A function that ends with a construct may tail-call the runtime. The return address is then in
 * that function's caller. */
#include "profile/unit.h"

#include "support.h"

#include <dwarf.h>
#include <gelf.h>
#include <string.h>

constexpr int ANY_REGISTER = -1;

bool is_runtime_function(const char *name)
{
    if (has_prefix(name, "__builtin_"))
        name += strlen("__builtin_");
    return has_prefix(name, "GOMP_") || has_prefix(name, "__kmpc_") || has_prefix(name, "omp_");
}

const char *get_callee_name(const struct call *call)
{
    Dwarf_Die die = call->die;
    Dwarf_Attribute attribute;
    if (!dwarf_attr(&die, DW_AT_call_origin, &attribute) &&
        !dwarf_attr(&die, DW_AT_abstract_origin, &attribute))
        return nullptr;
    if (!dwarf_formref_die(&attribute, &die))
        return nullptr;
    const char *name = dwarf_diename(&die);
    if (name && is_runtime_function(name))
        return name;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(&die, DW_AT_linkage_name, &attribute));
    return symbol ? symbol : name;
}

bool is_outlined_body(const struct function *function)
{
    return function->entry && strstr(function->name, "._omp_fn.");
}

static const struct function *find_body_by_entry(const struct unit *unit, Dwarf_Addr entry)
{
    for (size_t i = 0; i < unit->function_count; i++)
        if (unit->functions[i].entry == entry && is_outlined_body(&unit->functions[i]))
            return &unit->functions[i];
    return nullptr;
}

/* Returns the value of the call's first argument if DWARF records it as one operation, else
 * nullptr. */
static const Dwarf_Op *find_first_argument(const struct call *call)
{
    Dwarf_Die die = call->die;
    Dwarf_Attribute value;
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_child(&die, &die) != 0 || (!dwarf_attr(&die, DW_AT_call_value, &value) &&
                                         !dwarf_attr(&die, DW_AT_GNU_call_site_value, &value)))
        return nullptr;
    return dwarf_getlocation(&value, &operations, &count) == 0 && count == 1 ? operations : nullptr;
}

/* Returns the bytes from `start` to `end`, or nullptr if they are not x86-64 code. */
static const unsigned char *read_code(Elf *code, Dwarf_Addr start, Dwarf_Addr end)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(code, &header) || header.e_machine != EM_X86_64 || end < start)
        return nullptr;
    size_t size;
    const char *file = elf_rawfile(code, &size);
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(code, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && segment.p_vaddr <= start &&
            end <= segment.p_vaddr + segment.p_filesz &&
            segment.p_offset + segment.p_filesz <= size)
            return (const unsigned char *)file + segment.p_offset + (start - segment.p_vaddr);
    return nullptr;
}

/* Reads a signed 32-bit little-endian operand. */
static Dwarf_Addr read_operand(const unsigned char *cursor)
{
    return (Dwarf_Addr)(int32_t)((uint32_t)cursor[3] << 24 |
                                 (uint32_t)(cursor[2] << 16 | cursor[1] << 8 | cursor[0]));
}

/* On x86-64, returns the outlined body whose address is loaded last before `end` into the DWARF
 * register `expected_register`, by `lea body(%rip), %reg` or `mov $body, %reg`. */
static const struct function *find_loaded_body(const struct unit *unit, Elf *code, Dwarf_Addr start,
                                               Dwarf_Addr end, int expected_register)
{
    constexpr size_t INSTRUCTION_LENGTH = 7;
    enum : uint8_t { LEA = 0x8d, MOV = 0xb8, REX = 0x40, REX_R = 4, REX_B = 1 };
    static constexpr int dwarf_registers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    const unsigned char *bytes = read_code(code, start, end);
    for (; bytes && end >= start + INSTRUCTION_LENGTH; end--) {
        const unsigned char *cursor = bytes + (end - INSTRUCTION_LENGTH - start);
        Dwarf_Addr operand = read_operand(cursor + 3);
        const struct function *body = nullptr;
        int destination = 0;
        if (cursor[1] == LEA) {
            body = find_body_by_entry(unit, end + operand);
            destination = (cursor[2] >> 3 & 7) + (cursor[0] & REX_R ? 8 : 0);
        } else if ((cursor[2] & ~7) == MOV) {
            body = find_body_by_entry(unit, operand);
            destination = (cursor[2] & 7) + (cursor[1] == (REX | REX_B) ? 8 : 0);
        }
        if (body && (expected_register == ANY_REGISTER ||
                     expected_register == dwarf_registers[destination]))
            return body;
    }
    return nullptr;
}

/* Fallback: the code before the call usually belongs to the lines just before the pragma. */
static const struct function *find_next_body_in_source(struct unit *unit, Dwarf_Addr address)
{
    struct line call = get_line(unit, address - 1);
    const struct function *best = nullptr;
    int best_line = 0;
    for (size_t i = 0; call.file && i < unit->function_count; i++) {
        const struct function *function = &unit->functions[i];
        struct line line =
            is_outlined_body(function) ? get_line(unit, function->entry) : (struct line){};
        if (compare_strings(line.file, call.file) == 0 && line.number >= call.number &&
            (!best || line.number < best_line)) {
            best = function;
            best_line = line.number;
        }
    }
    return best;
}

const struct function *find_outlined_body(struct unit *unit, Elf *code, Dwarf_Addr address)
{
    /* A load within this distance of the call is assumed to be its argument. */
    constexpr size_t MAX_LOAD_DISTANCE_BYTES = 128;
    const struct function *caller = find_function_by_address(unit, address - 1, false);
    if (!caller || caller->entry == address - 1)
        return nullptr; /* a tail call whose jump instruction was not found */
    const struct call *call = find_call(unit, address);
    const Dwarf_Op *argument = call ? find_first_argument(call) : nullptr;
    const struct function *body = nullptr;
    if (argument && argument->atom == DW_OP_addr)
        body = find_body_by_entry(unit, argument->number);
    else if (argument && argument->atom >= DW_OP_breg0 && argument->atom <= DW_OP_breg31)
        body = find_loaded_body(unit, code, caller->entry, address, argument->atom - DW_OP_breg0);
    if (!body)
        body =
            find_loaded_body(unit, code, address - MAX_LOAD_DISTANCE_BYTES, address, ANY_REGISTER);
    return body ? body : find_next_body_in_source(unit, address);
}

/* On x86-64, returns the address after the last `jmp` that leaves [start, end). Otherwise returns
 * 0. */
static Dwarf_Addr find_last_external_jump(Elf *code, Dwarf_Addr start, Dwarf_Addr end)
{
    constexpr size_t INSTRUCTION_LENGTH = 5;
    constexpr uint8_t JMP = 0xe9;
    const unsigned char *bytes = read_code(code, start, end);
    for (Dwarf_Addr jump_end = end; bytes && jump_end >= start + INSTRUCTION_LENGTH; jump_end--) {
        const unsigned char *cursor = bytes + (jump_end - INSTRUCTION_LENGTH - start);
        Dwarf_Addr destination = jump_end + read_operand(cursor + 1);
        if (cursor[0] == JMP && (destination < start || destination >= end) &&
            read_code(code, destination, destination))
            return jump_end;
    }
    return 0;
}

Dwarf_Addr find_branch_if_true(Elf *code, Dwarf_Addr address)
{
    /* The compiler may schedule a few moves before the test and before the jump. */
    constexpr size_t MAX_DISTANCE_BYTES = 40;
    constexpr size_t NEAR_JUMP_LENGTH = 6;
    enum : uint8_t { JE_SHORT = 0x74, ESCAPE = 0x0f, JE_NEAR = 0x84 };
    const unsigned char *bytes =
        read_code(code, address, address + MAX_DISTANCE_BYTES + NEAR_JUMP_LENGTH);
    bool has_test = false;
    bool is_equal_if_true = false;
    for (size_t i = 0; bytes && i < MAX_DISTANCE_BYTES; i++) {
        if (!has_test) {
            is_equal_if_true = memcmp(bytes + i, "\x3c\x01", 2) == 0; /* cmp $1, %al */
            has_test =
                is_equal_if_true || memcmp(bytes + i, "\x84\xc0", 2) == 0; /* test %al, %al */
            i += has_test;
            continue;
        }
        bool is_near = bytes[i] == ESCAPE && (bytes[i + 1] & ~1) == JE_NEAR;
        if (!is_near && (bytes[i] & ~1) != JE_SHORT)
            continue;
        bool jumps_if_equal = !(bytes[i + is_near] & 1);
        Dwarf_Addr next = address + i + (is_near ? NEAR_JUMP_LENGTH : 2);
        Dwarf_Addr displacement =
            is_near ? read_operand(bytes + i + 2) : (Dwarf_Addr)(int8_t)bytes[i + 1];
        return jumps_if_equal == is_equal_if_true ? next + displacement : next;
    }
    return 0;
}

Dwarf_Addr get_tail_call_end(const struct unit *unit, Elf *code, const struct function *function)
{
    Dwarf_Die die = function->die;
    for (size_t i = 0; i < unit->call_count; i++) {
        struct call *call = &unit->calls[i];
        bool is_tail_call = dwarf_hasattr(&call->die, DW_AT_call_tail_call) ||
                            dwarf_hasattr(&call->die, DW_AT_GNU_tail_call);
        const char *callee = is_tail_call ? get_callee_name(call) : nullptr;
        if (callee && is_runtime_function(callee) &&
            dwarf_haspc(&die, call->return_address - 1) > 0)
            return call->return_address;
    }
    /* Clang emits no call site entries for runtime calls. */
    Dwarf_Addr end;
    Dwarf_Addr jump_end =
        dwarf_highpc(&die, &end) ? 0 : find_last_external_jump(code, function->entry, end);
    return jump_end ? jump_end : function->entry + 1;
}
