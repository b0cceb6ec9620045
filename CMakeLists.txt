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

pybind11_add_module(_kernels NO_EXTRAS python/gnsslab/bindings/module.cc lib/cpu/render.cc)
target_link_libraries(_kernels PRIVATE Threads::Threads)

# The inner loops are written once and compiled for each instruction set.
function(add_instruction_set name lanes)
  add_library(kernels_${name} OBJECT lib/cpu/render_tile.cc)
  target_compile_definitions(kernels_${name} PRIVATE GNSSLAB_ISA=${name} GNSSLAB_LANES=${lanes})
  target_compile_options(kernels_${name} PRIVATE
    -O3 -fno-math-errno -fno-trapping-math -ffp-contract=fast ${ARGN})
  target_link_libraries(_kernels PRIVATE kernels_${name})
endfunction()

add_instruction_set(portable 4)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_instruction_set(avx2 8 -mavx2 -mfma -mtune=skylake)
  add_instruction_set(avx512 16 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma
    -mprefer-vector-width=512)
endif()

if(SKBUILD)
  set(GR_PYTHON_DIR .)
  set(data_dir "${SKBUILD_DATA_DIR}/share")
else()
  set(GR_PYTHON_DIR "lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages"
    CACHE STRING "Where Python packages go, absolute or relative to the prefix")
  set(data_dir share)
endif()
set(package_dir "${GR_PYTHON_DIR}/gnuradio/gnsslab")

install(TARGETS _kernels DESTINATION "${package_dir}/compute")
install(DIRECTORY python/gnsslab/ DESTINATION "${package_dir}"
  PATTERN bindings EXCLUDE PATTERN __pycache__ EXCLUDE)
# CuPy compiles these at run time.
install(DIRECTORY lib/cuda/ include/gnuradio/gnsslab/ DESTINATION "${package_dir}/compute/kernels")
install(DIRECTORY grc/ DESTINATION "${data_dir}/gnuradio/grc/blocks")
install(DIRECTORY examples/ DESTINATION "${data_dir}/gnuradio/examples/gnsslab")
