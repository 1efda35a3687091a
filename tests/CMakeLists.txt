find_package(GTest REQUIRED)
find_program(TICKD_PYTEST NAMES pytest-3 pytest REQUIRED)
include(GoogleTest)

function(tickd_test_target target)
  tickd_strict(${target})
  tickd_sees(${target} protocol sim config net client server games tests)
  target_link_libraries(${target} PRIVATE tickd_games tickd::server tickd::testing spdlog::spdlog)
endfunction()

file(GLOB unit_sources CONFIGURE_DEPENDS */*_test.cpp)
add_executable(unit_tests ${unit_sources})
tickd_test_target(unit_tests)
target_link_libraries(unit_tests PRIVATE GTest::gtest_main)
set_source_files_properties(games/games_test.cpp PROPERTIES
                            COMPILE_DEFINITIONS TICKD_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

# A game that does on command what the end-to-end tests need.
add_executable(lab e2e/lab_main.cpp)
tickd_test_target(lab)
add_executable(lab_upgraded e2e/lab_main.cpp)
tickd_test_target(lab_upgraded)
target_compile_definitions(lab_upgraded PRIVATE LAB_UPGRADED)
add_subdirectory(../examples/tutorial tutorial)
tickd_strict(coins)

function(tickd_pytest name)
  add_test(NAME ${name} COMMAND ${TICKD_PYTEST} -q -rs -p no:cacheprovider ${ARGN} WORKING_DIRECTORY "${tickd_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "BUILD_DIR=${tickd_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER};PYTHONDONTWRITEBYTECODE=1")
endfunction()

file(GLOB e2e_files CONFIGURE_DEPENDS e2e/test_*.py)
foreach(file IN LISTS e2e_files)
  cmake_path(GET file STEM name)
  tickd_pytest(e2e.${name} "${file}")
endforeach()

add_library(fuzz_targets OBJECT fuzz/fuzz_targets.cpp)
tickd_test_target(fuzz_targets)
if(TICKD_BUILD_FUZZERS)
  add_executable(fuzzers)
  target_link_libraries(fuzzers PRIVATE fuzz_targets -fsanitize=fuzzer)
  add_test(NAME fuzz COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/fuzz/run" "${CMAKE_CURRENT_BINARY_DIR}")
endif()

# Sanitizers bring their own operator new, and their runtime would be needed by anything linked against the kit.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_executable(allocation_tests sim/steady_allocations.cpp)
  tickd_test_target(allocation_tests)
  target_link_libraries(allocation_tests PRIVATE GTest::gtest_main)
  gtest_discover_tests(allocation_tests DISCOVERY_MODE PRE_TEST)

  add_executable(sleepers_bench bench/sleepers.cpp)
  tickd_test_target(sleepers_bench)
  add_executable(paths_bench bench/paths.cpp)
  tickd_test_target(paths_bench)

  tickd_pytest(deploy tests/deploy)
  add_test(NAME web COMMAND npm test WORKING_DIRECTORY "${tickd_SOURCE_DIR}/client/web")
  set_tests_properties(web PROPERTIES ENVIRONMENT "BUILD_DIR=${tickd_BINARY_DIR}" PROCESSORS 2)
  tickd_pytest(kit.mistakes tests/kit/test_mistakes.py)
  tickd_pytest(kit.package tests/kit/test_package.py)
endif()
