cmake_minimum_required(VERSION 3.18)
project(ibfabtop VERSION 1.0.0 DESCRIPTION "top for an InfiniBand fabric" LANGUAGES C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA QUIET IMPORTED_TARGET cmocka)

option(IBFABTOP_TESTS "Build the tests (needs cmocka)" ${CMOCKA_FOUND})
option(IBFABTOP_WERROR "Treat warnings as errors" OFF)
option(IBFABTOP_LTO "Optimise across files when linking (with gcc)" ON)
option(IBFABTOP_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(IBFABTOP_FUZZ "Build with the sanitizers, and add the libFuzzer targets (needs clang)" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()
# Assertions stay in every kind of build: stopping is better than showing a wrong number.
foreach(kind RELEASE RELWITHDEBINFO MINSIZEREL)
    string(REPLACE "-DNDEBUG" "" CMAKE_C_FLAGS_${kind} "${CMAKE_C_FLAGS_${kind}}")
endforeach()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(GNUInstallDirs)
pkg_check_modules(RDMA REQUIRED IMPORTED_TARGET libibnetdisc libibmad libibumad)
pkg_check_modules(CURSES REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(JSON REQUIRED IMPORTED_TARGET json-c>=0.13)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.26)
pkg_check_modules(INIH REQUIRED IMPORTED_TARGET inih)
find_library(EV_LIBRARY ev REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

add_compile_definitions(_GNU_SOURCE IBFABTOP_VERSION="${PROJECT_VERSION}")
# Callbacks ignore some of their parameters, and tables leave their last fields zero, on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wcast-qual -Wwrite-strings -Wvla
                    -Wundef -Wstrict-prototypes -Wmissing-prototypes -Wimplicit-fallthrough
                    -Werror=switch -Wno-unused-parameter -Wno-missing-field-initializers
                    $<$<BOOL:${IBFABTOP_WERROR}>:-Werror>)
if(IBFABTOP_SANITIZE OR IBFABTOP_FUZZ)
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
    add_compile_options(${sanitizers} -fno-omit-frame-pointer
                        $<$<BOOL:${IBFABTOP_FUZZ}>:-fsanitize=fuzzer-no-link>)
    # Linked in, ASan comes before the libraries that the tests preload.
    add_link_options(${sanitizers} $<$<C_COMPILER_ID:GNU>:-static-libasan>
                     $<$<C_COMPILER_ID:GNU>:-static-libubsan>)
endif()

# Inlining across files saves a quarter of the time for each port.
if(IBFABTOP_LTO AND CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT IBFABTOP_SANITIZE)
    set(whole_program -flto -fno-semantic-interposition)
    set(CMAKE_AR ${CMAKE_C_COMPILER_AR})
    set(CMAKE_RANLIB ${CMAKE_C_COMPILER_RANLIB})
    if(IBFABTOP_TESTS)
        # The objects then hold ordinary code too, so that the tests link quickly.
        list(APPEND whole_program -ffat-lto-objects)
    endif()
endif()

# One library a layer, each linked only to what it may use.
function(add_layer name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.c)
    add_library(${name} STATIC ${sources})
    target_include_directories(${name} PUBLIC src)
    target_compile_options(${name} PRIVATE ${whole_program})
    target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_layer(core m)
add_layer(base core ${CSV_LIBRARY})
add_layer(probe base PkgConfig::RDMA PkgConfig::JSON ${EV_LIBRARY})
add_layer(store base PkgConfig::ZSTD PkgConfig::SQLITE PkgConfig::INIH)
add_layer(ui base PkgConfig::CURSES PkgConfig::JSON ${EV_LIBRARY} ${CSV_LIBRARY})
add_layer(app probe store ui)
if(IBFABTOP_FUZZ)
    # Tracing comparisons guides a fuzzer through parsers. The model's arithmetic sees no raw input,
    # and every test would pay for tracing it.
    file(GLOB_RECURSE arithmetic src/core/findings/*.c src/core/metrics/*.c src/core/model/*.c
         src/core/period/*.c src/core/base/u64_map.c src/core/base/sort_list.c src/core/ib/*.c
         src/probe/demo/*.c src/probe/poll/*.c src/probe/live/*.c src/probe/mad/engine.c)
    set_source_files_properties(${arithmetic} PROPERTIES COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
endif()
# libev's own macros pun pointers.
target_compile_options(probe PUBLIC -fno-strict-aliasing)
target_compile_options(ui PUBLIC -fno-strict-aliasing)

add_executable(ibfabtop src/main.c)
target_link_libraries(ibfabtop PRIVATE app)
target_compile_options(ibfabtop PRIVATE ${whole_program})
target_link_options(ibfabtop PRIVATE $<$<BOOL:${whole_program}>:-flto=auto>)

if(IBFABTOP_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

install(TARGETS ibfabtop)
install(FILES packaging/ibfabtop.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/ibfabtop.bash RENAME ibfabtop
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES packaging/ibfabtop.service DESTINATION lib/systemd/system)
install(FILES packaging/hardening.conf DESTINATION lib/systemd/system/ibfabtop.service.d)
install(FILES packaging/ibfabtop.sysusers RENAME ibfabtop.conf DESTINATION lib/sysusers.d)
install(FILES packaging/ibfabtop.conf packaging/ibfabtop.default packaging/ibfabtop.nhc
        DESTINATION ${CMAKE_INSTALL_DATADIR}/ibfabtop)
install(PROGRAMS packaging/incident-mail packaging/incident-chat packaging/slurm-health-check
        DESTINATION ${CMAKE_INSTALL_DATADIR}/ibfabtop)
install(FILES README.md CHANGELOG.md LICENSE packaging/alerts.yml packaging/grafana.json TYPE DOC)
install(DIRECTORY docs TYPE DOC)
