pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(support STATIC support/unit.c support/faults.c support/inquiry.c support/rig.c)
target_include_directories(support PUBLIC .)
target_link_libraries(support PUBLIC app PkgConfig::CMOCKA)
target_link_options(support PUBLIC -fno-lto)

# A test gets the label rdma if a line of its source shows that it reaches rdma-core.
function(label_if_rdma test source pattern)
    file(STRINGS ${source} lines REGEX "${pattern}")
    if(NOT lines STREQUAL "")
        set_property(TEST ${test} APPEND PROPERTY LABELS rdma)
    endif()
endfunction()

# Unit tests only compute, so they give way to the whole-program tests, which run in real time.
# They are as nice as the program's own background work, which they would otherwise starve.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_tests)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE support)
    target_compile_definitions(${name} PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures/")
    add_test(NAME ${name} COMMAND nice -n 10 $<TARGET_FILE:${name}>)
    set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 1800)
    label_if_rdma(${name} ${source} "^#include .(infiniband|probe/mad)/")
endforeach()

foreach(tool record_past record_story history_year history_delay)
    add_executable(${tool} support/${tool}.c)
    target_link_libraries(${tool} PRIVATE support)
endforeach()

add_library(virtual_clock MODULE EXCLUDE_FROM_ALL support/virtual_clock.c)
target_include_directories(virtual_clock PRIVATE ../src)
target_link_libraries(virtual_clock PRIVATE PkgConfig::RDMA ${CMAKE_DL_LIBS})

add_library(demo_umad MODULE support/demo_umad.c)
target_link_options(demo_umad PRIVATE -fno-lto -Wl,-Bsymbolic)
# ibfabtop pairs an adapter with its SMI device itself, but a newer libibnetdisc asks libibumad.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::RDMA)
check_symbol_exists(umad_get_smi_gsi_pair_by_ca_name infiniband/umad.h HAVE_SMI_GSI_PAIRS)
target_compile_definitions(demo_umad PRIVATE $<$<BOOL:${HAVE_SMI_GSI_PAIRS}>:HAVE_SMI_GSI_PAIRS>)
if(sanitizers)
    # Other programs preload this, so it cannot use objects that need the sanitizers.
    file(GLOB demo_sources CONFIGURE_DEPENDS ../src/probe/demo/*.c ../src/core/base/*.c
         ../src/core/ib/*.c)
    target_sources(demo_umad PRIVATE ${demo_sources} ../src/core/reading.c
                   ../src/probe/mad/classes.c ../src/probe/mad/pma.c ../src/probe/mad/registers.c
                   ../src/probe/mad/sa.c ../src/probe/mad/smp.c)
    target_include_directories(demo_umad PRIVATE ../src)
    target_compile_options(demo_umad PRIVATE -fno-sanitize=all)
    target_link_options(demo_umad PRIVATE -fno-sanitize=all)
    target_link_libraries(demo_umad PRIVATE PkgConfig::RDMA m)
else()
    target_link_libraries(demo_umad PRIVATE probe)
endif()

# The name of each file of whole-program tests is its label too. The longer files start first.
file(GLOB whole_tests CONFIGURE_DEPENDS whole/test_*.py)
foreach(source IN LISTS whole_tests)
    get_filename_component(name ${source} NAME_WE)
    add_test(NAME whole_${name} COMMAND python3 -B -m unittest ${name}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/whole)
    file(SIZE ${source} size)
    set_tests_properties(whole_${name} PROPERTIES LABELS ${name} TIMEOUT 1800 COST ${size}
                         ENVIRONMENT "IBFABTOP_BUILD=${PROJECT_BINARY_DIR}")
    label_if_rdma(whole_${name} ${source} "demo_umad|Simulated|-reference")
endforeach()

if(IBFABTOP_FUZZ)
    add_subdirectory(fuzz)
endif()
