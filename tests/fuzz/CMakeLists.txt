set(FUZZ_SECONDS 0 CACHE STRING "How long each target runs; 0 for a seeded run of 30 s at most")
if(FUZZ_SECONDS)
    set(extent -max_total_time=${FUZZ_SECONDS})
else()
    set(extent -seed=1 -runs=5000 -max_total_time=30)
endif()

add_library(fuzz_support STATIC exercise.c)
target_link_libraries(fuzz_support PUBLIC support)

# Each starts from the fixtures. What it learns stays in the build directory.
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS targets)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE fuzz_support)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}.corpus)
    add_test(NAME ${name} COMMAND ${name} ${extent} -max_len=8192 -timeout=20 ${name}.corpus
             ${CMAKE_CURRENT_SOURCE_DIR}/seeds ${CMAKE_CURRENT_SOURCE_DIR}/../fixtures)
    # A run is limited in time, so it takes all three of a core's slots in scripts/test.
    set_tests_properties(${name} PROPERTIES LABELS fuzz PROCESSORS 3)
endforeach()

# Each row of the table of kinds is a target too. They share one program, and start from their samples.
set(kind_table ${PROJECT_SOURCE_DIR}/src/probe/import/kinds.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kind_table})
file(READ ${kind_table} rows)
string(REGEX MATCHALL "\nROW\\([a-z0-9_]+" kinds "${rows}")
list(TRANSFORM kinds REPLACE "\nROW\\(" "")
if(NOT FUZZ_SECONDS)
    set(extent -seed=1 -runs=200 -max_total_time=5)
endif()
foreach(kind IN LISTS kinds)
    set(name fuzz_kind_${kind})
    file(GLOB samples CONFIGURE_DEPENDS ../fixtures/kinds/${kind}.*)
    list(JOIN samples , samples)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}.corpus)
    add_test(NAME ${name} COMMAND fuzz_load ${extent} -max_len=8192 -timeout=20
             -seed_inputs=${samples} ${name}.corpus)
    set_tests_properties(${name} PROPERTIES LABELS fuzz ENVIRONMENT FUZZ_KIND=${kind})
endforeach()
