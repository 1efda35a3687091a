find_package(GTest REQUIRED)
find_program(TICKD_PYTEST NAMES pytest-3 pytest REQUIRED)
include(GoogleTest)

function(tickd_test_target target)
  tickd_strict(${target})
  tickd_sees(${target} protocol sim files levels config net store client proxy server offline cli games tests)
  target_link_libraries(${target} PRIVATE tickd_games tickd::server tickd::testing spdlog::spdlog)
endfunction()

file(GLOB unit_sources CONFIGURE_DEPENDS */*_test.cpp)
add_executable(unit_tests ${unit_sources})
tickd_test_target(unit_tests)
tickd_unite(unit_tests)
target_link_libraries(unit_tests PRIVATE tickd::c_core GTest::gtest_main)
target_compile_definitions(unit_tests PRIVATE TICKD_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

# A game that does on command what the end-to-end tests need.
add_executable(lab e2e/lab_main.cpp)
tickd_test_target(lab)
add_executable(lab_upgraded e2e/lab_main.cpp)
tickd_test_target(lab_upgraded)
target_compile_definitions(lab_upgraded PRIVATE LAB_UPGRADED)
add_subdirectory(../examples/tutorial tutorial)
tickd_strict(coins)

enable_language(C)
function(tickd_c_program target source)
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE tickd::c)
  target_compile_options(${target} PRIVATE -std=c99 -Wall -Wextra -Wpedantic -Wconversion)
  # It is linked as C++, so that it has the sanitizers' runtime whenever the library does.
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${TICKD_WARNINGS_AS_ERRORS} LINKER_LANGUAGE CXX)
endfunction()

# The conformance suite's drivers, and the example in C.
add_executable(cpp_driver conformance/drivers/driver.cpp)
tickd_strict(cpp_driver)
target_link_libraries(cpp_driver PRIVATE tickd::client)
tickd_c_program(c_driver conformance/drivers/driver.c)
tickd_c_program(c_runner ../examples/c/runner.c)

function(tickd_pytest name)
  add_test(NAME ${name} COMMAND ${TICKD_PYTEST} -q -rs -p no:cacheprovider ${ARGN} WORKING_DIRECTORY "${tickd_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "BUILD_DIR=${tickd_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER};PYTHONDONTWRITEBYTECODE=1")
endfunction()

file(GLOB e2e_files CONFIGURE_DEPENDS e2e/test_*.py)
foreach(file IN LISTS e2e_files)
  cmake_path(GET file STEM name)
  tickd_pytest(e2e.${name} "${file}")
endforeach()

add_executable(hashes wasm/hashes.cpp)
tickd_test_target(hashes)
add_test(NAME hashes COMMAND hashes)
# A native build of this gives it the compiler's warnings and the linter.
add_library(wasm_module OBJECT ../wasm/module.cpp)
tickd_test_target(wasm_module)
tickd_sees(wasm_module wasm)

add_library(fuzz_targets OBJECT fuzz/fuzz_targets.cpp fuzz/screen_target.cpp fuzz/datagram_target.cpp
                                fuzz/c_target.cpp)
tickd_test_target(fuzz_targets)
target_link_libraries(fuzz_targets PRIVATE tickd::c_core)
target_compile_definitions(fuzz_targets PRIVATE TICKD_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
if(TICKD_BUILD_FUZZERS)
  add_executable(fuzzers)
  target_link_libraries(fuzzers PRIVATE fuzz_targets -fsanitize=fuzzer)
  add_test(NAME fuzz COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/fuzz/run" "${CMAKE_CURRENT_BINARY_DIR}")
endif()

# Sanitizers bring their own operator new, and their runtime would be needed by anything linked against the kit.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  # Optimising these would take minutes, and the last two are not even run in such a build.
  target_compile_options(unit_tests PRIVATE $<$<CONFIG:Release>:-Og>)
  target_compile_options(fuzz_targets PRIVATE -O0)
  target_compile_options(wasm_module PRIVATE -O0)

  add_executable(allocation_tests sim/steady_allocations.cpp)
  tickd_test_target(allocation_tests)
  target_link_libraries(allocation_tests PRIVATE tickd::c_core GTest::gtest_main)
  target_link_options(allocation_tests PRIVATE LINKER:--wrap=calloc LINKER:--wrap=mmap)
  gtest_discover_tests(allocation_tests DISCOVERY_MODE PRE_TEST)

  add_executable(sleepers_bench bench/sleepers.cpp)
  tickd_test_target(sleepers_bench)
  add_executable(paths_bench bench/paths.cpp)
  tickd_test_target(paths_bench)
  add_executable(world_bench bench/world.cpp)
  tickd_test_target(world_bench)
  add_executable(reads_bench bench/reads.cpp)
  tickd_test_target(reads_bench)
  target_include_directories(reads_bench SYSTEM PRIVATE ${TICKD_ASIO_INCLUDE})

  include(bench/changed_realm.cmake)

  tickd_pytest(deploy tests/deploy)
  add_test(NAME web.client COMMAND npm test WORKING_DIRECTORY "${tickd_SOURCE_DIR}/sdk/javascript")
  add_test(NAME web.viewer COMMAND npm test WORKING_DIRECTORY "${tickd_SOURCE_DIR}/viewer")
  set_tests_properties(web.client web.viewer PROPERTIES ENVIRONMENT "BUILD_DIR=${tickd_BINARY_DIR}" PROCESSORS 4)
  tickd_pytest(web.conformance tests/e2e/javascript.py)
  set_tests_properties(web.client web.conformance PROPERTIES LABELS node)
  set_tests_properties(web.viewer PROPERTIES LABELS "node;browser")
  tickd_pytest(kit.mistakes tests/kit/test_mistakes.py)
  tickd_pytest(kit.package tests/kit/test_package.py)
  # The longest tests start first, so that no core is left idle at the end.
  set_tests_properties(kit.package kit.mistakes deploy PROPERTIES COST 100)
  # `./dev test` runs two tests for each core, so a test that keeps cores busy counts as several.
  set_tests_properties(kit.package PROPERTIES PROCESSORS 3)
endif()

if(TICKD_EMXX)
  set(program "${CMAKE_CURRENT_BINARY_DIR}/hashes.cjs")
  tickd_wasm_link("${program}" hashes SOURCES wasm/hashes.cpp ../games/crowd/crowd.cpp ../games/crowd3d/crowd3d.cpp
                  ../games/ctf/ctf.cpp ../games/ctf/entities.cpp ../games/ctf/maps.cpp ../games/ctf/step.cpp)
  add_custom_target(hashes_wasm ALL DEPENDS "${program}")
  add_test(NAME wasm.hashes COMMAND node "${program}")
  add_test(NAME wasm.modules COMMAND npm run test:wasm WORKING_DIRECTORY "${tickd_SOURCE_DIR}/viewer")
  set_tests_properties(wasm.modules PROPERTIES ENVIRONMENT "BUILD_DIR=${tickd_BINARY_DIR};EMXX=${TICKD_EMXX}"
                       PROCESSORS 4)
  set_property(TEST hashes wasm.hashes wasm.modules web.viewer APPEND PROPERTY LABELS wasm)
endif()
