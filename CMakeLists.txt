# For add_subdirectory, FetchContent and install: see docs/platforms.md. The tests and benchmarks
# are built by the Makefile.
cmake_minimum_required(VERSION 3.16...3.25)
# No VERSION here: it would become that of a parent project which has none.
project(tickwheel LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(TICKWHEEL_TOOLS "Build tickwheel's tools" ${top_level})
option(TICKWHEEL_INSTALL "Install tickwheel" ${top_level})
if(top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

foreach(part MAJOR MINOR PATCH)
  file(STRINGS include/tickwheel/tickwheel.h line REGEX "^#define TKW_VERSION_${part} ")
  string(REGEX MATCH "[0-9]+" ${part} "${line}")
endforeach()
set(VERSION ${MAJOR}.${MINOR}.${PATCH})

# ---- What the libraries link ----

set(urcu_exists OFF)
if(UNIX AND NOT EMSCRIPTEN)
  find_path(TICKWHEEL_URCU_INCLUDE urcu/lfstack.h)
  # Only the shared library: its licence makes a static one a burden on the game.
  find_library(TICKWHEEL_URCU_LIBRARY liburcu-cds${CMAKE_SHARED_LIBRARY_SUFFIX})
  mark_as_advanced(TICKWHEEL_URCU_INCLUDE TICKWHEEL_URCU_LIBRARY)
  if(TICKWHEEL_URCU_INCLUDE AND TICKWHEEL_URCU_LIBRARY)
    # The host's liburcu may be of no use to this compiler, so only a link tells.
    try_compile(TICKWHEEL_URCU_LINKS "${PROJECT_BINARY_DIR}/urcu"
      "${PROJECT_SOURCE_DIR}/tools/package/urcu_probe.c"
      CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${TICKWHEEL_URCU_INCLUDE}"
      LINK_LIBRARIES "${TICKWHEEL_URCU_LIBRARY}")
    set(urcu_exists ${TICKWHEEL_URCU_LINKS})
  endif()
endif()
option(TICKWHEEL_URCU "Use liburcu's queue (LGPL) in place of the C11 one" ${urcu_exists})
if(TICKWHEEL_URCU AND NOT urcu_exists)
  message(FATAL_ERROR "TICKWHEEL_URCU is on, but liburcu-cds cannot be linked")
endif()

set(threads "")
set(private_libraries "")
if(UNIX AND NOT EMSCRIPTEN)
  find_package(Threads REQUIRED)
  set(threads Threads::Threads)
  set(private_libraries -lm)
endif()
if(TICKWHEEL_URCU)
  list(PREPEND private_libraries "${TICKWHEEL_URCU_LIBRARY}")
endif()

# ---- The libraries ----

# What every source of this project is compiled with. Floating point must give the same bits on
# every machine, whatever options the game has chosen for itself.
function(tickwheel_configure target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden UNITY_BUILD OFF)
  target_include_directories(${target} BEFORE PRIVATE src include)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE TKW_URCU=$<BOOL:${TICKWHEEL_URCU}>)
  if(CMAKE_C_COMPILER_ID STREQUAL "MSVC")
    target_compile_options(${target} PRIVATE /experimental:c11atomics /fp:precise)
  elseif(MSVC)
    target_compile_options(${target} PRIVATE /fp:precise /clang:-ffp-contract=off)
  else()
    target_compile_options(${target} PRIVATE -fno-fast-math -ffp-contract=off)
  endif()
endfunction()

# The pattern of tools/make/library.mk.
file(GLOB sources CONFIGURE_DEPENDS src/*/*.c)

function(tickwheel_add_library target kind name)
  add_library(${target} ${kind} ${sources})
  add_library(tickwheel::${name} ALIAS ${target})
  tickwheel_configure(${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} OUTPUT_NAME tickwheel)
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
  target_link_libraries(${target} PUBLIC ${threads} PRIVATE ${private_libraries})
  if(TICKWHEEL_URCU)
    target_include_directories(${target} SYSTEM PRIVATE "${TICKWHEEL_URCU_INCLUDE}")
  endif()
  if(NOT TICKWHEEL_INSTALL AND NOT top_level)
    # So a game builds only the one that it links.
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

tickwheel_add_library(tickwheel_static STATIC static)
if(MSVC)
  # There the DLL's import library is tickwheel.lib.
  set_target_properties(tickwheel_static PROPERTIES OUTPUT_NAME tickwheel-static)
endif()

if(EMSCRIPTEN)
  # It has no shared libraries, so the usual name stands for the static one.
  add_library(tickwheel INTERFACE)
  add_library(tickwheel::tickwheel ALIAS tickwheel)
  target_link_libraries(tickwheel INTERFACE tickwheel_static)
else()
  # So that it can go into a game's plug-in.
  set_target_properties(tickwheel_static PROPERTIES POSITION_INDEPENDENT_CODE ON)
  tickwheel_add_library(tickwheel SHARED tickwheel)
  set_target_properties(tickwheel PROPERTIES
    VERSION ${VERSION} SOVERSION ${MAJOR} DEFINE_SYMBOL TKW_BUILD_DLL WINDOWS_EXPORT_ALL_SYMBOLS OFF)
  if(WIN32)
    set_target_properties(tickwheel PROPERTIES PREFIX "")
    if(MINGW)
      target_link_options(tickwheel PRIVATE -static-libgcc)
    endif()
  elseif(NOT APPLE)
    target_link_options(tickwheel PRIVATE "$<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic-functions>"
      "LINKER:--version-script=${PROJECT_SOURCE_DIR}/tools/package/tickwheel.map")
  endif()
endif()

# ---- The tools: each directory with a main.c ----

set(tools "")
if(TICKWHEEL_TOOLS)
  find_package(Threads)
  file(GLOB mains CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/tools" tools/*/main.c)
  if(MSVC)
    list(REMOVE_ITEM mains zone/main.c) # its workers are POSIX threads
  endif()
  foreach(main IN LISTS mains)
    get_filename_component(name ${main} DIRECTORY)
    file(GLOB tool_sources CONFIGURE_DEPENDS tools/${name}/*.c tools/common/*.c)
    add_executable(tickwheel-${name} ${tool_sources})
    tickwheel_configure(tickwheel-${name})
    target_include_directories(tickwheel-${name} PRIVATE tools)
    target_link_libraries(tickwheel-${name} PRIVATE tickwheel_static ${threads})
    if(MINGW)
      target_link_libraries(tickwheel-${name} PRIVATE -static pthread)
    endif()
    list(APPEND tools tickwheel-${name})
  endforeach()
endif()

# ---- Installing: what `make install` gives, in the same places ----

if(TICKWHEEL_INSTALL)
  include(GNUInstallDirs)
  set(package ${CMAKE_INSTALL_LIBDIR}/cmake/tickwheel)
  install(TARGETS tickwheel tickwheel_static EXPORT tickwheel-targets
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(TARGETS ${tools})
  install(DIRECTORY include/tickwheel DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/tickwheel)
  install(EXPORT tickwheel-targets NAMESPACE tickwheel:: DESTINATION ${package})

  set(config "include(\"\${CMAKE_CURRENT_LIST_DIR}/tickwheel-targets.cmake\")\n")
  if(threads)
    string(PREPEND config "include(CMakeFindDependencyMacro)\nfind_dependency(Threads)\n")
  endif()
  file(GENERATE OUTPUT tickwheel-config.cmake CONTENT "${config}")
  set(POINTER_SIZE ${CMAKE_SIZEOF_VOID_P})
  configure_file(tools/package/tickwheel-config-version.cmake.in tickwheel-config-version.cmake @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/tickwheel-config.cmake"
    "${PROJECT_BINARY_DIR}/tickwheel-config-version.cmake" DESTINATION ${package})

  # `cmake --install --prefix` may still move the tree, so the prefix counts from the file itself.
  file(RELATIVE_PATH up "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
  string(REGEX REPLACE "/$" "" PREFIX "\${pcfiledir}/${up}")
  foreach(directory LIBDIR INCLUDEDIR)
    set(${directory} "${CMAKE_INSTALL_${directory}}")
    if(NOT IS_ABSOLUTE "${${directory}}")
      string(PREPEND ${directory} "\${prefix}/")
    endif()
  endforeach()
  list(JOIN private_libraries " " PRIVATE_LIBS)
  set(THREAD_LIBS "")
  if(threads)
    set(THREAD_LIBS -pthread)
  endif()
  configure_file(tools/package/tickwheel.pc.in tickwheel.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/tickwheel.pc" DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
