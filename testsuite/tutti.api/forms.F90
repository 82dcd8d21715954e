! The Fortran forms of the routines, with default integers of four and of eight bytes.
!   tutti-teams: 2
!   tutti-env: OMP_PLACES=threads OMP_PROC_BIND=close
!   tutti-also-flags-gcc: -fdefault-integer-8
program forms
  use omp_lib
  use iso_c_binding
  implicit none

  call settings_read_back
  call strings_are_padded
  call places_fill_arrays
  call allocators_and_hints
#ifdef __GFORTRAN__
  call wide_values_saturate
#if __GNUC__ >= 13
  call firstprivate_arrays_are_copied
#endif
#if __GNUC__ >= 15
  call device_strings_are_pointers
#endif
#endif

contains

  subroutine check(condition, expected)
    class(*), intent(in) :: condition
    character(*), intent(in) :: expected
    select type (condition)
    type is (logical(4))
      if (condition) return
    type is (logical(8))
      if (condition) return
    end select
    print *, 'expected ', expected
    error stop 1
  end subroutine

  subroutine settings_read_back
    integer(omp_sched_kind) :: schedule
    integer :: chunk
    call omp_set_num_threads(3)
    call omp_set_max_active_levels(4)
    call omp_set_num_teams(5)
    call omp_set_teams_thread_limit(6)
    call omp_set_dynamic(.true.)
    call check(omp_get_dynamic(), 'dynamic teams')
    call omp_set_dynamic(.false.)
    call check(omp_get_max_threads() == 3 .and. omp_get_max_active_levels() == 4, 'the sizes')
    call check(omp_get_max_teams() == 5 .and. omp_get_teams_thread_limit() == 6, 'the teams')
    call omp_set_schedule(omp_sched_guided, 7)
    chunk = -1
    call omp_get_schedule(schedule, chunk)
    call check(schedule == omp_sched_guided .and. chunk == 7, 'guided, 7')
    !$omp parallel
    call check(omp_in_parallel() .and. omp_get_team_size(1) == 3, 'a team of 3')
    call check(omp_get_ancestor_thread_num(1) == omp_get_thread_num(), 'its own ancestor')
    !$omp end parallel
    call check(omp_pause_resource(omp_pause_soft, omp_get_initial_device()) == 0, 'a pause')
  end subroutine

  subroutine strings_are_padded
    character(8) :: long
    character(2) :: short
    call omp_set_affinity_format('L%L n%n')
    long = 'xxxxxxxx'
    call check(omp_get_affinity_format(long) == 7, 'the length of the format')
    call check(long == 'L%L n%n', 'the format')
    call check(omp_capture_affinity(long, '') == 5, 'the length of the text')
    call check(long == 'L0 n0', 'the text')
    call check(omp_capture_affinity(short, 'N=%N') == 3, 'the length before truncation')
    call check(short == 'N=', 'the start of the text')
  end subroutine

  subroutine places_fill_arrays
    integer, allocatable :: places(:)
    integer :: ids(2), last, i
    last = omp_get_num_places() - 1
    allocate (places(0:last + 1))
    places = -7
    call omp_get_partition_place_nums(places)
    call check(all(places == [(i, i=0, last), -7]), 'every place, and no more')
    if (last < 0) return
    ids = -7
    call omp_get_place_proc_ids(last, ids)
    call check(omp_get_place_num_procs(last) == 1, 'one CPU in a place')
    call check(ids(1) >= 0 .and. ids(1) < 65536 .and. ids(2) == -7, 'one CPU number')
  end subroutine

  subroutine allocators_and_hints
    integer(omp_allocator_handle_kind) :: allocator
    integer(omp_nest_lock_kind) :: lock
    type(c_ptr) :: block
    allocator = omp_init_allocator(omp_default_mem_space, 1, [omp_alloctrait(omp_atk_alignment, 512)])
    call omp_set_default_allocator(allocator)
    call check(omp_get_default_allocator() == allocator, 'the new default allocator')
    block = omp_alloc(1_c_size_t, omp_null_allocator)
    call check(iand(transfer(block, 0_c_intptr_t), 511_c_intptr_t) == 0, 'an aligned block')
    call omp_free(block, omp_null_allocator)
    call omp_set_default_allocator(omp_default_mem_alloc)
    call omp_destroy_allocator(allocator)

    call omp_init_nest_lock_with_hint(lock, omp_sync_hint_contended)
    call omp_set_nest_lock(lock)
    call check(omp_test_nest_lock(lock) == 2, 'a lock held twice')
    call omp_unset_nest_lock(lock)
    call omp_unset_nest_lock(lock)
    call omp_destroy_nest_lock(lock)
  end subroutine

#ifdef __GFORTRAN__
  subroutine wide_values_saturate
    call omp_set_max_active_levels(2_8**32)
    call check(omp_get_max_active_levels() == omp_get_supported_active_levels(), 'the maximum level count')
    call check(omp_get_team_size(2_8**32) == -1 .and. omp_get_team_size(-2_8**32) == -1, 'no level')
  end subroutine

#if __GNUC__ >= 13
  subroutine firstprivate_arrays_are_copied
    integer, allocatable :: array(:)
    integer :: total
    array = [1, 2, 3]
    !$omp target firstprivate(array) map(from: total)
    array(1) = 10
    total = sum(array)
    !$omp end target
    call check(total == 15 .and. array(1) == 1, 'a private array')
  end subroutine
#endif

#if __GNUC__ >= 15
  subroutine device_strings_are_pointers
    character(:), pointer :: text
    integer(omp_interop_rc_kind) :: code
    text => omp_get_uid_from_device(0)
    call check(omp_get_device_from_uid(text) == omp_initial_device, 'the host')
    text => omp_get_uid_from_device(1)
    call check(.not. associated(text), 'no second device')
    text => omp_get_interop_name(omp_interop_none, omp_ipr_vendor)
    call check(len(text) == 6 .and. text == 'vendor', 'the name of a property')
    text => omp_get_interop_str(omp_interop_none, omp_ipr_fr_name, code)
    call check(.not. associated(text) .and. code == omp_irc_empty, 'no value')
  end subroutine
#endif
#endif
end program
