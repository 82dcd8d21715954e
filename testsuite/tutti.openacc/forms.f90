! gfortran's forms of the routines: by reference, by value, and with array descriptors.
! tutti-teams: default
! tutti-compilers: gfortran
! tutti-flags: -fopenacc
program forms
  use openacc
  implicit none
  real :: grid(4, 5)
  real, allocatable :: empty(:, :)
  character(8) :: text

  call acc_init(acc_device_default)
  if (acc_get_device_type() /= acc_device_host) error stop "expected the host"
  if (acc_get_num_devices(acc_device_nvidia) /= 0) error stop "expected no GPU"
  call acc_set_device_num(0, acc_device_host)
  text = "........"
  call acc_get_property_string(0, acc_device_host, acc_property_driver, text)
  if (text /= "1.0") error stop "expected a blank-padded driver version"

  grid = 1
  allocate(empty(3, 0))
  call acc_copyin_async(grid, 2)
  !$acc kernels present(grid) wait(2)
  grid = grid + 1
  !$acc end kernels
  if (.not. acc_is_present(grid)) error stop "expected the array to be present"
  if (.not. acc_is_present(grid(2, 2), 4_8)) error stop "expected an element to be present"
  if (acc_is_present(empty)) error stop "expected an empty array to be absent"
  call acc_copyout(grid(1, 1), 80)
  if (.not. acc_async_test_all()) error stop "expected empty queues"
  if (any(grid /= 2)) error stop "expected the kernel's result"
  call acc_shutdown(acc_device_host)
  deallocate(empty)
end program forms
