# The module needs nothing else of waza, so this folder also builds by itself.
cmake_minimum_required(VERSION 3.24)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 75 80 90)
endif()
project(waza_cuda LANGUAGES CXX CUDA)
find_package(CUDAToolkit 12 REQUIRED)
find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
find_library(CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 HINTS ${CUDAToolkit_LIBRARY_DIR} REQUIRED)

set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "") # the parent's are gcc's
file(GLOB sources CONFIGURE_DEPENDS *.cu)
add_library(waza_cuda MODULE ${sources})
set_target_properties(waza_cuda PROPERTIES CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden
                                           LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
target_include_directories(waza_cuda PRIVATE ../.. ../../../include)
target_include_directories(waza_cuda SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR})
target_compile_options(waza_cuda PRIVATE -O3 --extended-lambda -Xcompiler=-Wall,-Wextra
                                         $<$<BOOL:${WAZA_WERROR}>:--Werror=all-warnings>)
target_link_libraries(waza_cuda PRIVATE CUDA::cublas ${CUDNN_LIBRARY})
