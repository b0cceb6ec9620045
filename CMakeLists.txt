cmake_minimum_required(VERSION 3.18...3.31)
project(gr-gnsslab LANGUAGES CXX)

option(GNSSLAB_WERROR "Treat compiler warnings as errors" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Nothing links against GNU Radio, so there is no find_package(Gnuradio). Keep these words all the
# same: gr_modtool knows a module by them.
include(cmake/python.cmake)
find_package(Threads REQUIRED)

include_directories(include lib)
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${GNSSLAB_WERROR}>:-Werror>)

set(package_dir "${GR_PYTHON_DIR}/gnuradio/gnsslab")

# An extension module in compute/. Its INNER_LOOPS are written once and compiled for each
# instruction set, into a namespace of that name.
function(add_kernel_module module)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;INNER_LOOPS")
  pybind11_add_module(${module} NO_EXTRAS ${arg_SOURCES})
  target_link_libraries(${module} PRIVATE Threads::Threads)
  foreach(isa IN LISTS instruction_sets)
    add_library(${module}_${isa} OBJECT ${arg_INNER_LOOPS})
    target_compile_options(${module}_${isa} PRIVATE
      -O3 -fno-math-errno -fno-trapping-math -ffp-contract=fast -DGNSSLAB_ISA=${isa} ${${isa}_flags})
    target_link_libraries(${module} PRIVATE ${module}_${isa})
  endforeach()
  install(TARGETS ${module} DESTINATION "${package_dir}/compute")
endfunction()

set(instruction_sets portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
endif()
set(portable_flags -DGNSSLAB_LANES=4)
set(avx2_flags -DGNSSLAB_LANES=8 -mavx2 -mfma -mtune=skylake)
set(avx512_flags -DGNSSLAB_LANES=16 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma
  -mprefer-vector-width=512)

add_kernel_module(_render
  SOURCES python/gnsslab/bindings/render.cc lib/cpu/render.cc
  INNER_LOOPS lib/cpu/render_tile.cc)
add_kernel_module(_search
  SOURCES python/gnsslab/bindings/search.cc lib/cpu/refine.cc
  INNER_LOOPS lib/cpu/search.cc)
add_kernel_module(_bursts
  SOURCES python/gnsslab/bindings/bursts.cc
  INNER_LOOPS lib/cpu/bursts.cc)
add_kernel_module(_predistort
  SOURCES python/gnsslab/bindings/predistort.cc
  INNER_LOOPS lib/cpu/predistort.cc)

pybind11_add_module(_exit_status NO_EXTRAS python/gnsslab/bindings/exit_status.cc)
install(TARGETS _exit_status DESTINATION "${package_dir}/blocks/runtime")

install(DIRECTORY python/gnsslab/ DESTINATION "${package_dir}"
  PATTERN bindings EXCLUDE PATTERN __pycache__ EXCLUDE)
# CuPy compiles these at run time.
install(DIRECTORY lib/cuda/ include/gnuradio/gnsslab/ DESTINATION "${package_dir}/compute/kernels")
# The package's own copies are those that `gnsslab companion` finds, wherever pip puts data.
install(DIRECTORY grc examples DESTINATION "${package_dir}" PATTERN __pycache__ EXCLUDE)
install(DIRECTORY grc/ DESTINATION "${data_dir}/gnuradio/grc/blocks")
install(DIRECTORY examples/ DESTINATION "${data_dir}/gnuradio/examples/gnsslab"
  PATTERN __pycache__ EXCLUDE)
install(FILES MANIFEST.yml DESTINATION "${data_dir}/gnuradio/manifests/gnsslab")

if(NOT SKBUILD)
  # Relative where it can be, so that `cmake --install --prefix` and DESTDIR work.
  set(python_dir_from_bin "${GR_PYTHON_DIR}")
  if(NOT IS_ABSOLUTE "${GR_PYTHON_DIR}")
    string(PREPEND python_dir_from_bin "../")
  endif()
  configure_file(cmake/gnsslab.in gnsslab @ONLY)
  install(PROGRAMS "${CMAKE_BINARY_DIR}/gnsslab" DESTINATION bin)
  add_custom_target(uninstall "${CMAKE_COMMAND}" -P "${CMAKE_SOURCE_DIR}/cmake/uninstall.cmake")
  include(cmake/ctest.cmake)
endif()
