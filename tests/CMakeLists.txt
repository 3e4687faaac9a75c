pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(support STATIC support/unit.c support/inquiry.c support/rig.c)
target_include_directories(support PUBLIC .)
target_link_libraries(support PUBLIC app PkgConfig::CMOCKA)
target_link_options(support PUBLIC -fno-lto)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_tests)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE support)
    target_compile_definitions(${name} PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures/")
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 300)
endforeach()

add_executable(record_past support/record_past.c)
target_link_libraries(record_past PRIVATE support)

# Other programs preload this, so it is built apart, without the sanitizers.
file(GLOB demo_sources CONFIGURE_DEPENDS ../src/probe/demo/*.c ../src/core/base/*.c ../src/core/ib/*.c)
add_library(demo_umad MODULE support/demo_umad.c ${demo_sources} ../src/core/reading.c
            ../src/probe/mad/classes.c ../src/probe/mad/pma.c ../src/probe/mad/registers.c
            ../src/probe/mad/sa.c ../src/probe/mad/smp.c)
target_include_directories(demo_umad PRIVATE ../src)
target_compile_options(demo_umad PRIVATE -fno-sanitize=all)
target_link_options(demo_umad PRIVATE -fno-sanitize=all -Wl,-Bsymbolic)
target_link_libraries(demo_umad PRIVATE PkgConfig::RDMA m)

# The name of each file of whole-program tests is its label too.
file(GLOB whole_tests CONFIGURE_DEPENDS whole/test_*.py)
foreach(source IN LISTS whole_tests)
    get_filename_component(name ${source} NAME_WE)
    add_test(NAME whole_${name} COMMAND python3 -B -m unittest ${name}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/whole)
    set_tests_properties(whole_${name} PROPERTIES LABELS ${name} TIMEOUT 900
                         ENVIRONMENT "IBFABTOP_BUILD=${PROJECT_BINARY_DIR}")
endforeach()

if(IBFABTOP_FUZZ)
    add_subdirectory(fuzz)
endif()
