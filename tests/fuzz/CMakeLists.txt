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
