! The Fortran forms of OpenMP 6.0's routines, which neither compiler's omp_lib declares.
!   tutti-teams: 2
module partitions
  use omp_lib, only: omp_memspace_handle_kind
  use iso_c_binding
  implicit none
  integer, target :: release_count = 0
  integer(c_size_t), external :: omp_get_memspace_pagesize
  integer, external :: omp_mempartition_set_part
  type(c_ptr), external :: omp_mempartition_get_user_data

contains

  subroutine compute_partition(space, allocation_size, argument, partition) bind(c)
    integer(omp_memspace_handle_kind) :: space
    integer(c_size_t), value :: allocation_size
    integer(c_intptr_t), value :: argument
    integer(c_intptr_t) :: partition
    integer(c_size_t) :: page_size
    page_size = omp_get_memspace_pagesize(space)
    if (argument /= 7 .or. page_size < 4096) error stop 'expected the argument 7 and a page size'
    call omp_init_mempartition(partition, 2_c_size_t, c_loc(release_count))
    if (omp_mempartition_set_part(partition, 0_c_size_t, 0, page_size - 1) /= -1 .or. &
        omp_mempartition_set_part(partition, 0_c_size_t, 0, page_size) /= 0 .or. &
        omp_mempartition_set_part(partition, 1_c_size_t, 0, allocation_size - page_size) /= 0) &
      error stop 'expected only the part of an invalid size to be rejected'
  end subroutine

  subroutine release_partition(partition) bind(c)
    integer(c_intptr_t) :: partition
    integer, pointer :: counter
    call c_f_pointer(omp_mempartition_get_user_data(partition), counter)
    counter = counter + 1
    call omp_destroy_mempartition(partition)
  end subroutine
end module

program openmp_6
  use omp_lib, only: omp_alloctrait, omp_allocator_handle_kind, omp_default_mem_space, &
    omp_init_allocator, omp_destroy_allocator, omp_alloc, omp_free, omp_get_max_teams
  use partitions
  implicit none
  integer, parameter :: host = -1, dynamic_lifetime = 3
  integer, external :: omp_get_device_num_teams, omp_get_device_teams_thread_limit, &
    omp_get_max_progress_width
  logical, external :: omp_is_free_agent, omp_ancestor_is_free_agent
  integer(c_intptr_t) :: partitioner
  integer(omp_allocator_handle_kind) :: allocator
  type(omp_alloctrait) :: traits(3)
  type(c_ptr) :: memory

  if (omp_is_free_agent() .or. omp_ancestor_is_free_agent(0)) error stop 'expected no free agent'
  if (omp_get_max_progress_width(host) /= 1) error stop 'expected a progress width of 1'
  call omp_set_device_num_teams(3, host)
  if (omp_get_device_num_teams(host) /= 3 .or. omp_get_max_teams() /= 3) error stop 'expected 3 teams'
  call omp_set_device_teams_thread_limit_8(5_c_int64_t, int(host, c_int64_t))
  if (omp_get_device_teams_thread_limit(host) /= 5) error stop 'expected a thread limit of 5'

  call omp_init_mempartitioner(partitioner, dynamic_lifetime, compute_partition, release_partition)
  ! The keys are partition, partitioner and partitioner_arg, and 23 is omp_atv_partitioner.
  traits = [omp_alloctrait(8, 23), omp_alloctrait(15, partitioner), omp_alloctrait(16, 7)]
  allocator = omp_init_allocator(omp_default_mem_space, 3, traits)
  memory = omp_alloc(100000_c_size_t, allocator)
  if (.not. c_associated(memory) .or. release_count /= 1) error stop 'expected one partition'
  call omp_free(memory, allocator)
  call omp_destroy_allocator(allocator)
  call omp_destroy_mempartitioner(partitioner)
end program
