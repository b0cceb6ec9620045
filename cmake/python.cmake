# Finds Python and pybind11, and sets GR_PYTHON_DIR and data_dir.

function(run_python result interpreter code)
  execute_process(COMMAND "${interpreter}" -c "${code}" ${ARGN}
    OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${result} "${output}" PARENT_SCOPE)
endfunction()

# The first Python on PATH is often not the one that GNU Radio was built for.
if(NOT Python_EXECUTABLE)
  string(REPLACE ":" ";" folders "$ENV{PATH}:/usr/bin")
  foreach(folder IN LISTS folders)
    run_python(found "${folder}/python3" "import sys, gnuradio.gr; print(sys.executable)")
    if(found)
      set(Python_EXECUTABLE "${found}" CACHE FILEPATH "The Python that has GNU Radio" FORCE)
      break()
    endif()
  endforeach()
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

run_python(pybind11_hint "${Python_EXECUTABLE}" "import pybind11; print(pybind11.get_cmake_dir())")
find_package(pybind11 2.9 CONFIG HINTS "${pybind11_hint}")
run_python(numpy_version "${Python_EXECUTABLE}" "import numpy; print(numpy.__version__)")
if(NOT pybind11_FOUND OR
    (numpy_version VERSION_GREATER_EQUAL 2 AND pybind11_VERSION VERSION_LESS 2.12))
  message(FATAL_ERROR "This needs pybind11 2.9, or 2.12 with NumPy 2: "
    "`apt install pybind11-dev` or `conda install pybind11`")
endif()

if(SKBUILD)
  set(GR_PYTHON_DIR .)
  set(data_dir "${SKBUILD_DATA_DIR}/share")
  return()
endif()

set(data_dir share)
if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
  # /usr/local for a system's Python, or else the environment.
  run_python(prefix "${Python_EXECUTABLE}"
    "import sys; print('/usr/local' if sys.prefix == '/usr' else sys.prefix)")
  set(CMAKE_INSTALL_PREFIX "${prefix}" CACHE PATH "Where to install" FORCE)
endif()

set(GR_PYTHON_DIR "" CACHE STRING
  "Where Python packages go, absolute or from the prefix. Empty: where Python looks, if it can be")
if(NOT GR_PYTHON_DIR)
  run_python(GR_PYTHON_DIR "${Python_EXECUTABLE}" [[
import os, site, sys
folders = [os.path.relpath(folder, sys.argv[1]) for folder in site.getsitepackages()]
usual = "lib/python%d.%d/site-packages" % sys.version_info[:2]
print(next((folder for folder in folders if folder.startswith("lib")), usual))
]] "${CMAKE_INSTALL_PREFIX}")
endif()
message(STATUS "For ${Python_EXECUTABLE}, in ${CMAKE_INSTALL_PREFIX}: ${GR_PYTHON_DIR}")
