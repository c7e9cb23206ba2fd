! Calls a kernel from Fortran, and checks it against matmul. Tensors are column-major, like Fortran's arrays.
program derive
  use, intrinsic :: iso_c_binding, only: c_double, c_int, c_int64_t
  implicit none

  ! As in kernels.h: the range and the scalars go by value, and items count from 0.
  interface
    integer(c_int) function tensir_derive(first, count, scale, d, u, v) bind(c)
      import
      integer(c_int64_t), value :: first, count
      real(c_double), value :: scale
      real(c_double), intent(in) :: d(6, 6), u(6, 4, *)
      real(c_double), intent(inout) :: v(6, 4, *)
    end function
  end interface

  integer(c_int64_t), parameter :: elements = 100
  real(c_double) :: d(6, 6), u(6, 4, elements), v(6, 4, elements), difference
  integer :: e

  call random_number(d)
  call random_number(u)
  if (tensir_derive(0_c_int64_t, elements, 0.5_c_double, d, u, v) /= 0) error stop 'out of memory'

  difference = sum([(sum(abs(v(:, :, e) - 0.5_c_double * matmul(d, u(:, :, e)))), e = 1, int(elements))])
  print '(a, es9.2)', 'difference from matmul:', difference
  if (.not. difference < 1e-11_c_double) error stop 'wrong result'
end program
