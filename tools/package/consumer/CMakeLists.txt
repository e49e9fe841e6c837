# A game that takes tickwheel in one of three ways: WAY is subdirectory, fetch or package.
# It is written in C++, and enables no C.
cmake_minimum_required(VERSION 3.19)
project(game CXX)

# All that a library could change behind its parent's back.
function(describe_project result)
  set(description "")
  foreach(name CMAKE_BUILD_TYPE CMAKE_PROJECT_VERSION CMAKE_CXX_FLAGS CMAKE_C_STANDARD
      CMAKE_CXX_STANDARD CMAKE_POSITION_INDEPENDENT_CODE CMAKE_INSTALL_LIBDIR CMAKE_MODULE_PATH
      CMAKE_RUNTIME_OUTPUT_DIRECTORY BUILD_SHARED_LIBS BUILD_TESTING VERSION)
    string(APPEND description "${name}=${${name}}\n")
  endforeach()
  foreach(name COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_OPTIONS)
    get_directory_property(value ${name})
    string(APPEND description "${name}=${value}\n")
  endforeach()
  set(${result} "${description}" PARENT_SCOPE)
endfunction()

describe_project(before)
if(WAY STREQUAL "subdirectory")
  add_subdirectory("${FROM}" tickwheel)
elseif(WAY STREQUAL "fetch")
  include(FetchContent)
  FetchContent_Declare(tickwheel GIT_REPOSITORY "${FROM}" GIT_TAG "${COMMIT}")
  FetchContent_MakeAvailable(tickwheel)
else()
  find_package(tickwheel 1 REQUIRED)
endif()
describe_project(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "tickwheel changed the project from\n${before}to\n${after}")
endif()

set_source_files_properties(game.c PROPERTIES LANGUAGE CXX)
foreach(library IN LISTS LIBRARIES)
  add_executable(game-${library} game.c)
  target_link_libraries(game-${library} PRIVATE tickwheel::${library})
endforeach()
