cmake_minimum_required(VERSION 3.18)
project(gr-gnsslab LANGUAGES CXX)

option(GNSSLAB_WERROR "Treat compiler warnings as errors" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Threads REQUIRED)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m pybind11 --cmakedir
  OUTPUT_VARIABLE pybind11_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(pybind11 CONFIG REQUIRED HINTS "${pybind11_hint}")

include_directories(include lib)
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${GNSSLAB_WERROR}>:-Werror>)

if(SKBUILD)
  set(GR_PYTHON_DIR .)
  set(data_dir "${SKBUILD_DATA_DIR}/share")
else()
  set(GR_PYTHON_DIR "lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages"
    CACHE STRING "Where Python packages go, absolute or relative to the prefix")
  set(data_dir share)
endif()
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
add_kernel_module(_predistort
  SOURCES python/gnsslab/bindings/predistort.cc
  INNER_LOOPS lib/cpu/predistort.cc)

install(DIRECTORY python/gnsslab/ DESTINATION "${package_dir}"
  PATTERN bindings EXCLUDE PATTERN __pycache__ EXCLUDE)
# CuPy compiles these at run time.
install(DIRECTORY lib/cuda/ include/gnuradio/gnsslab/ DESTINATION "${package_dir}/compute/kernels")
install(DIRECTORY grc/ DESTINATION "${data_dir}/gnuradio/grc/blocks")
install(DIRECTORY examples/ DESTINATION "${data_dir}/gnuradio/examples/gnsslab")
