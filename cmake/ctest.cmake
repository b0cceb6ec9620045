# `ctest` runs each folder of tests/ on a copy of this build, so nothing need be installed first.
enable_testing()

set(stage "${CMAKE_BINARY_DIR}/stage")
get_filename_component(python_dir "${GR_PYTHON_DIR}" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}")
# Naming the component leaves alone the list of files that `uninstall` reads.
add_test(NAME stage COMMAND "${CMAKE_COMMAND}" --install . --component Unspecified)
set_tests_properties(stage PROPERTIES ENVIRONMENT "DESTDIR=${stage}" FIXTURES_SETUP staged)

file(GLOB paths "${CMAKE_SOURCE_DIR}/tests/test_*.py" "${CMAKE_SOURCE_DIR}/tests/*/test_*.py")
list(TRANSFORM paths REPLACE "^(.*/tests/[^/]+)/test_[^/]+$" "\\1")
list(REMOVE_DUPLICATES paths)
foreach(path IN LISTS paths)
  get_filename_component(name "${path}" NAME_WE)
  add_test(NAME ${name} COMMAND "${Python_EXECUTABLE}" -m pytest -q -p no:cacheprovider "${path}")
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED staged
    ENVIRONMENT "PYTHONPATH=${stage}${python_dir}:$ENV{PYTHONPATH};OPENBLAS_NUM_THREADS=1")
endforeach()
