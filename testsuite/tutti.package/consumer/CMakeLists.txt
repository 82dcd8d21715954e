# The autopkgtest runs on Debian 12's CMake.
cmake_minimum_required(VERSION 3.25...4.4)
project(consumer C)

add_executable(consumer consumer.c)
if(USE_TUTTI_PACKAGE)
  find_package(Tutti 0.1 REQUIRED)
  target_link_libraries(consumer Tutti::Tutti)
else()
  find_package(OpenMP REQUIRED)
  target_link_libraries(consumer OpenMP::OpenMP_C)
endif()
